export { signInByLink as GET } from '@/server/auth/operations';
