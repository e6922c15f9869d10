export { YamlTab as default } from '@/components/control-plane/tabs';
