import { VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import { CLAIM_FORMAT } from '@/lib/claims/claim';
import { DEFAULT_PREFIX, KPLANE_NAMESPACE, OPERATOR_CONFIG, OPERATOR_LEASE } from '@/lib/kplane';
import type { ConfigMap, Deployment, Lease } from '@/lib/kube/core';
import * as kinds from '@/lib/kube/resources';
import { TENANT_RESOURCES } from '@/lib/migration/layout';
import { isOperator } from '@/lib/migration/operator';
import type { MigrationKind } from '@/lib/migration/steps';
import { QUOTAS, type Survey } from '@/lib/migration/survey';
import { NAMING_PROFILES, type Naming } from '@/lib/names/operator';
import { describeDenial, permission, type Permission } from '@/lib/rbac/permissions';
import { recordSelector, STATE_NAMESPACE } from '@/lib/state';
import { reviewAccess } from '../auth/reviews';
import { configuredPrefix } from '../cache/install-settings';
import type { KubeClient } from '../kube/client';
import { listAll, readCrds, readTenantObjects } from './reads';
import { scanDependents } from './scan';

/** Reads all that a plan needs, with the admin's rights and never from a cache. It writes nothing. */
export async function takeSurvey(client: KubeClient, kind: MigrationKind, naming: Partial<Naming>): Promise<Survey> {
  const objects = await readTenantObjects(client);
  const { found, unsearched } = await scanDependents(client);
  return {
    naming: { profile: naming.profile ?? NAMING_PROFILES[0], prefix: naming.prefix ?? (await readPrefix(client)) },
    crds: await readCrds(client),
    objects,
    dependents: found,
    unsearched,
    classes: await listAll(client, kinds.CLASSES),
    namespaces: await listAll(client, kinds.NAMESPACES, { metadataOnly: true }),
    quotas: await listAll(client, QUOTAS),
    claims: await readClaimRecords(client),
    gateways: await listAll(client, kinds.GATEWAYS),
    routes: await listAll(client, kinds.HTTP_ROUTES),
    grants: await listAll(client, kinds.GRANTS),
    roles: [...(await listAll(client, kinds.CLUSTER_ROLES)), ...(await listAll(client, kinds.ROLES))],
    bindings: [
      ...(await listAll(client, kinds.CLUSTER_ROLE_BINDINGS)),
      ...(await listAll(client, kinds.ROLE_BINDINGS)),
    ],
    denials: await denialsFor(client, kind),
    operators: await readOperators(client),
    operatorLeases: await readOperatorLeases(client),
    takenAt: Date.now(),
  };
}

export function readClaimRecords(client: KubeClient): Promise<ConfigMap[]> {
  return listAll(client, kinds.CONFIG_MAPS, {
    namespace: STATE_NAMESPACE,
    labelSelector: recordSelector(CLAIM_FORMAT),
  });
}

export async function readOperators(client: KubeClient): Promise<Deployment[]> {
  return (await listAll(client, kinds.DEPLOYMENTS)).filter(isOperator);
}

export function readOperatorLeases(client: KubeClient): Promise<Lease[]> {
  return listAll(client, kinds.LEASES, { fieldSelector: `metadata.name=${OPERATOR_LEASE}` });
}

export async function readPrefix(client: KubeClient): Promise<string> {
  const config = await client.get(kinds.CONFIG_MAPS, { namespace: KPLANE_NAMESPACE, name: OPERATOR_CONFIG.name });
  return configuredPrefix(config?.data?.[OPERATOR_CONFIG.key] ?? '') || DEFAULT_PREFIX;
}

const may = (resource: kinds.Resource, verbs: string[], namespace?: string): Permission[] =>
  verbs.map((verb) => permission(verb, resource, { namespace }));

const NEEDED_TO_MOVE = [
  ...TENANT_RESOURCES.flatMap((resource) => [
    ...may(resource, ['create', 'patch', 'delete']),
    { ...permission('update', resource), subresource: 'status' },
  ]),
  ...may(kinds.HTTP_ROUTES, ['create', 'patch', 'delete']),
  ...may(kinds.GRANTS, ['create']),
  ...may(kinds.NAMESPACES, ['create']),
  ...may(kinds.SECRETS, ['list', 'create', 'patch']),
  ...may(kinds.CONFIG_MAPS, ['create', 'update', 'delete'], STATE_NAMESPACE),
  ...may(kinds.LEASES, ['create', 'update'], STATE_NAMESPACE),
];

const NEEDED_TO_SWAP = [
  ...may(kinds.CRDS, ['create', 'delete']),
  ...may(VALIDATING_WEBHOOKS, ['create', 'patch', 'delete']),
  ...may(kinds.DEPLOYMENTS, ['update']),
];

/** Asked first, because a right that is found lacking halfway would leave the CRDs deleted. */
export async function denialsFor(client: KubeClient, kind: MigrationKind): Promise<string[]> {
  const needed = kind === 'scope' ? [...NEEDED_TO_MOVE, ...NEEDED_TO_SWAP] : NEEDED_TO_MOVE;
  const allowed = await Promise.all(needed.map((wanted) => reviewAccess(client, wanted)));
  return needed.filter((_, index) => !allowed[index]).map(describeDenial);
}
