import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import { buildEndpoint, buildRoute } from '@/lib/endpoints/managed';
import { GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { bindRole } from '@/lib/install/roles';
import { OPERATOR_FINALIZER } from '@/lib/kplane';
import * as kinds from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { kubeconfigSecret } from '@/lib/names/operator';
import { ownerReferenceTo } from '@/lib/schemas/control-plane';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CLASSES, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { applyRoles, createCrds } from '@/server/installation/install';
import { createWithNamespace } from '@/server/kube/create';
import { ignoring } from '@/server/kube/errors';
import { Reflector } from '@/server/kube/reflector';
import { listJournals } from '@/server/migration/storage';
import { SANDBOX_GATEWAY_CRDS, seedGateway } from '@/server/sandbox/scenarios/gateway';
import { operatorDeployment } from '@/server/sandbox/operator/operator';
import { runCli } from './cli';
import { startCluster } from './cluster';
import { addLegacyControlPlane, readyStatus } from './legacy-fleet';

export const LONG_NAME = 'research-protein-folding-simulation-europe-west-gpu-batch-01';
export const ASSIGNMENTS = { payments: 'acme', search: 'acme', [LONG_NAME]: 'globex', storefront: 'default' };
export const OLD_IMAGE = operatorDeployment.spec.template.spec.containers[0].image;
export const NEW_IMAGE = 'example.com/operator:v0.0.15';

const TENANT_KINDS = [CONTROL_PLANES, ENDPOINTS, REGISTRATIONS];
export const list = async (client, resource, selection = {}) =>
  (await client.list(resource, selection).catch(ignoring(404)))?.items ?? [];

/** kplane's CRDs with a field that Planedeck does not know. */
export function crdsWithExtraField(crds = kplaneCrds('Cluster')) {
  return structuredClone(crds).map((crd) => {
    const { spec } = crd.spec.versions[0].schema.openAPIV3Schema.properties;
    spec.properties.future = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
    return crd;
  });
}

async function seed(admin) {
  const add = (resource, object) => createWithNamespace(admin, resource, object);
  await seedGateway({ add });
  await add(kinds.DEPLOYMENTS, operatorDeployment);
  await add(CLASSES, { metadata: { name: 'ephemeral' }, spec: { deletionPolicy: 'Destroy' } });
  await add(kinds.NAMESPACES, { metadata: { name: 'acme' } });

  const url = 'https://shared.example.com';
  const shared = await add(ENDPOINTS, {
    metadata: { name: 'shared' },
    spec: { endpoint: url, future: { a: 1 } },
  });
  await admin.update(ENDPOINTS, { ...shared, status: { joinEndpoint: `${url}:9443` } }, { subresource: 'status' });
  await add(ENDPOINTS, { metadata: { name: 'retired' }, spec: { endpoint: 'https://retired.example.com' } });

  const endpointRef = { name: 'shared' };
  const payments = await addLegacyControlPlane(
    admin,
    {
      name: 'payments',
      labels: { team: 'acme' },
      annotations: { note: '=1+1\n"é"' },
      finalizers: ['example.com/audit'],
    },
    { endpointRef, classRef: { name: 'ephemeral' }, future: { nested: [1, { deep: true }] } },
  );
  await addLegacyControlPlane(admin, { name: 'search' }, { endpointRef, virtual: { clusterPath: 'search-v2' } });
  await addLegacyControlPlane(admin, { name: LONG_NAME }, { endpointRef, deletionPolicy: 'Destroy' });
  const storefront = await addLegacyControlPlane(
    admin,
    { name: 'storefront' },
    { classRef: { name: 'production' }, endpointRef: { name: 'storefront-endpoint' } },
  );
  const { gateway } = (await admin.get(CLASSES, { name: 'production' })).spec;
  const exposure = { gateway, hostname: 'storefront.clusters.example.com' };
  await add(ENDPOINTS, buildEndpoint(storefront, exposure));
  await add(HTTP_ROUTES, buildRoute(storefront, exposure));

  for (const namespace of ['acme', 'kplane-system']) {
    await add(kinds.CONFIG_MAPS, {
      metadata: { namespace, name: 'runbook', ownerReferences: [ownerReferenceTo(payments)] },
    });
  }
  const registration = await add(REGISTRATIONS, {
    metadata: { name: 'search-services' },
    spec: {
      controlPlaneRef: { name: 'search' },
      endpointRef,
      kubeconfigSecretRef: { namespace: 'kplane-cp-search', name: kubeconfigSecret('search').value },
    },
  });
  await admin.update(
    REGISTRATIONS,
    { ...registration, status: readyStatus({ ready: true }) },
    { subresource: 'status' },
  );
}

/** Everything that a migration may touch, without what the API server assigns. An owner shows whether its UID is live. */
export async function stateOf(admin) {
  const others = [HTTP_ROUTES, GRANTS, kinds.SECRETS, kinds.CONFIG_MAPS, kinds.DEPLOYMENTS, kinds.NAMESPACES];
  const found = [];
  for (const resource of [...TENANT_KINDS, ...others, kinds.CRDS, VALIDATING_WEBHOOKS]) {
    found.push(...(await list(admin, resource)).map((object) => ({ ...object, kind: resource.kind })));
  }
  const uids = new Set(found.map(({ metadata }) => metadata.uid));
  const state = {};
  for (const { kind, metadata, spec, status, data } of found) {
    const { namespace, name, labels, annotations, finalizers, deletionTimestamp, ownerReferences = [] } = metadata;
    const isTenant = TENANT_KINDS.some((resource) => resource.kind === kind);
    const ignored = namespace?.startsWith('kube-') || (namespace === STATE_NAMESPACE && !isTenant);
    if (ignored || (kind === 'Namespace' && deletionTimestamp)) continue;
    const owners = ownerReferences.map((owner) => `${owner.name}${uids.has(owner.uid) ? '' : ' (gone)'}`);
    const kept = { labels, annotations, finalizers, deletionTimestamp, owners, spec, data };
    state[`${kind} ${namespace ? `${namespace}/` : ''}${name}`] = { ...kept, status: isTenant ? status : undefined };
  }
  return state;
}

/** Collects every ControlPlane that is seen with both a deletionTimestamp and the operator's finalizer. */
export function watchForFinalizing(admin) {
  const life = new AbortController();
  const watch = { finalizing: [], events: 0, stop: () => life.abort() };
  const store = new Store();
  store.subscribe((next) => {
    watch.events++;
    const { name, deletionTimestamp, finalizers = [] } = next?.metadata ?? {};
    if (deletionTimestamp && finalizers.includes(OPERATOR_FINALIZER)) watch.finalizing.push(name);
  });
  void new Reflector(admin, CONTROL_PLANES, store).run(life.signal);
  return watch;
}

/** A real cluster with the garbage collector running, holding a legacy fleet. `admin` and `second` are cluster admins. */
export async function startLegacyCluster({
  crds = crdsWithExtraField(),
  gatewayCrds = SANDBOX_GATEWAY_CRDS,
  fill = seed,
  programs = undefined,
} = {}) {
  const cluster = await startCluster({ users: ['second', 'alice'], programs });
  const { admin, kubernetes, directory } = cluster;
  await applyRoles(admin);
  await admin.create(kinds.CLUSTER_ROLE_BINDINGS, bindRole('cluster-admin', { kind: 'User', name: 'second' }));
  await createCrds(admin, [...crds, ...gatewayCrds]);
  await fill(admin);
  expect(await kubernetes.startControllers(), 'kube-controller-manager').toBeDefined();

  const mapping = join(directory, 'mapping.json');
  writeFileSync(mapping, JSON.stringify(ASSIGNMENTS));
  const watch = watchForFinalizing(admin);
  return {
    ...cluster,
    mapping,
    watch,
    state: () => stateOf(admin),
    journal: async () => (await listJournals(admin))[0],
    migrate: (args: string[], user = 'admin') =>
      runCli(['migrate', ...args, '--kubeconfig', cluster.kubeconfigs[user]]),
    stop() {
      watch.stop();
      return cluster.stop();
    },
  };
}

export function expectSuccess({ code, stdout, stderr }) {
  expect(code, stdout + stderr).toBe(0);
}

const unobserved = (status) =>
  status && JSON.parse(JSON.stringify(status, (key, value) => (key === 'observedGeneration' ? undefined : value)));

/** What `stateOf` must give once the seeded fleet has migrated by ASSIGNMENTS, worked out without the planner. */
export function migratedState(before, { image = undefined } = {}) {
  const after = structuredClone(before);
  const move = (kind, name, ...namespaces) => {
    const object = after[`${kind} ${name}`];
    delete after[`${kind} ${name}`];
    for (const namespace of namespaces) {
      after[`${kind} ${namespace}/${name.split('/').at(-1)}`] = { ...object, status: unobserved(object.status) };
    }
  };
  for (const [name, namespace] of Object.entries(ASSIGNMENTS)) {
    after[`ControlPlane ${name}`].spec.virtual ??= { clusterPath: name };
    move('ControlPlane', name, namespace);
  }
  move('ControlPlaneEndpoint', 'shared', 'acme', 'globex');
  move('ControlPlaneEndpoint', 'retired', 'default');
  move('ControlPlaneEndpoint', 'storefront-endpoint', 'default');
  move('ControlPlaneRegistration', 'search-services', 'acme');
  move('HTTPRoute', 'kplane-apiserver/storefront-route', 'default');
  for (const rule of after['HTTPRoute default/storefront-route'].spec.rules) rule.timeouts = { request: '0s' };

  for (const id of Object.keys(after)) if (id.startsWith('Secret ')) after[id].owners = [];
  after['ConfigMap kplane-system/runbook'].owners = [];
  for (const resource of TENANT_KINDS)
    after[`CustomResourceDefinition ${kinds.qualifiedName(resource)}`].spec.scope = 'Namespaced';
  after['Namespace globex'] = expect.anything();
  after['ReferenceGrant kplane-apiserver/planedeck.default.kplane-apiserver'] = expect.anything();

  const { spec } = after[`Deployment kplane-system/${operatorDeployment.metadata.name}`];
  spec.replicas = image ? 1 : 0;
  spec.template.spec.containers[0].image = image ?? OLD_IMAGE;
  return after;
}
