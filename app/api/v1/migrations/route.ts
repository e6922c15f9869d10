export { createMigration as POST, listMigrations as GET } from '@/server/migration/commands';
