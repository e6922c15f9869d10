export { getInventory as GET } from '@/server/migration/operations';
