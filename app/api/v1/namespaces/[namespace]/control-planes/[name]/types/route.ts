export { listTypes as GET } from '@/server/explore/operations';
