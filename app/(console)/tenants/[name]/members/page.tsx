export { Members as default } from '@/components/tenants/members';
