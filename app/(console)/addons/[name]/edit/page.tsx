export { AddonEditorPage as default } from '@/components/addons/editor';

export const metadata = { title: 'Write an add-on' };
