export { NewBlueprintPage as default } from '@/components/blueprints/editor-pages';

export const metadata = { title: 'New blueprint' };
