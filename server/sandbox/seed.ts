import { bindRole } from '@/lib/install/roles';
import { CLUSTER_ROLE_BINDINGS, DEPLOYMENTS, ROLE_BINDINGS } from '@/lib/kube/resources';
import { CLASSES } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { createCrds } from '../installation/install';
import { createWithNamespace } from '../kube/create';
import { ignoring } from '../kube/errors';
import { operatorDeployment } from './operator/operator';
import type { Scenario, Seeding } from './scenarios/scenario';

export const ADMIN_USER = 'platform-admin';
/** Holds only the roles that `serve` needs anywhere, so the sandbox shows that they are enough. */
export const SERVICE_USER = 'planedeck';

export async function seed(scenario: Scenario, parts: Omit<Seeding, 'add'>): Promise<void> {
  const add: Seeding['add'] = async (resource, object) => {
    await createWithNamespace(parts.client, resource, object).catch(ignoring(409));
  };
  await createCrds(parts.client, scenario.crds);
  await add(CLUSTER_ROLE_BINDINGS, bindRole('cluster-admin', { kind: 'User', name: ADMIN_USER }));
  await add(CLUSTER_ROLE_BINDINGS, bindRole('planedeck-service', { kind: 'User', name: SERVICE_USER }));
  await add(ROLE_BINDINGS, bindRole('planedeck-state', { kind: 'User', name: SERVICE_USER }, STATE_NAMESPACE));
  await add(DEPLOYMENTS, operatorDeployment);
  await add(CLASSES, { metadata: { name: 'starter' }, spec: { deletionPolicy: 'Retain', modesAllowed: ['Virtual'] } });
  await scenario.seed({ ...parts, add });
}
