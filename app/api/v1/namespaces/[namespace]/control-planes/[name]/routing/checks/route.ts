export { createCheck as POST } from '@/server/routing/check';
