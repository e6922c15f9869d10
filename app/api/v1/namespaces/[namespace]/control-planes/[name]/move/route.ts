export { moveControlPlane as POST } from '@/server/migration/commands';
