export { moveControlPlanes as POST } from '@/server/migration/commands';
