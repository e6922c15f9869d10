export { getStatus as GET } from '@/server/status/commands';
