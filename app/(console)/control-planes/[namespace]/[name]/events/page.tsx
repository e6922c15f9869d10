export { Events as default } from '@/components/control-plane/events';
