export { adoptTenant as POST } from '@/server/tenants/adopt';
