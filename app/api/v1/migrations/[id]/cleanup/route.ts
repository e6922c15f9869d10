export { listLeftovers as GET, removeLeftovers as POST } from '@/server/migration/commands';
