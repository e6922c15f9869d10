import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect } from 'vitest';
import { QUOTAS } from '@/lib/kube/quota';
import { RBAC_GROUP } from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { KPLANE_GROUP } from '@/lib/schemas/kinds';
import { HIERARCHIES, QUOTA_NAME } from '@/lib/tenants/kinds';
import { figuresOf } from '@/lib/tenants/quota';
import { applyRoles, createCrds } from '@/server/install/install';
import { reviewAccess } from '@/server/kube/reviews';
import { startCluster } from '../support/cluster';
import { kubectl } from '../support/kube';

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

export async function made(api, body) {
  const reply = await api.post('/tenants', body);
  expect([reply.status, reply.body]).toMatchObject([201, { warnings: [] }]);
  return reply.body;
}

beforeAll(async () => {
  cluster = await startCluster({ users: ['olga', 'pete', 'eddy', 'vera', 'gail', 'fay'] });
  kube = cluster.admin;
  const { group, version, kind, plural } = HIERARCHIES;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  const hnc = {
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  };
  await createCrds(kube, [...kplaneCrds('Namespaced'), hnc]);
  await applyRoles(kube);
  await cluster.kubernetes.startControllers();
  plain = await cluster.serve();
  full = await cluster.serve(['--inherit-rbac', '--managed-by', 'Kyverno=label:generate.kyverno.io/policy-name']);
  [admin, olga, pete] = ['admin', 'olga', 'pete'].map((name) => full.as(name));

  await made(admin, { name: 'acme', quota: 12, owner: user('olga') });
  await made(admin, { name: 'globex', owner: user('gail') });
  await made(olga, { name: 'pay', parent: 'acme', quota: 2, owner: user('pete'), controlPlane: { name: 'dev' } });
  await made(olga, { name: 'search', parent: 'acme', quota: 1 });
  await made(pete, { name: 'pay-eu', parent: 'pay', quota: 0 });
});
afterAll(() => cluster?.stop());
