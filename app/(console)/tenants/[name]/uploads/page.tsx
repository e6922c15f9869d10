export { TenantUploads as default } from '@/components/snapshots/uploads';
