export { listActivity as GET } from '@/server/activity/commands';
