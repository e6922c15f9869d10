export { downloadReport as GET } from '@/server/migration/commands';
