export { MovePage as default } from '@/components/migration/move-page';

export const metadata = { title: 'Move control planes' };
