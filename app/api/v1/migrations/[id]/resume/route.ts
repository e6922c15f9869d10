export { resumeMigration as POST } from '@/server/migration/commands';
