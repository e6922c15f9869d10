import { afterAll, beforeAll, expect } from 'vitest';
import { claimRef } from '@/lib/claims/claim';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CLASSES, CONTROL_PLANES } from '@/lib/schemas/kinds';
import { RECORD_LABEL } from '@/lib/state';
import { applyRoles, createCrds } from '@/server/installation/install';
import { waitUntil } from '@/server/process/timing';
import { SANDBOX_GATEWAY_CRDS } from '@/server/sandbox/scenarios/gateway';
import { cp } from '../support/api';
import { logged } from '../support/app';
import { gainsAccess } from '../support/eventually';
import { addTenant, REFERENCE, referenceCrds } from '../support/kube';
import { borrowCluster } from '../support/shared';

/* Two replicas with only the service roles, on kplane's own CRDs where those are at hand, and no operator. */

export let cluster, one, two, admin, alice;

export const claim = (path) => cluster.admin.get(CONFIG_MAPS, claimRef(path));
/** The leader records who has access, and what is used, whether or not anybody asks for anything. */
const labelSelector = `${RECORD_LABEL} notin (access-history,access-coverage,usage-history,usage-clock)`;
export const names = async (resource, namespace?) =>
  (await cluster.admin.list(resource, { namespace, labelSelector })).items.map(({ metadata }) => metadata.name);

async function install(cluster) {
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
}

/** Gives a file the cluster as installed. The replicas run in this process, unless it asks for the built CLI. */
export function useWorld({ built = false } = {}) {
  beforeAll(async () => {
    cluster = await borrowCluster(install);
    const start = built ? cluster.serve : cluster.app;
    [one, two] = await Promise.all([start(), start()]);
    [admin, alice] = [one.as('admin'), one.as('alice')];
    await gainsAccess(alice, 'team-a');
  });
  afterAll(async () => {
    await cluster.stop();
    const printed = built ? one.stdout + one.stderr + two.stdout + two.stderr : logged.text;
    for (const token of Object.values(cluster.tokens)) expect(printed).not.toContain(token);
  });
}

/** Creates a control plane as the admin, and waits until the first replica lists it. */
export async function addPlane(namespace: string, body) {
  const reply = await admin.post(cp(namespace), body);
  expect(reply.status, reply.text).toBe(201);
  await listed(namespace, body.name);
}

const listed = (namespace: string, name: string) =>
  waitUntil(name, async () => (await admin.get(`/control-planes?namespace=${namespace}&q=${name}`)).body.total > 0);

/** What alice must not reach: secret-team/same, and secret-team/racer on the path `contested`. */
export async function addSecrets() {
  await addPlane('secret-team', { name: 'racer', clusterPath: 'contested' });
  await addPlane('secret-team', { name: 'same' });
}

/** What alice can do with kubectl: ask for a managed Endpoint on any path. */
export const ask = (name: string, endpoint: string, clusterPath: string) =>
  cluster.clientOf('alice').create(CONTROL_PLANES, {
    metadata: { namespace: 'team-a', name, annotations: { 'planedeck.dev/endpoint': 'managed' } },
    spec: { endpointRef: { name: endpoint }, virtual: { clusterPath } },
  });

/** The secrets, and team-a/squatter on the path `contested`. */
export async function addSquatter() {
  await addSecrets();
  await ask('squatter', 'squatter-endpoint', 'contested');
  await listed('team-a', 'squatter');
}
