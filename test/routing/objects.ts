/* Builders for the objects that routing reads. Unit tests put them in stores, and the others in a real cluster. */

export const GROUP = 'gateway.networking.k8s.io';
export const BACKEND = { namespace: 'kplane-system', name: 'kplane-apiserver', port: 6443 };
export const EDGE = { namespace: 'edge', name: 'public' };

export const meta = (key: string, more = {}) => {
  const [name, namespace] = key.split('/').reverse();
  return { name, namespace, ...more };
};

export const listener = (more = {}) => ({
  name: 'https',
  protocol: 'HTTPS',
  port: 443,
  hostname: '*.cp.test',
  allowedRoutes: { namespaces: { from: 'All' } },
  ...more,
});

export const gateway = (listeners = [listener()], key = 'edge/public') => ({
  metadata: meta(key),
  spec: { gatewayClassName: 'edge', listeners },
});

export const prefix = (value: string, more = {}) => ({ path: { type: 'PathPrefix', value }, ...more });
export const exact = (value: string) => ({ path: { type: 'Exact', value } });
export const rewrite = (to: string) => ({
  type: 'URLRewrite',
  urlRewrite: { path: { type: 'ReplacePrefixMatch', replacePrefixMatch: to } },
});

export const rule = (more = {}) => ({ matches: [prefix('/')], backendRefs: [BACKEND], ...more });

export const route = (key: string, spec = {}, metadata = {}) => ({
  metadata: meta(key, metadata),
  spec: { parentRefs: [EDGE], rules: [rule()], ...spec },
});

export const grant = (
  fromNamespace: string,
  { key = `kplane-system/from-${fromNamespace}`, from = {}, to = {} } = {},
) => ({
  metadata: meta(key),
  spec: {
    from: [{ group: GROUP, kind: 'HTTPRoute', namespace: fromNamespace, ...from }],
    to: [{ group: '', kind: 'Service', name: BACKEND.name, ...to }],
  },
});

export const service = (key = 'kplane-system/kplane-apiserver', port = BACKEND.port) => ({
  metadata: meta(key),
  spec: { ports: [{ name: 'https', port }] },
});

/** The address is from a range kept for documentation, and nothing connects to it. */
export const slice = (ready = true, key = 'kplane-system/kplane-apiserver') => ({
  metadata: meta(key, { labels: { 'kubernetes.io/service-name': meta(key).name } }),
  addressType: 'IPv4',
  ports: [{ name: 'https', port: 6443 }],
  endpoints: [{ addresses: ['192.0.2.10'], conditions: { ready } }],
});

export const tlsPolicy = (key = 'kplane-system/apiserver', target = {}, validation = {}) => ({
  metadata: meta(key),
  spec: {
    targetRefs: [{ group: '', kind: 'Service', name: BACKEND.name, ...target }],
    validation: { hostname: 'kplane-apiserver', wellKnownCACertificates: 'System', ...validation },
  },
});

/** By default, the one that the kplane CLI installs. */
export const ingress = (
  key = 'kplane-system/kplane-apiserver',
  { host = undefined, path = '/clusters/', pathType = 'Prefix', to = BACKEND.name, annotations = {} } = {},
) => ({
  metadata: meta(key, { annotations: { 'nginx.ingress.kubernetes.io/backend-protocol': 'HTTPS', ...annotations } }),
  spec: {
    rules: [
      { host, http: { paths: [{ path, pathType, backend: { service: { name: to, port: { number: 6443 } } } }] } },
    ],
  },
});

export const gatewayClass = (name = 'edge', gateway = {}) => ({
  metadata: { name },
  spec: { gateway: { parentRef: EDGE, hostnameTemplate: '{{.Name}}.cp.test', apiServerRef: BACKEND, ...gateway } },
});

export const serverDeployment = (args: string[], namespace = 'kplane-system') => ({
  metadata: { namespace, name: 'kplane-apiserver' },
  spec: {
    selector: { matchLabels: { app: 'kplane-apiserver' } },
    template: {
      metadata: { labels: { app: 'kplane-apiserver' } },
      spec: { containers: [{ name: 'apiserver', image: 'kplane-apiserver', args }] },
    },
  },
});
