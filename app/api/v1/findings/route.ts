export { listFindings as GET } from '@/server/findings/list';
