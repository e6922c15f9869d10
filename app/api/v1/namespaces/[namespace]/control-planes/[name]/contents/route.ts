export { getContents as GET } from '@/server/explore/contents';
