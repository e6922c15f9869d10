export { getSession as GET, signOut as DELETE } from '@/server/sign-in/handlers';
