export { downloadKubeconfig as GET } from '@/server/control-planes/kubeconfig';
