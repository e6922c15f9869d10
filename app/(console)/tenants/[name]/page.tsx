export { Overview as default } from '@/components/tenants/overview';
