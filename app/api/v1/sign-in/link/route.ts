export { signInByLink as GET } from '@/server/sign-in/handlers';
