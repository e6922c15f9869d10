import { backlogCheck } from '@/lib/activity/backlog';
import { readClaim } from '@/lib/claims/claim';
import { messageOf } from '@/lib/errors';
import { schedulesOf } from '@/lib/fleet/schedules';
import { PIPELINE_RULES, SERVICE_RULES, type NeededRule } from '@/lib/install/roles';
import { KPLANE_NAMESPACE, SERVER_DEPLOYMENT } from '@/lib/kplane';
import { CRDS, LEASES, qualifiedName } from '@/lib/kube/resources';
import { operatorCauses } from '@/lib/routing/causes';
import { ownCrds } from '@/lib/install/crds';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { crdState } from '@/lib/schemas/crd';
import { keyCheck } from '@/lib/snapshots/key';
import { unerasedCheck } from '@/lib/snapshots/unerased';
import { PIPELINES_NAMESPACE } from '@/lib/state';
import type { Check } from '@/lib/status/api';
import {
  checksOf,
  connectionCheck,
  recordsCheck,
  sharedKubeconfigCheck,
  type Observed,
  type OwnCrdStates,
} from '@/lib/status/checks';
import { pipelinesCheck } from '@/lib/status/pipelines';
import { destroyCheck, impersonationCheck, sharedServerCheck } from '@/lib/status/shared-server';
import { noStoreChecks, storeCheck } from '@/lib/status/store';
import { UsageLog } from '../access/usage-log';
import type { PendingActivity } from '../activity/pending';
import { probeWebhook } from '../admission/probe';
import { WebhookRegistration } from '../admission/registration';
import type { Actor } from '../cluster/actor';
import type { Manager } from '../cluster/manager';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { reviewIdentity } from '../kube/reviews';
import { Relinker } from '../tenants/relink';
import { mapAtOnce } from '../process/timing';
import { SharedServerMonitor } from '../shared-server/monitor';
import type { Provider } from '../sign-in/provider';
import { SnapshotKey } from '../snapshots/storage/keys';
import { UnerasedFiles } from '../snapshots/storage/unerased';
import type { StoreProbe } from '../snapshots/probe';
import { Tenants } from '../tenants/tenants';

/** Each takes a review for every one of its verbs. */
const TARGETS_AT_ONCE = 4;

interface Sources {
  /** Planedeck's own identity. Its access reviews are remembered until RBAC changes, for a minute at most. */
  itself: Actor;
  webhook: WebhookRegistration;
  monitor: SharedServerMonitor;
  tenants: Tenants;
  relinker: Relinker;
  usage: UsageLog;
  probe?: StoreProbe;
  pendingActivity?: PendingActivity;
}

/** What the status page and `doctor` show. It writes nothing to the cluster. `prober` is whose rights try the webhook. */
export type RunChecks = (prober: KubeClient, provider?: Provider) => Promise<Check[]>;

export async function runChecks(
  manager: Manager,
  sources: Sources,
  prober: KubeClient,
  provider?: Provider,
): Promise<Check[]> {
  const { network } = manager;
  const { webhook } = sources;
  const connection = await observeConnection(manager);
  if (connection.fault) return [connectionCheck(connection)];

  const kinds = [CONTROL_PLANES, ENDPOINTS, REGISTRATIONS];
  const [scopes, permissions, probe, reachable, report, store, crds, ofKey] = await Promise.all([
    Promise.all(kinds.map(async (kind) => [kind.kind, await manager.service.scopeOf(kind)] as const)),
    observePermissions(manager, sources.itself),
    webhook.state !== 'off' && manager.scope === 'Namespaced' && !manager.migrations.isFreezing
      ? probeWebhook(prober)
      : undefined,
    provider?.discover().then(Boolean, () => false),
    sources.monitor.ask(),
    sources.probe?.report(),
    observeOwnCrds(manager.service),
    keyAndErasureChecks(manager),
  ]);
  const leaseIsRead = network.availabilityOf(LEASES) === 'available';
  const checks = checksOf({
    connection,
    scopes: Object.fromEntries(scopes),
    isMigrating: manager.migrations.isFreezing,
    ownCrds: crds,
    operator: leaseIsRead ? (operatorCauses(network, Date.now())[0] ?? 'running') : 'unknown',
    naming: observeNaming(manager),
    permissions,
    webhook: { state: webhook.state, probe },
    provider: provider && { issuer: provider.config.issuer, reachable: reachable ?? false },
  });
  const { etcd } = manager.settings;
  const server = network.serverDeployments.get({ namespace: KPLANE_NAMESPACE, name: SERVER_DEPLOYMENT });
  const records = recordsCheck(sources.relinker.unlinked(), unreadableRecords(manager, sources));
  const copies = sharedKubeconfigCheck(sources.usage.all(), Date.now());
  return [
    ...checks,
    ...(await pipelinesChecks(manager, sources.itself, permissions.user)),
    sharedServerCheck(report),
    impersonationCheck(network.impersonation),
    copies,
    ...(store ? [storeCheck(store)] : noStoreChecks(scheduledWithoutStore(manager))),
    ...ofKey,
    ...backlogCheck(sources.pendingActivity?.stuck() ?? []),
    ...(etcd ? [destroyCheck(etcd, server)] : []),
    records,
  ];
}

async function pipelinesChecks({ config, fleet }: Manager, itself: Actor, user: string): Promise<Check[]> {
  if (!config.pipelineIssuer?.length) return [];
  const missing = await missingPermissions(itself, PIPELINE_RULES);
  return [pipelinesCheck(fleet.namespaces.get({ name: PIPELINES_NAMESPACE }), { user, missing })];
}

async function keyAndErasureChecks(manager: Manager): Promise<Check[]> {
  if (!manager.config.snapshotStore) return [];
  const [key, unerased] = await Promise.all([
    new SnapshotKey(manager).state(),
    new UnerasedFiles(manager.service).keys(),
  ]);
  return [keyCheck(key), ...unerasedCheck(unerased)];
}

/** `doctor` may only not have been told of the store. */
function scheduledWithoutStore({ fleet }: Manager): number {
  if (fleet.snapshotStoreState() !== 'off') return 0;
  return [...fleet.controlPlanes.values()].filter((each) => schedulesOf(each, fleet).length > 0).length;
}

function unreadableRecords(manager: Manager, sources: Sources): string[] {
  const claims = [...manager.fleet.claimRecords.values()].filter((record) => !readClaim(record).holder);
  const configMaps = [
    ...sources.tenants.watch.forest.stored.unreadable,
    ...claims.map(({ metadata }) => metadata.name),
    ...manager.migrations.unreadable,
  ];
  return [...new Set([...configMaps.map((name) => `ConfigMap ${name}`), ...manager.watches.unreadableRecords])];
}

function observeConnection({ clients: { name, server, service }, watches }: Manager): Promise<Observed['connection']> {
  const known = { name, server, stale: watches.isStale };
  return service.request<{ gitVersion: string }>({ method: 'GET', path: '/version' }).then(
    ({ gitVersion }) => ({ ...known, version: gitVersion }),
    (error: unknown) => ({ ...known, fault: `${messageOf(error)}.` }),
  );
}

function observeNaming({ fleet, config }: Manager): Observed['naming'] {
  const { agreeing, contradicting } = fleet.namingAgreement();
  return {
    ...fleet.naming,
    source: config.naming ? 'flag' : agreeing > 0 ? 'fleet' : 'default',
    contradicted: contradicting,
  };
}

async function observePermissions({ service, watches }: Manager, itself: Actor): Promise<Observed['permissions']> {
  const [missing, { username }] = await Promise.all([
    missingPermissions(itself, SERVICE_RULES),
    reviewIdentity(service),
  ]);
  return { user: username, missing, vital: !watches.guardsAreCurrent };
}

/** Asks the API server about every verb of the rules, so rights from any other role count as well. */
async function missingPermissions(itself: Actor, rules: NeededRule[]): Promise<string[]> {
  const targets = rules.flatMap((rule) =>
    rule.resources.flatMap((path) => (rule.resourceNames ?? [undefined]).map((name) => ({ rule, path, name }))),
  );
  const missing = await mapAtOnce(TARGETS_AT_ONCE, targets, async ({ rule, path, name }) => {
    const { verbs, namespace, cost } = rule;
    const [group = ''] = rule.apiGroups;
    const [resource = '', subresource] = path.split('/');
    const allowed = await Promise.all(
      verbs.map((verb) => itself.can({ verb, group, resource, subresource, name, namespace })),
    );
    const lacking = verbs.filter((_, index) => !allowed[index]).join(', ');
    const subject = [qualifiedName({ group, plural: path }), name && `"${name}"`, namespace && `in ${namespace}`];
    return lacking
      ? [`${lacking} on ${subject.filter(Boolean).join(' ')}${cost ? `, without which ${cost}` : ''}`]
      : [];
  });
  return missing.flat();
}

let wantedCrds: ReturnType<typeof ownCrds> | undefined;

async function observeOwnCrds(client: KubeClient): Promise<OwnCrdStates> {
  const states = (wantedCrds ??= ownCrds()).map(async (wanted) => {
    const state = await client
      .get(CRDS, wanted.metadata)
      .then((installed) => crdState(installed, wanted), ignoring(403));
    return [wanted.metadata.name, state ?? 'unreadable'] as const;
  });
  return Object.fromEntries(await Promise.all(states));
}
