export { Inheritance as default } from '@/components/tenants/inheritance';
