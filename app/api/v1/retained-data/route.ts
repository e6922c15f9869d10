export { listRetained as GET } from '@/server/findings/retained';
