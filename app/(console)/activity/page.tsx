export { ActivityPage as default } from '@/components/activity/activity-page';

export const metadata = { title: 'History' };
