export { listActivity as GET } from '@/server/activity/operations';
