export { ClassesPage as default } from '@/components/classes/classes-page';

export const metadata = { title: 'Classes' };
