export { getBlueprint as GET } from '@/server/blueprints/read';
export { deleteBlueprint as DELETE, replaceBlueprint as PUT } from '@/server/blueprints/write';
