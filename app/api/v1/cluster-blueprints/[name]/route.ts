export { getClusterBlueprint as GET } from '@/server/blueprints/read';
export { deleteClusterBlueprint as DELETE, replaceClusterBlueprint as PUT } from '@/server/blueprints/write';
