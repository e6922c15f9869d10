export { TenantActivity as default } from '@/components/activity/activity-tabs';
