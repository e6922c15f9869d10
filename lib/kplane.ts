/* The fixed names of kplane's operator, and of what the kplane CLI installs. */

export const KPLANE_NAMESPACE = 'kplane-system';
/** The user whose token the operator issues inside each control plane. */
export const ADMIN_ACCOUNT_USER = `system:serviceaccount:${KPLANE_NAMESPACE}:controlplane-admin`;
export const OPERATOR_FINALIZER = 'controlplane.kplane.dev/finalizer';
/** On a management namespace and its Secret: the name of the control plane that they were made for. */
export const NAME_LABEL = 'controlplane.kplane.dev/name';

export const SERVER_DEPLOYMENT = 'kplane-apiserver';
export const OPERATOR_DEPLOYMENT = 'kplane-controlplane-controller-manager';
export const OPERATOR_LABELS = {
  'app.kubernetes.io/name': 'controlplane-operator',
  'control-plane': 'controller-manager',
};
export const OPERATOR_LEASE = '4204839e.kplane.dev';
export const OPERATOR_CONFIG = { name: 'operator-config', key: 'operatorconfig.yaml' };
export const INGRESS_CONFIG = { name: 'kplane-management', key: 'ingressPort' };
/** The Secret with the CA of the shared API server's certificate. */
export const SIGNING_KEYS = { namespace: KPLANE_NAMESPACE, name: 'kplane-cluster-signing-keys', key: 'ca.crt' };

export const DEFAULT_PREFIX = 'kplane-cp-';
export const DEFAULT_INGRESS_PORT = '8443';
export const DEFAULT_SHARED_API_URL = `https://kplane-apiserver.${KPLANE_NAMESPACE}.svc.cluster.local:6443`;
export const DEFAULT_BACKEND = { namespace: 'kplane-apiserver', name: 'kplane-apiserver', port: 443 };
export const DEFAULT_BACKEND_URL = `https://${DEFAULT_BACKEND.name}.${DEFAULT_BACKEND.namespace}.svc.cluster.local`;

export const KUBECONFIG_KEYS = { internal: 'kubeconfig', external: 'kubeconfig-external' } as const;

/** Of ingress-nginx, which serves kplane's Ingress. The key names a ConfigMap of headers to set on every request. */
export const INGRESS_CONTROLLER_CONFIG = {
  namespace: 'ingress-nginx',
  name: 'ingress-nginx-controller',
  key: 'proxy-set-headers',
};
