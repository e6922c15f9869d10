export { renderManifests as POST } from '@/server/migration/commands';
