export { getSignInOptions as GET, signIn as POST } from '@/server/sign-in/handlers';
