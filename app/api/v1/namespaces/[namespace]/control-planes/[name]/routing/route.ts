export { getRouting as GET } from '@/server/routing/explain';
