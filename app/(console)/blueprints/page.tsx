export { BlueprintsPage as default } from '@/components/blueprints/blueprints-page';

export const metadata = { title: 'Blueprints' };
