export { createClusterBlueprint as POST } from '@/server/blueprints/write';
