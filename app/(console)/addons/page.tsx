export { AddonsPage as default } from '@/components/addons/addons-page';

export const metadata = { title: 'Add-ons' };
