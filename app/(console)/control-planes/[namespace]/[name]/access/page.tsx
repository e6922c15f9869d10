export { AccessTab as default } from '@/components/access/access-tab';
