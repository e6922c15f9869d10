export { Events as default } from '@/components/control-plane/tabs';
