export { getInventory as GET } from '@/server/migration/commands';
