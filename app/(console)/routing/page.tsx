export { RoutingPage as default } from '@/components/routing/routing-page';

export const metadata = { title: 'Routing' };
