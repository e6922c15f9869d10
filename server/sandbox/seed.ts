import { bindRole } from '@/lib/install/roles';
import type { CustomResourceDefinition } from '@/lib/kube/core';
import type { KubeObject } from '@/lib/kube/object';
import { CLUSTER_ROLE_BINDINGS, DEPLOYMENTS, ROLE_BINDINGS, type Resource } from '@/lib/kube/resources';
import { CLASSES } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { createCrds } from '../installation/install';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { ignoring } from '../kube/errors';
import { operatorDeployment } from './operator/operator';
import type { VirtualClusters } from './virtual-clusters';

export interface Seeding {
  /** Creates an object unless it is there, so that a seeding that was interrupted can run again. */
  add<T extends KubeObject>(resource: Resource<T>, object: T): Promise<void>;
  client: KubeClient;
  clusters: VirtualClusters;
  routerUrl: string;
}

/** What a new sandbox starts with, beyond the user `platform-admin` and the class `starter`. */
export interface Scenario {
  crds: CustomResourceDefinition[];
  /** Descriptions by user name. */
  users: Record<string, string>;
  /** Those of them who may make an organisation of their own. */
  newcomers?: string[];
  seed(seeding: Seeding): Promise<void>;
}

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
