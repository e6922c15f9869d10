export { streamNotices as GET } from '@/server/notices/stream';
