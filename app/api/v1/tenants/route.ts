export { createTenant as POST } from '@/server/tenants/create';
export { listTenants as GET } from '@/server/tenants/read';
