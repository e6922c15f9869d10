export { FindingsPage as default } from '@/components/findings/findings-page';

export const metadata = { title: 'Findings' };
