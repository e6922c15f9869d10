export { RoutingTab as default } from '@/components/routing/routing-tab';
