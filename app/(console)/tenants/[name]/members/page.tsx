export { MembersTab as default } from '@/components/tenants/members';
