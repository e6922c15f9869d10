export { purgeRetained as POST } from '@/server/findings/retained';
