export { createBlueprint as POST } from '@/server/blueprints/write';
