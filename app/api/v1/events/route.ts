export { streamNotices as GET } from '@/server/app/notice-stream';
