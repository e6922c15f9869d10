export { listBlueprints as GET } from '@/server/blueprints/read';
