import type { KubeObject } from '../kube/object';
import { NAMESPACES, resource, typeMeta } from '../kube/resources';
import { CONTROLLERS_NAMESPACE, PIPELINES_NAMESPACE, STATE_NAMESPACE } from '../state';

/* The namespace in which control planes' controllers run. They act on what tenants write, so their pods are confined. */

export const NETWORK_POLICIES = resource<KubeObject & { spec: object }>(
  'networking.k8s.io/v1',
  'NetworkPolicy',
  'networkpolicies',
);

const NAME_LABEL = 'app.kubernetes.io/name';
const PROXY_PORT = 4480;

/** It lacks the label that marks Planedeck's other objects, which on a namespace marks a tenant. */
export const controllersNamespace: KubeObject = {
  ...typeMeta(NAMESPACES),
  metadata: {
    name: CONTROLLERS_NAMESPACE,
    labels: { [NAME_LABEL]: CONTROLLERS_NAMESPACE, 'pod-security.kubernetes.io/enforce': 'restricted' },
  },
};

/** A namespace of that name may be from before the name was reserved, and then belongs to a tenant. No tenant can label one. */
export const isControllersNamespace = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.[NAME_LABEL] === CONTROLLERS_NAMESPACE;

/** The namespace of pipelines' ServiceAccounts is marked in the same way. */
export const pipelinesNamespace: KubeObject = {
  ...typeMeta(NAMESPACES),
  metadata: { name: PIPELINES_NAMESPACE, labels: { [NAME_LABEL]: PIPELINES_NAMESPACE } },
};

export const isPipelinesNamespace = ({ metadata }: KubeObject): boolean =>
  metadata.labels?.[NAME_LABEL] === PIPELINES_NAMESPACE;

const podsIn = (namespace: string, matchLabels: object): object => ({
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
  podSelector: { matchLabels },
});

/** The chart changes the namespace in the first rule, and may change the peers of the last. */
export const controllersPolicy = {
  ...typeMeta(NETWORK_POLICIES),
  metadata: { name: CONTROLLERS_NAMESPACE, namespace: CONTROLLERS_NAMESPACE },
  spec: {
    podSelector: {},
    policyTypes: ['Ingress', 'Egress'],
    egress: [
      { to: [podsIn(STATE_NAMESPACE, { [NAME_LABEL]: 'planedeck' })], ports: [{ protocol: 'TCP', port: PROXY_PORT }] },
      {
        to: [podsIn('kube-system', { 'k8s-app': 'kube-dns' })],
        ports: ['UDP', 'TCP'].map((protocol) => ({ protocol, port: 53 })),
      },
    ],
  },
};
