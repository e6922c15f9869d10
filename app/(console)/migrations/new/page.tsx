export { WizardPage as default } from '@/components/migration/wizard-page';

export const metadata = { title: 'Migrate to namespaces' };
