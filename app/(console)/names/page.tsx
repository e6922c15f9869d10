export { NamesPage as default } from '@/components/names/names-page';

export const metadata = { title: 'Name preview' };
