export { EditBlueprintPage as default } from '@/components/blueprints/editor-pages';

export const metadata = { title: 'Edit blueprint' };
