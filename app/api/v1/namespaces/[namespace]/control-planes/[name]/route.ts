export { deleteControlPlane as DELETE } from '@/server/control-planes/delete';
export { editControlPlane as PATCH } from '@/server/control-planes/edit';
export { getControlPlane as GET } from '@/server/control-planes/get';
