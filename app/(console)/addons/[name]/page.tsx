export { AddonPage as default } from '@/components/addons/addon-page';

export const metadata = { title: 'Add-on' };
