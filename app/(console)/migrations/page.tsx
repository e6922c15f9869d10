export { MigrationsPage as default } from '@/components/migration/migrations-page';

export const metadata = { title: 'Migrations' };
