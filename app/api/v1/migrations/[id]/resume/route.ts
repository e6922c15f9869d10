export { resumeMigration as POST } from '@/server/migration/operations';
