export { listTypes as GET } from '@/server/explore/commands';
