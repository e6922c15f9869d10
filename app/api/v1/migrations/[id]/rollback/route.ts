export { rollBackMigration as POST } from '@/server/migration/commands';
