export { applyFix as POST } from '@/server/findings/fix';
