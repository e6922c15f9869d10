import { randomBytes, randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { claimRecord } from '@/lib/claims/claim';
import { buildEndpoint, buildRoute, endpointName, grantsFor } from '@/lib/endpoints/managed';
import { GATEWAYS, GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { bindRole } from '@/lib/install/roles';
import { DEFAULT_BACKEND, DEFAULT_PREFIX, NAME_LABEL, KUBECONFIG_KEYS, OPERATOR_FINALIZER } from '@/lib/kplane';
import type { KubeObject, Ref } from '@/lib/kube/object';
import * as kinds from '@/lib/kube/resources';
import { clusterPath } from '@/lib/names/cluster-path';
import { kubeconfigSecret, managementNamespace } from '@/lib/names/operator';
import { ENDPOINT_ANNOTATION } from '@/lib/schemas/control-plane';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CLASSES, CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { STATE_NAMESPACE } from '@/lib/state';
import { applyRoles, createCrds } from '@/server/installation/install';
import type { KubeClient } from '@/server/kube/client';
import { createWithNamespace } from '@/server/kube/create';
import { SANDBOX_GATEWAY_CRDS } from '@/server/sandbox/scenarios/gateway';
import type { Kubernetes } from '@/server/sandbox/kubernetes';
import { etcdWriter, type Entry } from './etcd';
import type { Secret } from '@/lib/kube/core';

/*
 * Loading 100,000 through the API would take twenty minutes. So the first namespace goes in that way, and the rest is
 * written to etcd with the fields that the API server gave the first, managedFields included.
 */

export const PER_NAMESPACE = 10;
export const WIDE_NAMESPACES = 1_000;
/** A larger one gets no management namespaces, Secrets or further RoleBindings, which would fill etcd's 2 GiB. */
const LARGEST_WHOLE_FLEET = 50_000;
/** Each tenant is new to the server on its first request, so there are several of each kind. */
export const NARROW_USERS = ['narrow-0', 'narrow-1', 'narrow-2', 'narrow-3', 'narrow-4'];
export const WIDE_USERS = ['wide-0', 'wide-1', 'wide-2'];

const NAMES = ['dev', 'staging', 'prod', 'ci', 'preview', 'sandbox', 'search', 'billing', 'checkout', 'reports'];
const gateway = { parentRef: { namespace: 'edge', name: 'public' }, hostnameTemplate: '{{.Name}}.example.com' };

export function refAt(index: number): Required<Ref> {
  return { namespace: `team-${Math.floor(index / PER_NAMESPACE)}`, name: NAMES[index % PER_NAMESPACE] ?? '' };
}

export function statusOf(ref: Ref, reason = 'Reconciled'): ControlPlane['status'] {
  const status = reason === 'Reconciled' ? 'True' : 'False';
  return {
    observedGeneration: 1,
    endpoint: `https://kplane-apiserver.kplane-apiserver.svc.cluster.local:443/clusters/${clusterPath(ref).value}/control-plane`,
    kubeconfigSecretRef: {
      namespace: managementNamespace(ref, { profile: 'namespaced', prefix: DEFAULT_PREFIX }).value,
      name: kubeconfigSecret(ref.name).value,
    },
    conditions: [{ type: 'Ready', status, reason, message: reason, lastTransitionTime: '2026-01-01T00:00:00Z' }],
  };
}

/** The management namespace, and a Secret whose two kubeconfigs have a CA and a token of the usual sizes. */
function madeByOperator(ref: Ref, hostname: string): Entry[] {
  const { endpoint = '', kubeconfigSecretRef: { namespace = '', name = '' } = {} } = statusOf(ref) ?? {};
  const noise = (bytes: number): string => randomBytes(bytes).toString('base64url');
  const token = [noise(60), Buffer.from('{"exp":4102444800}').toString('base64url'), noise(600)].join('.');
  // With any other URLs, the leader would ask the operator to issue all of them again.
  const kubeconfig = (server: string): string =>
    btoa(`server: ${server}\ncertificate-authority-data: ${noise(1_100)}\ntoken: ${token}\n`);
  const labels = { [NAME_LABEL]: ref.name };
  const data = {
    [KUBECONFIG_KEYS.internal]: kubeconfig(endpoint),
    [KUBECONFIG_KEYS.external]: kubeconfig(`https://${hostname}`),
  };
  const secret: Secret = { metadata: { namespace, name, labels }, data };
  return [
    [
      kinds.NAMESPACES,
      { metadata: { name: namespace, labels: { ...labels, 'kubernetes.io/metadata.name': namespace } } },
    ],
    [kinds.SECRETS, secret],
  ];
}

/** One namespace and all that is in it. `store` gives an object its UID, which those after it refer to. */
async function addTenant(
  tenant: number,
  isWhole: boolean,
  store: (entry: Entry) => Promise<KubeObject>,
): Promise<void> {
  const { namespace } = refAt(tenant * PER_NAMESPACE);
  const labels = { 'kubernetes.io/metadata.name': namespace };
  const { uid: namespaceUid = '' } = (await store([kinds.NAMESPACES, { metadata: { name: namespace, labels } }]))
    .metadata;
  const members = [NARROW_USERS[tenant] ?? `owner-${tenant}`, ...(tenant < WIDE_NAMESPACES ? WIDE_USERS : [])];
  const subjects = members.map((name) => ({ kind: 'User' as const, name, apiGroup: kinds.RBAC_GROUP }));
  const binding = { ...bindRole('planedeck-editor', { kind: 'User', name: 'members' }, namespace), subjects };
  await store([kinds.ROLE_BINDINGS, binding]);
  for (let viewer = 1; isWhole && viewer < PER_NAMESPACE; viewer++) {
    const subject = { kind: 'User' as const, name: `viewer-${tenant}-${viewer}` };
    await store([kinds.ROLE_BINDINGS, bindRole('planedeck-viewer', subject, namespace)]);
  }

  for (let index = tenant * PER_NAMESPACE; index < (tenant + 1) * PER_NAMESPACE; index++) {
    const ref = refAt(index);
    const path = clusterPath(ref);
    const annotations = { [ENDPOINT_ANNOTATION]: 'managed' };
    const wanted: ControlPlane = {
      metadata: { ...ref, annotations, labels: { env: ref.name }, finalizers: [OPERATOR_FINALIZER] },
      spec: {
        mode: 'Virtual',
        classRef: { name: 'edge' },
        endpointRef: { name: endpointName(ref.name) },
        virtual: { clusterPath: path.value },
      },
      status: statusOf(ref, index % 50 === 49 ? 'Bootstrapping' : undefined),
    };
    const controlPlane = (await store([CONTROL_PLANES, wanted])) as ControlPlane;
    const exposure = { gateway, hostname: `${path.value}.example.com` };
    const route = buildRoute(controlPlane, exposure);
    const claim = { path: path.value, holder: { ...ref, namespaceUid }, seen: true, claimedAt: '2026-01-01T00:00:00Z' };
    if (isWhole) for (const entry of madeByOperator(ref, exposure.hostname)) await store(entry);
    await store([ENDPOINTS, buildEndpoint(controlPlane, exposure)]);
    await store([HTTP_ROUTES, route]);
    await store([kinds.CONFIG_MAPS, claimRecord(claim)]);
    if (index % PER_NAMESPACE === 0) for (const grant of grantsFor(route)) await store([GRANTS, grant]);
  }
}

async function install(admin: KubeClient): Promise<void> {
  await Promise.all([createCrds(admin, [...kplaneCrds('Namespaced'), ...SANDBOX_GATEWAY_CRDS]), applyRoles(admin)]);
  const user = (name: string): { kind: 'User'; name: string } => ({ kind: 'User', name });
  await admin.create(kinds.CLUSTER_ROLE_BINDINGS, bindRole('cluster-admin', user('admin')));
  await admin.create(kinds.CLUSTER_ROLE_BINDINGS, bindRole('planedeck-service', user('planedeck')));
  await createWithNamespace(
    admin,
    kinds.ROLE_BINDINGS,
    bindRole('planedeck-state', user('planedeck'), STATE_NAMESPACE),
  );
  await admin.create(kinds.NAMESPACES, { metadata: { name: DEFAULT_BACKEND.namespace } });
  await admin.create(CLASSES, { metadata: { name: 'edge' }, spec: { gateway } });
  const listener = { name: 'https', protocol: 'HTTPS', port: 443, allowedRoutes: { namespaces: { from: 'All' } } };
  const spec = { gatewayClassName: 'edge', listeners: [listener] };
  await createWithNamespace(admin, GATEWAYS, { metadata: gateway.parentRef, spec });
}

export async function loadFleet(
  kubernetes: Kubernetes,
  size: number,
  { isWhole = size <= LARGEST_WHOLE_FLEET } = {},
): Promise<void> {
  const { admin } = kubernetes.apiServer;
  await install(admin);
  const templates = new Map<kinds.Resource, KubeObject>();
  await addTenant(0, isWhole, async ([resource, object]) => {
    let stored = await admin.create(resource, object);
    const { status } = object;
    if (status) stored = await admin.update(resource, Object.assign(stored, { status }), { subresource: 'status' });
    templates.set(resource, stored);
    return stored;
  });

  await kubernetes.apiServer.process.stop();
  const put = etcdWriter(kubernetes);
  const limit = pLimit(4);
  const tenants = Array.from({ length: size / PER_NAMESPACE - 1 }, (_, index) => index + 1);
  const write = async (tenant: number): Promise<void> => {
    const entries: Entry[] = [];
    await addTenant(tenant, isWhole, async ([resource, object]) => {
      const template = templates.get(resource);
      const creationTimestamp = new Date(Date.now() - tenant * 600_000).toISOString().replace(/\.\d+/, '');
      const metadata = { ...template?.metadata, ...object.metadata, uid: randomUUID(), creationTimestamp };
      const stored = { ...template, ...object, metadata };
      entries.push([resource, stored]);
      return stored;
    });
    await put(entries);
  };
  await Promise.all(tenants.map((tenant) => limit(write, tenant)));
  await kubernetes.restartApiServer();
}
