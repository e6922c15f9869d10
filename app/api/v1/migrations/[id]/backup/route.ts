export { downloadBackup as GET, removeBackup as DELETE } from '@/server/migration/commands';
