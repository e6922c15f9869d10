import { CLAIM_FORMAT } from '@/lib/claims/claim';
import { DESTROYED_FORMAT } from '@/lib/claims/destroyed';
import { GATEWAY_CLASSES, GATEWAYS, GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { ROUTE_CRD } from '@/lib/gateway/timeouts';
import { DEFAULT_PREFIX, KPLANE_NAMESPACE, OPERATOR_CONFIG, OPERATOR_LEASE } from '@/lib/kplane';
import type { Deployment, Lease, Secret } from '@/lib/kube/core';
import { QUOTAS } from '@/lib/kube/quota';
import * as kinds from '@/lib/kube/resources';
import { isOperator, memoryLimitOf } from '@/lib/migration/operator';
import type { MigrationKind } from '@/lib/migration/steps';
import type { Survey } from '@/lib/migration/survey';
import type { Naming } from '@/lib/names/api';
import { NAMING_PROFILES } from '@/lib/schemas/enums';
import { CLASSES } from '@/lib/schemas/kinds';
import { recordsOf } from '@/lib/state';
import { configuredPrefix } from '../cluster/install-settings';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { listAll, readCrds, readNamespaces, readTenantObjects } from './reads';
import { denialsFor } from './rights';
import { scanDependents } from './scan';

const SECRETS_AT_ONCE = 50;

/** Reads all that a plan needs, with the admin's rights and never from a cache. It writes nothing. */
export async function takeSurvey(client: KubeClient, kind: MigrationKind, naming: Partial<Naming>): Promise<Survey> {
  const objects = await readTenantObjects(client);
  const { found, unsearched } = await scanDependents(client);
  const operators = await readOperators(client);
  const denials = await denialsFor(client, kind);
  const mustWeigh = kind === 'scope' && denials.length === 0 && operators.some(memoryLimitOf);
  const crdOfRoutes = { fieldSelector: `metadata.name=${ROUTE_CRD.name}` };
  return {
    naming: { profile: naming.profile ?? NAMING_PROFILES[0], prefix: naming.prefix ?? (await readPrefix(client)) },
    crds: await readCrds(client),
    objects,
    dependents: found,
    unsearched,
    classes: await listAll(client, CLASSES),
    namespaces: await readNamespaces(client),
    quotas: await listAll(client, QUOTAS),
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
    denials,
    operators,
    secretBytes: mustWeigh ? await weighSecrets(client) : 0,
    operatorLeases: await readOperatorLeases(client),
    takenAt: Date.now(),
  };
}

/** The bytes in every Secret's values and annotations. No Secret is kept, and a page is small, as each may hold 1 MiB. */
export async function weighSecrets(client: KubeClient, namespace?: string): Promise<number> {
  let bytes = 0;
  const each = ({ metadata: { name, annotations = {} }, data = {} }: Secret): Secret => {
    for (const value of Object.values(data)) bytes += Buffer.byteLength(value, 'base64');
    // kubectl apply keeps a second copy of the values in one.
    for (const value of Object.values(annotations)) bytes += value.length;
    return { metadata: { name } };
  };
  await client.list(kinds.SECRETS, { namespace }, { each, pageSize: SECRETS_AT_ONCE });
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
