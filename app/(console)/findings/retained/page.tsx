export { RetainedPage as default } from '@/components/findings/retained-page';

export const metadata = { title: 'Retained data' };
