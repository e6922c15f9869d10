export { rotateCredentials as POST } from '@/server/explore/rotate';
