import { VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import { CLAIM_FORMAT } from '@/lib/claims/claim';
import { DESTROYED_FORMAT } from '@/lib/claims/destroyed';
import { AppError } from '@/lib/errors';
import { GATEWAY_CLASSES, GATEWAYS, GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { ROUTE_CRD } from '@/lib/gateway/timeouts';
import { DEFAULT_PREFIX, KPLANE_NAMESPACE, OPERATOR_CONFIG, OPERATOR_LEASE } from '@/lib/kplane';
import type { Deployment, Lease, Secret } from '@/lib/kube/core';
import type { KubeObject } from '@/lib/kube/object';
import { QUOTAS } from '@/lib/kube/quota';
import * as kinds from '@/lib/kube/resources';
import type { MigrationKind } from '@/lib/migration/journal';
import { isTenantOwner, TENANT_RESOURCES } from '@/lib/migration/layout';
import { isOperator, memoryLimitOf } from '@/lib/migration/operator';
import type { Dependent, Survey } from '@/lib/migration/survey';
import type { Naming } from '@/lib/names/api';
import { describeMissing, permission, type Permission } from '@/lib/rbac/permissions';
import { NAMING_PROFILES } from '@/lib/schemas/enums';
import { CLASSES } from '@/lib/schemas/kinds';
import { recordsOf, STATE_NAMESPACE } from '@/lib/state';
import { TENANTS_FORMAT } from '@/lib/tenants/record';
import { listSome } from '@/lib/text';
import { configuredPrefix } from '../cluster/fleet-watch';
import type { KubeClient } from '../kube/client';
import { ignoring, isKubeError } from '../kube/errors';
import { reviewAccess } from '../kube/reviews';
import { mapAtOnce } from '../process/timing';
import { FREEZE_NAME } from './freeze';
import { listAll, readCrds, readNamespaces, readTenantObjects, requireReady } from './reads';

const SECRETS_AT_ONCE = 50;

/**
 * Reads all that a plan needs, with the admin's rights and never from a cache. It writes nothing. A caller that has
 * just weighed the Secrets gives `secretBytes`, which spares reading them all again.
 */
export async function takeSurvey(
  client: KubeClient,
  kind: MigrationKind,
  naming: Partial<Naming>,
  secretBytes?: number,
): Promise<Survey> {
  // A claim is written before its control plane, so in this order no control plane is seen without its claim.
  const objects = await readTenantObjects(client);
  const [{ found, unsearched }, surroundings, operators, denials] = await Promise.all([
    scanDependents(client),
    readSurroundings(client),
    readOperators(client),
    denialsFor(client, kind),
  ]);
  const mustWeigh = kind === 'scope' && denials.length === 0 && operators.some(memoryLimitOf);
  return {
    naming: { profile: naming.profile ?? NAMING_PROFILES[0], prefix: naming.prefix ?? (await readPrefix(client)) },
    objects,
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
  | 'crds'
  | 'classes'
  | 'namespaces'
  | 'quotas'
  | 'tenants'
  | 'claims'
  | 'destroyed'
  | 'gateways'
  | 'gatewayClasses'
  | 'routeCrds'
  | 'routes'
  | 'grants'
  | 'roles'
  | 'bindings'
>;

async function readSurroundings(client: KubeClient): Promise<Surroundings> {
  const crdOfRoutes = { fieldSelector: `metadata.name=${ROUTE_CRD.name}` };
  return {
    crds: await readCrds(client),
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
    routes: await listAll(client, HTTP_ROUTES),
    grants: await listAll(client, GRANTS),
    roles: [...(await listAll(client, kinds.CLUSTER_ROLES)), ...(await listAll(client, kinds.ROLES))],
    bindings: [
      ...(await listAll(client, kinds.CLUSTER_ROLE_BINDINGS)),
      ...(await listAll(client, kinds.ROLE_BINDINGS)),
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

const LISTS_AT_ONCE = 8;
/** The garbage collector ignores these, and no other group's `events`. */
const NEVER_COLLECTED = ['events', 'events.events.k8s.io'];

interface Scan {
  found: Dependent[];
  /** The API groups and resources that would not answer. */
  unsearched: string[];
}

/** Looks at the metadata of every object that the garbage collector could delete, and keeps those that match. */
export async function scan(client: KubeClient, matches: (candidate: Dependent) => boolean): Promise<Scan> {
  const result: Scan = { found: [], unsearched: [] };
  const skipping = (subject: string) => (error: unknown) => {
    if (!isKubeError(error) || [0, 401, 429].includes(error.status)) throw error;
    if (error.status !== 404) result.unsearched.push(subject);
    return [];
  };

  // An API server that is starting leaves CRDs out of discovery without a word.
  await requireReady(client);
  const served = await mapAtOnce(LISTS_AT_ONCE, await groupVersions(client), (version) =>
    collectable(client, version).catch(skipping(version)),
  );
  // Versions come preferred first, and a later entry overwrites an earlier one.
  const preferredLast = served.flat().reverse();
  const resources = new Map(preferredLast.map((resource) => [kinds.qualifiedName(resource), resource]));
  await mapAtOnce(LISTS_AT_ONCE, [...resources], ([name, resource]) => {
    const each = ({ metadata }: KubeObject): KubeObject => {
      const candidate = { resource, metadata: { ...metadata, managedFields: undefined } };
      if (matches(candidate)) result.found.push(candidate);
      return { metadata: { name: metadata.name } };
    };
    return client.list(resource, { metadataOnly: true }, { each }).catch(skipping(name));
  });
  await requireReady(client);
  return result;
}

export function scanDependents(client: KubeClient): Promise<Scan> {
  return scan(client, ({ metadata }) => metadata.ownerReferences?.some(isTenantOwner) ?? false);
}

/**
 * A text that changes with any admission webhook or policy other than the freeze, of whichever kinds the cluster
 * serves. It is undefined if one of those kinds cannot be read.
 */
export async function readAdmissionVersion(client: KubeClient): Promise<string | undefined> {
  const versions = (await groupVersions(client)).filter((each) => each.startsWith(`${VALIDATING_WEBHOOKS.group}/`));
  const read = async (): Promise<string> => {
    const resources = (await Promise.all(versions.map((version) => collectable(client, version)))).flat();
    const rules = await Promise.all(resources.map((resource) => client.list(resource, { metadataOnly: true })));
    return rules
      .flatMap(({ items }) => items)
      .flatMap(({ metadata: { name, uid, resourceVersion } }) =>
        name === FREEZE_NAME ? [] : `${uid} ${resourceVersion}`,
      )
      .sort()
      .join();
  };
  return read().catch(ignoring(403, 404));
}

/** Not from the client's mapper, which leaves out an entry that it cannot read. A type missed here loses its objects. */
async function groupVersions(client: KubeClient): Promise<string[]> {
  const { groups } = await client.request<{ groups: { versions: { groupVersion: string }[] }[] }>({
    method: 'GET',
    path: '/apis',
  });
  return ['v1', ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion))];
}

async function collectable(client: KubeClient, groupVersion: string): Promise<kinds.Resource[]> {
  const { resources = [] } = await client.request<{ resources?: { name: string; kind: string; verbs: string[] }[] }>({
    method: 'GET',
    path: groupVersion === 'v1' ? '/api/v1' : `/apis/${groupVersion}`,
  });
  return resources
    .filter(({ verbs }) => verbs.includes('list') && verbs.includes('delete'))
    .map(({ name, kind }) => kinds.resource(groupVersion, kind, name))
    .filter((resource) => !NEVER_COLLECTED.includes(kinds.qualifiedName(resource)));
}
