export { EditBlueprintPage as default } from '@/components/blueprints/editor';

export const metadata = { title: 'Edit blueprint' };
