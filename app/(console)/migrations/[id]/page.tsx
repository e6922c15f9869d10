export { MigrationPage as default } from '@/components/migration/migration-page';

export const metadata = { title: 'Migration' };
