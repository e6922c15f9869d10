import { LRUCache } from 'lru-cache';
import type { InsideCredential } from '@/lib/access/api';
import { credentialChange, describeAudited, type Audited } from '@/lib/access/audit';
import { holderOf, type Grant } from '@/lib/access/grant';
import { UNKNOWN_MAKER } from '@/lib/access/levels';
import { isSecrets } from '@/lib/access/request';
import {
  TRACES_CAP,
  UNUSED,
  USAGE_FORMAT,
  USE_PRECISION_MS,
  withCredential,
  withDownload,
  type PathUsage,
  type ReportedUsage,
} from '@/lib/access/usage';
import { holdsPath } from '@/lib/claims/claim';
import type { FleetRow, LastUse } from '@/lib/fleet/api';
import type { Ref } from '@/lib/kube/object';
import { Listeners } from '@/lib/listeners';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { ActivityWriter } from '../cluster/activity-log';
import { Batches } from '../cluster/batches';
import { Manager } from '../cluster/manager';
import { RecordStore } from '../cluster/record-store';
import { observe } from '../kube/observe';
import { log } from '../process/log';
import { atMost } from '../process/lru';
import { sleep } from '../process/timing';

const FLUSH_EVERY_MS = 3_000;

type Change = (usage: PathUsage) => PathUsage;

/** What happens inside control planes. The server's log gets each entry at once, and the cluster gets them in batches. */
export class UsageLog {
  /** Told of each request that is audited, as every write is. */
  readonly audits = new Listeners<[controlPlane: ControlPlane, audited: Audited]>();
  readonly records: RecordStore<PathUsage>;
  /** By cluster path, oldest first. */
  private readonly changes = new Batches<Change>(
    (earlier, later) => [...earlier, ...later],
    (path, changes) =>
      this.records.change(path, (stored = UNUSED) => changes.reduce((usage, next) => next(usage), stored)),
  );
  private readonly usedAt = new LRUCache<string, true>({ ...atMost(100_000), ttl: USE_PRECISION_MS });
  private flushed: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly manager: Manager,
    private readonly activity: ActivityWriter,
  ) {
    this.records = new RecordStore(manager, USAGE_FORMAT, { feature: 'Showing when control planes were last used' });
    this.records.sweep((records) => records.filter((each) => this.hasLostItsData(this.records.idOf(each))));
    // Unlike other loops this writes on every replica, since each has its own requests to tell of.
    manager.run(async (signal) => {
      for (; !signal.aborted; await sleep(FLUSH_EVERY_MS, signal)) await this.flush();
    });
  }

  /** Only for the holder of the path: anyone can name another's path in a control plane of their own. */
  of(ref: Ref, path: string): ReportedUsage {
    const record = this.records.cached(path);
    if ((!record && this.records.isCurrent) || !holdsPath(this.manager.fleet.claims, ref, path)) return UNUSED;
    return record?.content ?? { ...UNUSED, isUnknown: true };
  }

  lastUseOf(row: FleetRow): LastUse {
    const { lastUsedAt, isUnknown } = this.of(row, row.clusterPath);
    return { lastUsedAt, lastUseUnknown: isUnknown };
  }

  /** Every control plane that has a record, readable or not. */
  all(): { controlPlane: Ref; usage: ReportedUsage }[] {
    const paths = [...this.records.cache.values()].map((record) => this.records.idOf(record));
    return paths.flatMap((path) =>
      this.manager.fleet.usersOfPath(path).map(({ metadata: { namespace, name } }) => ({
        controlPlane: { namespace, name },
        usage: this.of({ namespace, name }, path),
      })),
    );
  }

  /** Calls `visit` with the cluster path of each record, now and whenever it changes. */
  observe(signal: AbortSignal, visit: (path: string) => unknown): void {
    observe(this.records.cache, signal, (record) => visit(this.records.idOf(record)));
  }

  touch(controlPlane: ControlPlane): void {
    const path = pathOf(controlPlane);
    if (this.usedAt.has(path)) return;
    this.usedAt.set(path, true);
    const lastUsedAt = new Date().toISOString();
    this.queue(path, (usage) => ({ ...usage, lastUsedAt }));
  }

  audit(controlPlane: ControlPlane, grant: Grant, audited: Audited): void {
    if (grant.isControllers) return;
    const { namespace, name } = controlPlane.metadata;
    const { verb, target, status, isDryRun } = audited;
    const [user, at] = [holderOf(grant), new Date().toISOString()];
    log.info('kubectl', {
      user,
      run: grant.run,
      token: grant.id,
      namespace,
      controlPlane: name,
      verb,
      group: target?.group,
      resource: target?.resource,
      subresource: target?.subresource,
      objectNamespace: target?.namespace,
      objectName: target?.name,
      status,
      dryRun: isDryRun || undefined,
    });

    const level = target && isSecrets(target) ? 'admin' : 'view';
    const request = `kubectl, with the token ${grant.id}`;
    const uid = namespace && this.manager.fleet.namespaces.get({ name: namespace })?.metadata.uid;
    this.activity.add(uid, {
      at,
      user,
      run: grant.run,
      action: describeAudited(audited),
      request,
      namespace,
      controlPlane: name,
      level,
    });

    this.audits.emit(controlPlane, audited);

    const credential = credentialChange(audited);
    if (credential) this.queue(pathOf(controlPlane), (usage) => withCredential(usage, { ...credential, user, at }));
  }

  /** Resolves once it is stored, or has failed and will be tried again. */
  noteDownload(
    controlPlane: ControlPlane,
    holder: { user: string; platformAdmin: boolean },
    expiry: number | undefined,
  ): Promise<void> {
    const download = { ...holder, at: new Date().toISOString(), until: expiry ? new Date(expiry).toISOString() : null };
    return this.changeNow(pathOf(controlPlane), (usage) => withDownload(usage, download));
  }

  /** A rotation has ended every shared kubeconfig that was downloaded before `at`. */
  noteRotation(controlPlane: ControlPlane, at: string): Promise<void> {
    return this.changeNow(pathOf(controlPlane), (usage) => ({
      ...usage,
      downloads: usage.downloads.filter((each) => each.at > at),
    }));
  }

  /** Lists what was found inside the control plane at a path, beside what was made there through the proxy. */
  noteFound(path: string, found: Pick<InsideCredential, 'resource' | 'namespace' | 'name'>[]): Promise<void> {
    const trace = { user: UNKNOWN_MAKER, at: new Date().toISOString(), via: '', isGone: false };
    return this.changeNow(path, (usage) =>
      found.slice(0, TRACES_CAP).reduceRight((rest, each) => withCredential(rest, { ...each, ...trace }), usage),
    );
  }

  /** An owner has reviewed what was found. */
  forgetFound(path: string): Promise<void> {
    return this.changeNow(path, (usage) => ({
      ...usage,
      credentials: usage.credentials.filter(({ user }) => user !== UNKNOWN_MAKER),
    }));
  }

  /** Before a path passes to another tenant, who must see what was made there but not by whom. It rejects on failure. */
  async forgetPeople(path: string): Promise<void> {
    await this.changes.flush(path);
    await this.records.change(path, (usage) => {
      const credentials = usage?.credentials.map((each) => ({ ...each, user: UNKNOWN_MAKER }));
      return credentials && { ...usage, downloads: [], credentials };
    });
  }

  /** Never rejects. What cannot be stored for an outage waits for the next time. */
  flush(): Promise<unknown> {
    return (this.flushed = this.flushed.then(() => Promise.all([this.activity.flush(), this.changes.flushAll()])));
  }

  private queue(path: string, change: Change): void {
    if (this.manager.service.canWrite) this.changes.add(path, change);
  }

  private changeNow(path: string, change: Change): Promise<void> {
    this.queue(path, change);
    return this.changes.flush(path);
  }

  private hasLostItsData(path: string): boolean {
    const { fleet } = this.manager;
    const claim = fleet.claims.of(path);
    return (!claim || claim.destroyed === true) && fleet.usersOfPath(path).length === 0;
  }
}
