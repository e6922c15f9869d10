export { beginSingleSignOn as GET } from '@/server/auth/single-sign-on';
