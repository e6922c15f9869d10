export { listNamespaces as GET } from '@/server/control-planes/list';
