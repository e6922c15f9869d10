import { ownerReferenceTo } from '@/lib/schemas/control-plane';
import { readKubeconfig, tokenExpiry, type KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import { parseHttpUrl, serviceNamedBy } from '@/lib/endpoints/urls';
import { KPLANE_NAMESPACE, KUBECONFIG_KEYS, NAME_LABEL } from '@/lib/kplane';
import type { Ref } from '@/lib/kube/object';
import { CLUSTER_ROLE_BINDINGS, SECRETS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { hash8 } from '@/lib/names/parts';
import { bindRole } from '@/lib/install/roles';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { KubeClient } from '../../kube/client';
import { converge, createToken, createWithNamespace } from '../../kube/create';
import { ignoring } from '../../kube/errors';
import { writeKubeconfig } from '../../kube/kubeconfig-file';
import { LOOPBACK } from '../ports';
import { routeOf } from '../router';
import type { OperatorContext } from './context';

const ADMIN = { namespace: KPLANE_NAMESPACE, name: 'controlplane-admin' };
const TOKEN_SECONDS = 24 * 60 * 60;
const RENEW_WITH_MS_LEFT = (TOKEN_SECONDS / 2) * 1000;
/** On a Secret: a hash of the object and the URLs that it was issued for. */
const ISSUED_FOR = 'sandbox.planedeck.dev/issued-for';

interface Urls {
  internal: string;
  external: string;
  hasGateway: boolean;
}

/** The sandbox connects to nothing outside itself. Loopback and the names of Services all lead to its router. */
export function reaches(text: string): boolean {
  const url = parseHttpUrl(text);
  return url?.hostname === LOOPBACK || serviceNamedBy(url) !== undefined;
}

/** Writes credentials for the cluster that the internal URL names, whosever that is. */
export async function ensureKubeconfig(
  { client, clusters, router }: OperatorContext,
  controlPlane: ControlPlane,
  ref: Ref,
  urls: Urls,
): Promise<void> {
  const { namespace, name, uid, annotations } = controlPlane.metadata;
  const { origin, pathname } = new URL(urls.internal);
  const path = routeOf(pathname)?.path;
  if (!path) throw new Error(`${urls.internal} answers 404.`);

  // kplane's operator issues a token at every reconcile. Here each would start a kube-apiserver.
  const issuedFor = hash8(JSON.stringify([uid, annotations, urls, router.url]));
  const secret = await client.get(SECRETS, ref);
  const issued = readKubeconfig(atob(secret?.data?.[KUBECONFIG_KEYS.internal] ?? ''));
  const isFresh = (tokenExpiry(issued?.user.token) ?? 0) - RENEW_WITH_MS_LEFT > Date.now();
  if (isFresh && secret?.metadata.annotations?.[ISSUED_FOR] === issuedFor) return;

  const user = { token: await clusters.administer(path, adminToken) };
  const file = (cluster: KubeconfigContext['cluster']): string =>
    btoa(writeKubeconfig({ cluster, user }, 'controlplane', 'admin'));
  // Nothing here resolves a Service's name or serves a gateway's hostname, so the router's address takes their place.
  const server = router.url + pathname;
  const external = urls.external.replace(`${origin}/`, `${router.url}/`);
  const data = {
    [KUBECONFIG_KEYS.internal]: file({ server, 'insecure-skip-tls-verify': true }),
    [KUBECONFIG_KEYS.external]: file(
      urls.hasGateway ? { server } : { server: external, 'certificate-authority-data': router.caBase64 },
    ),
  };
  // An ownerReference cannot cross namespaces, so only a cluster-scoped control plane owns its Secret.
  const ownerReferences = namespace ? undefined : [ownerReferenceTo(controlPlane)];
  const marks = { labels: { [NAME_LABEL]: name }, annotations: { [ISSUED_FOR]: issuedFor } };
  await converge(client, SECRETS, { metadata: { ...ref, ...marks, ownerReferences }, data }, secret);
}

async function adminToken(cluster: KubeClient): Promise<string> {
  await createWithNamespace(cluster, SERVICE_ACCOUNTS, { metadata: ADMIN }).catch(ignoring(409));
  const binding = bindRole('cluster-admin', { kind: 'ServiceAccount', ...ADMIN });
  await cluster.create(CLUSTER_ROLE_BINDINGS, { ...binding, metadata: { name: ADMIN.name } }).catch(ignoring(409));
  return createToken(cluster, ADMIN, TOKEN_SECONDS);
}
