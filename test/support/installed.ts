import { blueprintCrds, kplaneCrds } from '@/lib/schemas/crd';
import { CLASSES } from '@/lib/schemas/kinds';
import { applyRoles, createCrds } from '@/server/install/install';
import { SANDBOX_GATEWAY_CRDS } from '@/server/sandbox/gateway-crds';
import { startCluster } from './cluster';

/** A cluster with the roles, the CRDs, and the classes `starter`, `routed` and `fixed`. It has no operator. */
export async function startInstalledCluster(options = {}) {
  const cluster = await startCluster(options);
  const { admin } = cluster;
  await Promise.all([
    createCrds(admin, [...kplaneCrds('Namespaced'), ...blueprintCrds(), ...SANDBOX_GATEWAY_CRDS]),
    applyRoles(admin),
  ]);
  const behind = (hostnameTemplate) => ({
    gateway: { hostnameTemplate, parentRef: { namespace: 'edge', name: 'gw' } },
  });
  const classes = { starter: {}, routed: behind('{{.Name}}.example.com'), fixed: behind('one.example.com') };
  for (const [name, spec] of Object.entries(classes)) await admin.create(CLASSES, { metadata: { name }, spec });
  return cluster;
}
