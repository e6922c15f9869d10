export { TenantsPage as default } from '@/components/tenants/tenants-page';

export const metadata = { title: 'Tenants' };
