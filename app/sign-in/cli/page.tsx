export { CliSignInPage as default } from '@/components/sign-in/sign-in-page';

export const metadata = { title: 'Sign in the CLI' };
