export { listObjects as GET } from '@/server/explore/commands';
