export { listControlPlanes as GET } from '@/server/control-planes/list';
