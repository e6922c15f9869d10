import { VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import { CLAIM_FORMAT } from '@/lib/claims/claim';
import { DESTROYED_FORMAT } from '@/lib/claims/destroyed';
import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { GATEWAY_CLASSES, GATEWAYS, GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { ROUTE_CRD } from '@/lib/gateway/timeouts';
import { DEFAULT_PREFIX, KPLANE_NAMESPACE, OPERATOR_CONFIG, OPERATOR_LEASE } from '@/lib/kplane';
import type { Deployment, Lease, Secret } from '@/lib/kube/core';
import type { KubeObject } from '@/lib/kube/object';
import { QUOTAS } from '@/lib/kube/quota';
import * as kinds from '@/lib/kube/resources';
import type { ReadonlyStore } from '@/lib/kube/store';
import type { MigrationKind } from '@/lib/migration/journal';
import { TENANT_RESOURCES } from '@/lib/migration/layout';
import { isOperator, memoryLimitOf } from '@/lib/migration/operator';
import type { Survey } from '@/lib/migration/survey';
import type { Naming } from '@/lib/names/api';
import { describeMissing, permission, type Permission } from '@/lib/rbac/permissions';
import { clusterScoped } from '@/lib/schemas/crd';
import { NAMING_PROFILES } from '@/lib/schemas/enums';
import { CLASSES, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { recordsOf, STATE_NAMESPACE } from '@/lib/state';
import { TENANTS_FORMAT } from '@/lib/tenants/record';
import { listSome } from '@/lib/text';
import { configuredPrefix } from '../cluster/fleet-watch';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { reviewAccess } from '../kube/reviews';
import { listAll, listIn, readCrds, readNamespaces, type Homes } from './reads';
import { scanDependents } from './scan';

const SECRETS_AT_ONCE = 50;

interface Shortcuts {
  /** For a move. Roles, bindings and dependents are read only here and at the cluster scope. */
  homes?: Homes;
  /** Supplies the objects and routes outside `homes`, which a move can only collide with. */
  cached?: Fleet;
  /** From a caller that has just weighed the Secrets, which spares reading them all again. */
  secretBytes?: number;
}

/** Reads all that a plan needs, with the admin's rights. It writes nothing. */
export async function takeSurvey(
  client: KubeClient,
  kind: MigrationKind,
  naming: Partial<Naming>,
  { secretBytes, cached, ...given }: Shortcuts = {},
): Promise<Survey> {
  const crds = await readCrds(client);
  const homes = clusterScoped(crds).length === 0 ? given.homes : undefined;
  const readWhole = async <T extends KubeObject>(
    resource: kinds.Resource<T>,
    store?: ReadonlyStore<T>,
  ): Promise<T[]> => {
    if (!homes || !store) return listAll(client, resource);
    const others = [...store.values()].filter(({ metadata }) => !homes.includes(metadata.namespace ?? ''));
    return [...(await listIn(client, resource, homes)), ...others];
  };

  // A claim is written before its control plane, so in this order no control plane is seen without its claim.
  const objects = await Promise.all([
    readWhole(ENDPOINTS, cached?.endpoints),
    readWhole(CONTROL_PLANES, cached?.controlPlanes),
    readWhole(REGISTRATIONS, cached?.registrations),
  ]);
  const [{ found, unsearched }, routes, surroundings, operators, denials] = await Promise.all([
    scanDependents(client, homes),
    readWhole(HTTP_ROUTES, cached?.routes),
    readSurroundings(client, homes),
    readOperators(client),
    denialsFor(client, kind),
  ]);
  const mustWeigh = kind === 'scope' && denials.length === 0 && operators.some(memoryLimitOf);
  return {
    naming: { profile: naming.profile ?? NAMING_PROFILES[0], prefix: naming.prefix ?? (await readPrefix(client)) },
    crds,
    objects: objects.flat(),
    routes,
    dependents: found,
    unsearched,
    ...surroundings,
    denials,
    operators,
    // Zero means that no check needed the weight then, and one may now.
    secretBytes: mustWeigh ? secretBytes || (await weighSecrets(client)) : 0,
    operatorLeases: await readOperatorLeases(client),
    takenAt: Date.now(),
  };
}

type Surroundings = Pick<
  Survey,
  | 'classes'
  | 'namespaces'
  | 'quotas'
  | 'tenants'
  | 'claims'
  | 'destroyed'
  | 'gateways'
  | 'gatewayClasses'
  | 'routeCrds'
  | 'grants'
  | 'roles'
  | 'bindings'
>;

async function readSurroundings(client: KubeClient, homes: Homes): Promise<Surroundings> {
  const crdOfRoutes = { fieldSelector: `metadata.name=${ROUTE_CRD.name}` };
  return {
    classes: await listAll(client, CLASSES),
    namespaces: await readNamespaces(client),
    quotas: await listAll(client, QUOTAS),
    tenants: await listAll(client, kinds.CONFIG_MAPS, recordsOf(TENANTS_FORMAT)),
    claims: await listAll(client, kinds.CONFIG_MAPS, recordsOf(CLAIM_FORMAT)),
    destroyed: await listAll(client, kinds.CONFIG_MAPS, recordsOf(DESTROYED_FORMAT)),
    gateways: await listAll(client, GATEWAYS),
    // Without these two a route moves with the timeouts that it has.
    gatewayClasses: (await listAll(client, GATEWAY_CLASSES).catch(ignoring(403))) ?? [],
    routeCrds: (await listAll(client, kinds.CRDS, crdOfRoutes).catch(ignoring(403))) ?? [],
    grants: await listAll(client, GRANTS),
    roles: [...(await listAll(client, kinds.CLUSTER_ROLES)), ...(await listIn(client, kinds.ROLES, homes))],
    bindings: [
      ...(await listAll(client, kinds.CLUSTER_ROLE_BINDINGS)),
      ...(await listIn(client, kinds.ROLE_BINDINGS, homes)),
    ],
  };
}

/** The bytes in every Secret's values and annotations. No Secret is kept, and a page is small, as each may hold 1 MiB. */
async function weighSecrets(client: KubeClient): Promise<number> {
  let bytes = 0;
  const each = ({ metadata: { name, annotations = {} }, data = {} }: Secret): Secret => {
    for (const value of Object.values(data)) bytes += Buffer.byteLength(value, 'base64');
    // kubectl apply keeps a second copy of the values in one.
    for (const value of Object.values(annotations)) bytes += value.length;
    return { metadata: { name } };
  };
  await client.list(kinds.SECRETS, {}, { each, pageSize: SECRETS_AT_ONCE });
  return bytes;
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
  ...may(HTTP_ROUTES, ['create', 'patch', 'delete']),
  ...may(GRANTS, ['create']),
  ...may(kinds.NAMESPACES, ['create']),
  ...may(kinds.SECRETS, ['list', 'create', 'patch']),
  ...may(kinds.CONFIG_MAPS, ['create', 'update', 'delete'], STATE_NAMESPACE),
  ...may(kinds.LEASES, ['list', 'create', 'update'], STATE_NAMESPACE),
];

const NEEDED_TO_SWAP = [
  ...may(kinds.CRDS, ['create', 'delete']),
  ...may(VALIDATING_WEBHOOKS, ['create', 'patch', 'delete']),
  ...may(kinds.DEPLOYMENTS, ['update']),
];

/** Asked first, because a right that is found lacking halfway would leave the CRDs deleted. */
async function denialsFor(client: KubeClient, kind: MigrationKind): Promise<string[]> {
  const needed = kind === 'scope' ? [...NEEDED_TO_MOVE, ...NEEDED_TO_SWAP] : NEEDED_TO_MOVE;
  const allowed = await Promise.all(needed.map((wanted) => reviewAccess(client, wanted)));
  return needed.filter((_, index) => !allowed[index]).map(describeMissing);
}

export async function requireRights(client: KubeClient, kind: MigrationKind): Promise<void> {
  const denials = await denialsFor(client, kind);
  if (denials.length > 0) throw new AppError('Forbidden', listSome(denials, 1));
}
