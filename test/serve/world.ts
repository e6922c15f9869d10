import { afterAll, beforeAll } from 'vitest';
import { claimRef } from '@/lib/claims/claim';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CLASSES } from '@/lib/schemas/kinds';
import { applyRoles, createCrds } from '@/server/install/install';
import { SANDBOX_GATEWAY_CRDS } from '@/server/sandbox/gateway-crds';
import { startCluster } from '../support/cluster';
import { gainsAccess } from '../support/eventually';
import { addTenant, REFERENCE, referenceCrds } from '../support/kube';

/* Two Planedeck processes with only the service roles, on kplane's own CRDs where those are at hand, and no operator. */

export const BIG_TOKEN = 'x'.repeat(12_000);
export let cluster, one, two, admin, alice;

export const claim = (path) => cluster.admin.get(CONFIG_MAPS, claimRef(path));
export const names = async (resource, namespace?) =>
  (await cluster.admin.list(resource, { namespace })).items.map(({ metadata }) => metadata.name);

beforeAll(async () => {
  cluster = await startCluster({ users: ['alice', 'viewer', 'owner', 'nobody'], tokens: { big: BIG_TOKEN } });
  const crds = REFERENCE ? referenceCrds('kplane-crds/namespaced') : kplaneCrds('Namespaced');
  // As a newer kplane would: a field that Planedeck has never heard of.
  for (const crd of crds)
    crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.future = { type: 'string' };
  const gatewayCrds = REFERENCE
    ? referenceCrds('gateway-crds').filter(({ spec }) => /^gateway|httproutes|referencegrants/.test(spec.names.plural))
    : SANDBOX_GATEWAY_CRDS;
  await Promise.all([createCrds(cluster.admin, [...crds, ...gatewayCrds]), applyRoles(cluster.admin)]);

  const gateway = (hostnameTemplate) => ({
    gateway: { hostnameTemplate, parentRef: { namespace: 'edge', name: 'gw' } },
  });
  const classes = {
    starter: {},
    dedicated: { modesAllowed: ['Dedicated'] },
    routed: gateway('{{.Name}}.example.com'),
    fixed: gateway('one.example.com'),
    clever: gateway('{{if .Name}}x{{end}}.example.com'),
  };
  for (const [name, spec] of Object.entries(classes)) await cluster.admin.create(CLASSES, { metadata: { name }, spec });
  await addTenant(cluster.admin, 'team-a', { alice: 'editor', viewer: 'viewer', owner: 'owner' });
  for (const namespace of ['secret-team', 'a-b', 'a', 'kplane-apiserver']) await addTenant(cluster.admin, namespace);

  [one, two] = await Promise.all([cluster.serve(), cluster.serve()]);
  [admin, alice] = [one.as('admin'), one.as('alice')];
  await gainsAccess(alice, 'team-a');
});
afterAll(() => cluster?.stop());
