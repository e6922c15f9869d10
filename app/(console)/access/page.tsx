export { PersonPage as default } from '@/components/access/person-page';

export const metadata = { title: 'Access' };
