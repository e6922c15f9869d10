export { JobsPage as default } from '@/components/jobs/jobs-page';

export const metadata = { title: 'Jobs' };
