export { OverviewPage as default } from '@/components/overview/overview-page';

export const metadata = { title: 'Overview' };
