export { NewBlueprintPage as default } from '@/components/blueprints/editor';

export const metadata = { title: 'New blueprint' };
