export { describeKubeconfig as GET } from '@/server/control-planes/kubeconfig';
