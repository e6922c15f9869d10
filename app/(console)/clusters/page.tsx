export { MergedFleetPage as default } from '@/components/fleet/merged-fleet-page';

export const metadata = { title: 'All clusters' };
