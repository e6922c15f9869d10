export { rollBackMigration as POST } from '@/server/migration/operations';
