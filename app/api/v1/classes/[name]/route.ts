export { deleteClass as DELETE, editClass as PATCH } from '@/server/classes/commands';
