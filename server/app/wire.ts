import type { ActivitySource } from '@/lib/activity/record';
import { FleetTable } from '@/lib/fleet/table';
import type { Network } from '@/lib/routing/network';
import { AccessHistory } from '../access-history/history';
import { ProxyCertificate } from '../access/certificate';
import { Entitlements } from '../access/entitlements';
import { Grants } from '../access/grants';
import { UsageLog } from '../access/usage-log';
import { ActivityHistory } from '../activity/history';
import { PendingActivity } from '../activity/pending';
import { RecentActivity } from '../activity/recent';
import { Addons } from '../addons/addons';
import { Installer } from '../addons/installer';
import { Rollouts } from '../addons/rollouts';
import { AdmittedWrites } from '../admission/admitted';
import { unguardedMembers, WebhookRegistration } from '../admission/registration';
import { Auditor } from '../findings/auditor';
import { Exposures } from '../findings/exposures';
import { BulkChanges } from '../fleet/bulk/changes';
import { ClaimKeeper } from '../claims/keeper';
import { ActivityRecords, type ActivityWriter } from '../cluster/activity-log';
import { Actors } from '../cluster/actor';
import { Cluster, type Context, type Services } from '../cluster/cluster';
import { JobSupervisor } from '../cluster/jobs/supervisor';
import type { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import { RbacWatch } from '../cluster/rbac-watch';
import { Controllers } from '../controllers/controllers';
import { reconcileControllers } from '../controllers/reconciler';
import { Expirer } from '../control-planes/expirer';
import { expiryPolicy } from '../control-planes/expiry-policy';
import { IdleCounts } from '../control-planes/idle-counts';
import { IdleExpirer } from '../control-planes/idle-expirer';
import { Freezes } from '../freeze/freezes';
import { freezePolicy } from '../freeze/policy';
import { DeletionLog } from '../control-planes/deleted';
import { ManagedEndpoints } from '../routing/endpoints';
import { finishPurges, Purges } from '../findings/purges';
import { limitPolicies } from '../limits/limits';
import { Meter } from '../meter/meter';
import { MigrationFollower } from '../migration/status';
import { Operator } from '../operator/operator';
import { Pipelines } from '../pipelines/pipelines';
import { Gate } from '../access/proxy/gate';
import { KubernetesProxy } from '../access/proxy/proxy';
import { reconcileOrganisations } from '../tenants/organisations/sync';
import { Rebuilder } from '../recovery/rebuilder';
import { StateSaver } from '../recovery/saver';
import { Relinker } from '../tenants/relink';
import { ResolutionJournals } from '../findings/shared-paths/commands';
import { SharedServerMonitor } from '../shared-server/monitor';
import { SharedServer } from '../shared-server/shared-server';
import { Upstreams } from '../shared-server/upstreams';
import { SnapshotDescriber } from '../snapshots/describer';
import { SnapshotKeeper } from '../snapshots/keeper';
import { StoreProbe } from '../snapshots/probe';
import { SnapshotRunner } from '../snapshots/runner';
import { SnapshotScheduler } from '../snapshots/scheduler';
import { Snapshots } from '../snapshots/snapshots';
import { supplyStandings } from '../snapshots/standings';
import { StoredSnapshots } from '../snapshots/stored';
import { runChecks, type RunChecks } from '../installation/checks';
import { Tenants } from '../tenants/tenants';
import { UsageHistory } from '../usage/history';

/*
 * Every part of a management cluster is built here, from the parts that it needs. Each registers its watches and loops
 * with the manager as it is constructed. `audit` and `doctor` stop at an earlier stage, so that they watch less.
 */

interface AuditParts {
  notices: NoticeHub;
  rbac: RbacWatch;
  operator: Operator;
  webhook: WebhookRegistration;
  auditor: Auditor;
  sharedServer: SharedServer;
  monitor: SharedServerMonitor;
}

interface StatusParts extends AuditParts {
  actors: Actors;
  tenants: Tenants;
  relinker: Relinker;
  activity: RecentActivity;
  pendingActivity?: PendingActivity;
  usage: UsageLog;
  runChecks: RunChecks;
}

declare module '../cluster/cluster' {
  interface Services extends Omit<StatusParts, 'actors' | 'rbac' | 'monitor'> {
    accessHistory: AccessHistory;
    activityHistory: ActivityHistory;
    addons: Addons;
    bulkChanges: BulkChanges;
    certificate: ProxyCertificate;
    claims: ClaimKeeper;
    controllers: Controllers;
    deletions: DeletionLog;
    endpoints: ManagedEndpoints;
    entitlements: Entitlements;
    exposures: Exposures;
    freezes: Freezes;
    grants: Grants;
    jobs: JobSupervisor;
    meter: Meter;
    migrations: MigrationFollower;
    network: Network;
    pipelines: Pipelines;
    purges: Purges;
    rebuilder: Rebuilder;
    stateSaver: StateSaver;
    resolutions: ResolutionJournals;
    snapshotRunner: SnapshotRunner;
    snapshots: Snapshots;
    storedSnapshots: StoredSnapshots;
    table: FleetTable;
    upstreams: Upstreams;
    usageHistory: UsageHistory;
  }
}

export interface WiredCluster {
  manager: Manager;
  cluster: Cluster;
  services: Services;
  actors: Actors;
  proxy: KubernetesProxy;
  admitted: AdmittedWrites;
}

export function wireAudit(manager: Manager): AuditParts {
  const notices = new NoticeHub(manager);
  const rbac = new RbacWatch(manager);
  const operator = new Operator(manager);
  const webhook = new WebhookRegistration(manager, notices);
  const auditor = new Auditor(manager, notices, operator, unguardedMembers(manager, rbac, webhook));
  const sharedServer = new SharedServer(manager);
  const monitor = new SharedServerMonitor(manager, sharedServer);
  return { notices, rbac, operator, webhook, auditor, sharedServer, monitor };
}

export function wireStatus(manager: Manager, mayWriteStore = manager.service.canWrite): StatusParts {
  const { snapshotStore } = manager.config;
  const probe = snapshotStore === undefined ? undefined : new StoreProbe(snapshotStore, mayWriteStore);
  const parts = wireAudit(manager);
  const pendingActivity = snapshotStore === undefined ? undefined : new PendingActivity(manager);
  const writerOf = (source: ActivitySource): ActivityWriter =>
    pendingActivity?.writer(source) ?? new ActivityRecords(manager.service, source);
  const actors = new Actors(manager, parts.rbac, writerOf('planedeck'));
  const tenants = new Tenants(manager, parts.rbac, parts.notices, actors);
  const relinker = new Relinker(manager, tenants, parts.notices);
  const sources = {
    ...parts,
    tenants,
    relinker,
    activity: new RecentActivity(manager),
    pendingActivity,
    usage: new UsageLog(manager, writerOf('kubectl')),
  };
  return {
    ...sources,
    actors,
    runChecks: (prober, provider) =>
      runChecks(manager, { ...sources, probe, itself: actors.system('status') }, prober, provider),
  };
}

export function wireCluster(manager: Manager): WiredCluster {
  const { actors, rbac, ...parts } = wireStatus(manager);
  const { notices, operator, auditor, sharedServer, tenants, activity, usage } = parts;
  const claims = new ClaimKeeper(manager);
  const pipelines = new Pipelines(manager, actors, tenants, notices);
  const grants = new Grants(manager, actors, notices, pipelines);
  const upstreams = new Upstreams(manager, operator, { claims, sharedServer });
  const jobs = new JobSupervisor(manager);
  const snapshots = new Snapshots(manager, notices);
  supplyStandings(manager, snapshots, () => auditor.audit.invalidate());
  const activityHistory = new ActivityHistory(manager, snapshots, activity, parts.pendingActivity);
  const addons = new Addons(manager, notices, usage);
  const controllers = new Controllers(manager, notices, snapshots);
  const meter = new Meter(manager, notices, { claims, sharedServer });
  const itself = actors.system('checking its own rights');
  const services: Services = {
    ...parts,
    activityHistory,
    claims,
    grants,
    jobs,
    snapshots,
    upstreams,
    addons,
    accessHistory: new AccessHistory(manager, rbac, grants, usage),
    bulkChanges: new BulkChanges(manager, jobs),
    certificate: new ProxyCertificate(manager),
    controllers,
    deletions: new DeletionLog(manager, notices),
    endpoints: new ManagedEndpoints(manager),
    entitlements: new Entitlements(manager, rbac),
    exposures: new Exposures(manager, auditor),
    freezes: new Freezes(manager),
    meter,
    migrations: new MigrationFollower(manager),
    network: manager.network,
    pipelines,
    purges: new Purges(actors.system('purges')),
    stateSaver: new StateSaver(manager, { addons, controllers, pipelines, snapshots, tenants }),
    rebuilder: new Rebuilder(manager),
    resolutions: new ResolutionJournals(manager),
    snapshotRunner: new SnapshotRunner(manager, actors.system('snapshots'), { claims, sharedServer, snapshots, jobs }),
    storedSnapshots: new StoredSnapshots(manager, snapshots),
    table: new FleetTable(manager.fleet, (row) => usage.lastUseOf(row)),
    usageHistory: new UsageHistory(manager, meter),
    serviceCan: (wanted) => itself.can(wanted),
  };
  const cluster = new Cluster(manager, services);

  // These loops run commands, as the system.
  const system = (loop: string): Context => ({ cluster, actor: actors.system(loop) });
  new Expirer(manager, system('expiry'), manager.network);
  const idle = new IdleCounts(manager, notices);
  manager.lead((term) => new IdleExpirer(manager, system('expiry'), { idle, services }, term));
  new SnapshotDescriber(manager, snapshots);
  reconcileOrganisations(manager, system('its Organisation'), tenants);
  new SnapshotKeeper(manager, services.snapshots);
  manager.lead((term) => new SnapshotScheduler(manager, services, term));
  reconcileControllers(manager, services);
  finishPurges(manager, system('purges'));
  manager.lead((term) => new Rollouts(manager, actors.system('add-ons'), services.addons, term));
  manager.lead((term) => new Installer(manager, actors.system('add-ons'), services, term));

  const gate = new Gate(manager, grants, services.controllers);
  const limits = limitPolicies(manager, meter);
  const policies = [freezePolicy(manager.fleet), expiryPolicy(manager.fleet, idle), limits.rate, limits.size];
  const proxy = new KubernetesProxy(manager, gate, grants, upstreams, usage, policies);
  proxy.finished.add((admitted, status) => limits.size.noteRequest(admitted, status));
  proxy.finished.add((admitted, status) => meter.noteRequest(admitted, status));
  proxy.finished.add(({ controlPlane, grant }, status) => {
    if (!grant.isControllers) services.usageHistory.count(controlPlane, status);
  });
  return { manager, cluster, services, actors, proxy, admitted: new AdmittedWrites(manager, actors, activityHistory) };
}
