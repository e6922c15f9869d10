export { CreatePage as default } from '@/components/create/create-page';

export const metadata = { title: 'New control plane' };
