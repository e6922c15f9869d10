export { listPlacements as GET } from '@/server/routing/fleet';
