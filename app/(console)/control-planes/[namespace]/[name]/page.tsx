export { Overview as default } from '@/components/control-plane/overview';
