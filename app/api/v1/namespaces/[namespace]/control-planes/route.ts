export { createControlPlane as POST } from '@/server/control-planes/create';
export { listControlPlanesIn as GET } from '@/server/control-planes/list';
