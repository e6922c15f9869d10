export { downloadBackup as GET } from '@/server/migration/operations';
