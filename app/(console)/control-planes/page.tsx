export { FleetPage as default } from '@/components/fleet/fleet-page';

export const metadata = { title: 'Control planes' };
