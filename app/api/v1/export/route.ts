export { exportManifests as GET } from '@/server/import/export';
