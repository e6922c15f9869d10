export { moveControlPlane as POST } from '@/server/migration/operations';
