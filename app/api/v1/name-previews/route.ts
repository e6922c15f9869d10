export { previewNames as POST } from '@/server/control-planes/preview';
