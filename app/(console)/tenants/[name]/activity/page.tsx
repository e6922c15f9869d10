export { TenantActivity as default } from '@/components/tenants/activity';
