export { listClasses as GET } from '@/server/control-planes/list';
