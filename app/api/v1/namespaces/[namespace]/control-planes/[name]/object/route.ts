export { getObject as GET } from '@/server/explore/commands';
