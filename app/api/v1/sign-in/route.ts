export { getSignInOptions as GET, signIn as POST } from '@/server/auth/operations';
