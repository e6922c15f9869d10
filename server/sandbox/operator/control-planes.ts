import { readKubeconfig, tokenExpiry, type KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import { buildEndpoint, buildRoute } from '@/lib/endpoints/managed';
import { parseHttpUrl, resolveUrl, serviceNamedBy } from '@/lib/endpoints/urls';
import { HTTP_ROUTES } from '@/lib/gateway/kinds';
import { bindRole } from '@/lib/install/roles';
import { KPLANE_NAMESPACE, KUBECONFIG_KEYS, NAME_LABEL, OPERATOR_FINALIZER } from '@/lib/kplane';
import { labelFault } from '@/lib/kube/dns';
import type { KubeObject, Ref } from '@/lib/kube/object';
import { CLUSTER_ROLE_BINDINGS, NAMESPACES, SECRETS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { operatorHostname } from '@/lib/names/hostname';
import { kubeconfigSecret, managementNamespace } from '@/lib/names/operator';
import { hash8 } from '@/lib/names/parts';
import { effectivePolicy, hasOperatorFinalizer, ownerReferenceTo, pathOf } from '@/lib/schemas/control-plane';
import { CLASSES, CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import type { ClassGateway, ControlPlane } from '@/lib/schemas/kplane';
import type { KubeClient } from '../../kube/client';
import { converge, createToken, createWithNamespace } from '../../kube/create';
import { ignoring } from '../../kube/errors';
import { writeKubeconfig } from '../../kube/kubeconfig-file';
import { LOOPBACK } from '../ports';
import { routeOf } from '../router';
import { notReady, writeStatus, type OperatorContext, type Readiness } from './context';

const REQUEUE_MS = 2_000;
const ADMIN = { namespace: KPLANE_NAMESPACE, name: 'controlplane-admin' };
const TOKEN_SECONDS = 24 * 60 * 60;
const RENEW_WITH_MS_LEFT = (TOKEN_SECONDS / 2) * 1000;
/** On a Secret: a hash of the object and the URLs that it was issued for. */
const ISSUED_FOR = 'sandbox.planedeck.dev/issued-for';

function secretOf({ naming }: OperatorContext, { metadata }: ControlPlane): Required<Ref> {
  return { namespace: managementNamespace(metadata, naming).value, name: kubeconfigSecret(metadata.name).value };
}

/** Does whatever the object says, to whichever path and namespace it names. What it throws reaches no status. */
export async function reconcileControlPlane(context: OperatorContext, found: ControlPlane): Promise<number | void> {
  const { client, cache } = context;
  let controlPlane = found;
  const report = (readiness: Readiness, fields: object = {}): Promise<void> =>
    writeStatus(client, CONTROL_PLANES, controlPlane, readiness, {
      endpoint: undefined,
      kubeconfigSecretRef: undefined,
      ...fields,
    });

  const { metadata, spec } = controlPlane;
  const clusterPath = pathOf(controlPlane);
  const fault = labelFault(clusterPath);
  if (fault) return report(notReady('InvalidClusterPath', `The cluster path "${clusterPath}" ${fault}.`));
  if (metadata.deletionTimestamp) return finalize(context, metadata);

  if (!hasOperatorFinalizer(controlPlane)) {
    controlPlane = await setFinalizers(context, controlPlane, [...(metadata.finalizers ?? []), OPERATOR_FINALIZER]);
  }
  const secret = secretOf(context, controlPlane);
  if (!(await client.get(NAMESPACES, { name: secret.namespace })))
    await client.create(NAMESPACES, { metadata: { name: secret.namespace, labels: { [NAME_LABEL]: metadata.name } } });

  const className = spec.classRef?.name;
  const itsClass = className ? cache.classes.get({ name: className }) : undefined;
  if (className && !itsClass) return report(notReady('ClassNotFound', `There is no class named "${className}".`));
  if (spec.mode === 'Dedicated')
    return report(notReady('ModeNotSupported', 'Only Virtual control planes are supported.'));
  const gateway = itsClass?.spec.gateway;
  if (gateway && !spec.endpointRef?.name) return expose(client, controlPlane, gateway);

  const endpoint = cache.endpointOf(controlPlane);
  const [internal, external] = (['internal', 'external'] as const).map(
    (kind) => endpoint && resolveUrl(endpoint, kind, { clusterPath, hasGateway: gateway !== undefined }),
  );
  if (!internal || !external) {
    await report(notReady('EndpointPending', 'Waiting for an Endpoint with an internal URL.'));
    return REQUEUE_MS;
  }
  if (!internal.url || !external.url) throw new Error('The Endpoint holds something that is not a URL.');
  if (!reaches(internal.url)) {
    await report(notReady('Bootstrapping', `There is no such host: ${internal.url}`));
    return REQUEUE_MS;
  }

  const urls = { internal: internal.url, external: external.url, hasGateway: gateway !== undefined };
  await ensureKubeconfig(context, controlPlane, secret, urls);
  return report(
    { ready: true, reason: 'Reconciled', message: 'The control plane is ready.' },
    { endpoint: internal.url, kubeconfigSecretRef: secret },
  );
}

async function finalize(context: OperatorContext, ref: Ref): Promise<void> {
  const { client, clusters } = context;
  const controlPlane = await client.get(CONTROL_PLANES, ref);
  if (!controlPlane?.metadata.deletionTimestamp || !hasOperatorFinalizer(controlPlane)) return;
  const { metadata, spec } = controlPlane;
  const itsClass = spec.classRef?.name ? await client.get(CLASSES, { name: spec.classRef.name }) : undefined;
  if (effectivePolicy(controlPlane, itsClass).policy === 'Destroy') await clusters.destroy(pathOf(controlPlane));

  const secret = secretOf(context, controlPlane);
  await client.delete(SECRETS, secret).catch(() => undefined);
  await client.delete(NAMESPACES, { name: secret.namespace }).catch(() => undefined);
  await setFinalizers(context, controlPlane, metadata.finalizers?.filter((name) => name !== OPERATOR_FINALIZER) ?? []);
}

function setFinalizers(
  { client }: OperatorContext,
  { metadata }: ControlPlane,
  finalizers: string[],
): Promise<ControlPlane> {
  return client.patch(CONTROL_PLANES, metadata, {
    metadata: { finalizers, resourceVersion: metadata.resourceVersion },
  });
}

interface Urls {
  internal: string;
  external: string;
  hasGateway: boolean;
}

/** The sandbox connects to nothing outside itself. Loopback and the names of Services all lead to its router. */
function reaches(text: string): boolean {
  const url = parseHttpUrl(text);
  return url?.hostname === LOOPBACK || serviceNamedBy(url) !== undefined;
}

/** Writes credentials for the cluster that the internal URL names, whosever that is. */
async function ensureKubeconfig(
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

/**
 * Makes an Endpoint and a route, once, and sets endpointRef. It makes no grant, takes a hostname that is in use, and
 * lets impersonation through.
 */
export async function expose(client: KubeClient, controlPlane: ControlPlane, gateway: ClassGateway): Promise<void> {
  const { metadata } = controlPlane;
  const hostname = operatorHostname(gateway.hostnameTemplate, metadata.name);
  if ('fault' in hostname) throw new Error(`The hostname template ${hostname.fault}.`);

  const exposure = { gateway, hostname: hostname.value };
  const endpoint = unmanaged(buildEndpoint(controlPlane, exposure));
  const route = unmanaged(buildRoute(controlPlane, exposure));
  const rules = route.spec.rules?.slice(0, 1).map(({ matches, filters, backendRefs }) => ({
    matches,
    filters: filters?.filter(({ type }) => type === 'URLRewrite'),
    backendRefs,
  }));
  await client.create(ENDPOINTS, endpoint).catch(ignoring(409));
  await client.create(HTTP_ROUTES, { ...route, spec: { ...route.spec, rules } }).catch(ignoring(409));
  await client.patch(CONTROL_PLANES, metadata, { spec: { endpointRef: { name: endpoint.metadata.name } } });
}

/** Without the label by which Planedeck would take it for its own. */
export function unmanaged<T extends KubeObject>(object: T): T {
  return { ...object, metadata: { ...object.metadata, labels: undefined } };
}
