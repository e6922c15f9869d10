export { ControlPlaneActivity as default } from '@/components/activity/activity-tabs';
