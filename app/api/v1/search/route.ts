export { search as GET } from '@/server/search/search';
