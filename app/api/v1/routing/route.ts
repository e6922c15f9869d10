export { getRoutingOverview as GET } from '@/server/routing/fleet';
