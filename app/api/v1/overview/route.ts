export { getOverview as GET } from '@/server/overview/commands';
