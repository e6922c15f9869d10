export { finishSingleSignOn as GET } from '@/server/sign-in/single-sign-on';
