export { MergedFindingsPage as default } from '@/components/findings/merged-findings-page';

export const metadata = { title: 'Findings in all clusters' };
