export { StatusPage as default } from '@/components/status/status-page';

export const metadata = { title: 'Status' };
