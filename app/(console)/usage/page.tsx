export { UsagePage as default } from '@/components/usage/usage-page';

export const metadata = { title: 'Usage' };
