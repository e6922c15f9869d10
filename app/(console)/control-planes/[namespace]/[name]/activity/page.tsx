export { ControlPlaneActivity as default } from '@/components/control-plane/tabs';
