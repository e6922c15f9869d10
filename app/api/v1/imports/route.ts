export { importManifests as POST } from '@/server/import/import';
