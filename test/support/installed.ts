import { kplaneCrds } from '@/lib/schemas/crd';
import { ownCrds } from '@/lib/install/crds';
import { CLASSES } from '@/lib/schemas/kinds';
import { applyRoles, createCrds } from '@/server/installation/install';
import { SANDBOX_GATEWAY_CRDS } from '@/server/sandbox/scenarios/gateway';
import { startCluster } from './cluster';

/** Adds the roles, the CRDs, and the classes `starter`, `routed` and `fixed`. There is no operator. */
export async function installAll({ admin }) {
  await Promise.all([
    createCrds(admin, [...kplaneCrds('Namespaced'), ...ownCrds(), ...SANDBOX_GATEWAY_CRDS]),
    applyRoles(admin),
  ]);
  const behind = (hostnameTemplate) => ({
    gateway: { hostnameTemplate, parentRef: { namespace: 'edge', name: 'gw' } },
  });
  const classes = { starter: {}, routed: behind('{{.Name}}.example.com'), fixed: behind('one.example.com') };
  for (const [name, spec] of Object.entries(classes)) await admin.create(CLASSES, { metadata: { name }, spec });
}

/** Adds only the roles and kplane's CRDs. */
export async function installKplane({ admin }) {
  await Promise.all([createCrds(admin, kplaneCrds('Namespaced')), applyRoles(admin)]);
}

export async function startInstalledCluster(options = {}) {
  const cluster = await startCluster(options);
  await installAll(cluster);
  return cluster;
}
