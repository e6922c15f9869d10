export { createTrace as POST } from '@/server/routing/fleet';
