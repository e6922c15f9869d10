export { finishSingleSignOn as GET } from '@/server/auth/single-sign-on';
