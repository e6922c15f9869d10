export { BlueprintPage as default } from '@/components/blueprints/blueprint-page';

export const metadata = { title: 'Blueprint' };
