export { DeletedPage as default } from '@/components/deleted/deleted-page';

export const metadata = { title: 'Recently deleted' };
