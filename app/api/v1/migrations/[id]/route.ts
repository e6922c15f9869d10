export { getMigration as GET } from '@/server/migration/commands';
