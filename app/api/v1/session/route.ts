export { getSession as GET, signOut as DELETE } from '@/server/auth/operations';
