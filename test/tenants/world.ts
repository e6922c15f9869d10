import { ownCrds } from '@/lib/install/crds';
import { bindRole } from '@/lib/install/roles';
import { NAME_LABEL } from '@/lib/kplane';
import { QUOTA_NAME, QUOTAS } from '@/lib/kube/quota';
import { CLUSTER_ROLE_BINDINGS, CONFIG_MAPS, LEASES, RBAC_GROUP, ROLE_BINDINGS, SECRETS } from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CONTROL_PLANES, KPLANE_GROUP } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { HIERARCHIES } from '@/lib/tenants/kinds';
import { figuresOf } from '@/lib/tenants/quota';
import { readTenantRecord, recordOfOrganisation, tenantRecord } from '@/lib/tenants/record';
import { LEADER_LEASE } from '@/server/cluster/manager';
import { applyRoles, createCrds } from '@/server/installation/install';
import { createWithNamespace } from '@/server/kube/create';
import { writeKubeconfig } from '@/server/kube/kubeconfig-file';
import { reviewAccess } from '@/server/kube/reviews';
import { waitUntil } from '@/server/process/timing';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect } from 'vitest';
import { cp } from '../support/api';
import { kubectl } from '../support/kube';
import { borrowCluster } from '../support/shared';

/* Two replicas. `plain` holds only the service roles, and leads until it is stopped; `full` has --inherit-rbac. */

export let cluster, kube, plain, full, admin, olga, pete;

export const user = (name) => ({ kind: 'User', name });
export const names = async (api) => (await api.get('/tenants')).body.items.map(({ name }) => name);
export const list = async (kind, namespace) => (await kube.list(kind, { namespace })).items;
export const listed = async (kind, namespace) => (await list(kind, namespace)).map(({ metadata }) => metadata.name);
export const limitIn = async (namespace) => figuresOf(await kube.get(QUOTAS, { namespace, name: QUOTA_NAME })).enforced;
export const asUser = (name, args, input = '') => kubectl(readFileSync(cluster.kubeconfigs[name], 'utf8'), args, input);
export const can = (name, verb, namespace) =>
  reviewAccess(cluster.clientOf(name), { verb, namespace, group: KPLANE_GROUP, resource: 'controlplanes' });
export const adopt = (api, name, body) => api.post(`/tenants/${name}/adopt`, body);
export const remove = (api, tenant, name, more = '') =>
  api.delete(`/tenants/${tenant}/members?kind=User&name=${name}${more}`);
export const role = (namespace, name, metadata = {}) => ({
  metadata: { namespace, name, ...metadata },
  rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['get'], resourceNames: [namespace] }],
});
export const binding = (namespace, name, to, kind = 'Role', subject = 'vera') => ({
  metadata: { namespace, name },
  roleRef: { apiGroup: RBAC_GROUP, kind, name: to },
  subjects: [user(subject)],
});

/** A plan's effects as short lines, such as `access-gained vera the role owner acme,pay`. */
export const effectsOf = ({ effects }) =>
  effects.map(({ type, who, access, part, names }) =>
    [type, who?.name, access, part, names.join()].filter(Boolean).join(' '),
  );

export const recordOf = (organisation) => ({ namespace: STATE_NAMESPACE, name: recordOfOrganisation(organisation) });
export const storedTree = async (organisation) =>
  readTenantRecord(await kube.get(CONFIG_MAPS, recordOf(organisation))).tree;

/** Leaves an organisation's record as a crash would. */
export async function rewrite(organisation, change) {
  const { data } = tenantRecord('', { tree: change(await storedTree(organisation)) });
  await kube.patch(CONFIG_MAPS, recordOf(organisation), { data });
}

export async function made(api, body) {
  const reply = await api.post('/tenants', body);
  expect([reply.status, reply.body]).toMatchObject([201, { warnings: [] }]);
  return reply.body;
}

/** Gives pay/dev a kubeconfig as an operator would, and resolves to its expiry in seconds. */
export async function issueKubeconfig() {
  const exp = Math.round(Date.now() / 1000) + 3600;
  const token = `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.x`;
  const server = `https://shared/clusters/${(await olga.get(cp('pay', 'dev'))).body.clusterPath}/control-plane`;
  const secret = { namespace: 'kplane-cp-pay-dev', name: 'kubeconfig' };
  const data = { kubeconfig: btoa(writeKubeconfig({ cluster: { server }, user: { token } }, 'a', 'a')) };
  await createWithNamespace(kube, SECRETS, { metadata: { ...secret, labels: { [NAME_LABEL]: 'dev' } }, data });
  const status = { kubeconfigSecretRef: secret };
  await kube.patch(CONTROL_PLANES, { namespace: 'pay', name: 'dev' }, { status }, { subresource: 'status' });
  return exp;
}

async function install({ admin: kube, kubernetes }) {
  const { group, version, kind, plural } = HIERARCHIES;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  const hnc = {
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  };
  await createCrds(kube, [...kplaneCrds('Namespaced'), ...ownCrds(), hnc]);
  await applyRoles(kube);
  return kubernetes.startControllers();
}

async function setUp(service: string) {
  cluster = await borrowCluster(install);
  kube = cluster.admin;
  const identity = { kubeconfig: cluster.kubeconfigs[service] };
  if (service !== 'planedeck') {
    await kube.create(CLUSTER_ROLE_BINDINGS, bindRole('planedeck-service', user(service)));
    await kube.create(ROLE_BINDINGS, bindRole('planedeck-state', user(service), STATE_NAMESPACE));
  }
  plain = await cluster.app([], identity);
  await waitUntil('a leader', () => kube.get(LEASES, LEADER_LEASE));
  full = await cluster.app(
    ['--inherit-rbac', '--shared-kubeconfig=on', '--managed-by', 'Kyverno=label:generate.kyverno.io/policy-name'],
    identity,
  );
  [admin, olga, pete] = ['admin', 'olga', 'pete'].map((name) => full.as(name));

  await made(admin, { name: 'acme', quota: 12, owner: user('olga') });
  await made(admin, { name: 'globex', owner: user('gail') });
  await made(olga, { name: 'pay', parent: 'acme', quota: 2, owner: user('pete'), controlPlane: { name: 'dev' } });
  await made(olga, { name: 'search', parent: 'acme', quota: 1 });
  await made(pete, { name: 'pay-eu', parent: 'pay', quota: 0 });
}

/** Gives a file a tree of its own: acme with pay, pay-eu and search below it, and globex. */
export function useWorld({ service = 'planedeck' } = {}) {
  beforeAll(() => setUp(service));
  afterAll(() => cluster?.stop());
}
