export { deleteTenant as DELETE } from '@/server/tenants/delete';
export { setQuota as PATCH } from '@/server/tenants/quota';
export { getTenant as GET } from '@/server/tenants/read';
