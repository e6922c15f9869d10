export { AccessHistoryPage as default } from '@/components/access/history-page';

export const metadata = { title: 'Access history' };
