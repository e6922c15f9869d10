export { listRoutingRows as GET } from '@/server/routing/fleet';
