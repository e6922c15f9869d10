export { HelpPage as default } from '@/components/help/help-page';

export const metadata = { title: 'Help' };
