export { getMigration as GET } from '@/server/migration/operations';
