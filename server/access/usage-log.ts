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
  usageRef,
  USE_PRECISION_MS,
  withCredential,
  withDownload,
  type PathUsage,
} from '@/lib/access/usage';
import { activityRef, appendKubectlActivity, KUBECTL_ACTIVITY_FORMAT, type ActivityEntry } from '@/lib/activity/record';
import { isHeldBy } from '@/lib/claims/claim';
import { messageOf } from '@/lib/errors';
import type { KubeObject, Ref } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { readRecord, recordsOf, type StoredRecord } from '@/lib/state';
import { Manager } from '../cluster/manager';
import { changeRecord } from '../cluster/records';
import { ignoring, isKubeError, isOutage } from '../kube/errors';
import { log } from '../process/log';
import { mapAtOnce, sleep } from '../process/timing';

const FLUSH_EVERY_MS = 3_000;
const WRITES_AT_ONCE = 8;

interface Stored extends KubeObject {
  usage?: PathUsage;
}

type Change = (usage: PathUsage) => PathUsage;

/** What happens inside control planes. The server's log gets each entry at once, and the cluster gets them in batches. */
export class UsageLog {
  private readonly records = new Store<Stored>();
  /** By namespace UID, newest first. */
  private readonly entries = new Map<string | undefined, ActivityEntry[]>();
  /** By cluster path, oldest first. */
  private readonly changes = new Map<string, Change[]>();
  private readonly usedAt = new LRUCache<string, true>({ max: 100_000, ttl: USE_PRECISION_MS });
  private flushed = Promise.resolve();

  constructor(private readonly manager: Manager) {
    manager.watches.add<Stored>(CONFIG_MAPS, this.records, {
      feature: 'Showing when control planes were last used',
      ...recordsOf(USAGE_FORMAT),
      keep: (record) => ({
        metadata: { ...record.metadata, managedFields: undefined },
        usage: readRecord(USAGE_FORMAT, record),
      }),
    });
    // Unlike other loops this writes on every replica, since each has its own requests to tell of.
    manager.run(async (signal) => {
      for (; !signal.aborted; await sleep(FLUSH_EVERY_MS, signal)) await this.flush();
    });
    manager.sweep(() => this.sweep());
  }

  /** Only for the holder of the path: anyone can name another's path in a control plane of their own. */
  of(ref: Ref, path: string): PathUsage {
    const { claims } = this.manager.fleet;
    const usage = this.records.get(usageRef(path))?.usage;
    return usage && isHeldBy(claims.of(path), claims.holderFor(ref)) ? usage : UNUSED;
  }

  /** Every control plane that has a record. */
  all(): { controlPlane: Ref; usage: PathUsage }[] {
    return [...this.records.values()].flatMap((record) =>
      this.manager.fleet.usersOfPath(pathIn(record)).map(({ metadata: { namespace, name } }) => ({
        controlPlane: { namespace, name },
        usage: this.of({ namespace, name }, pathIn(record)),
      })),
    );
  }

  touch(controlPlane: ControlPlane): void {
    const path = pathOf(controlPlane);
    if (this.usedAt.has(path)) return;
    this.usedAt.set(path, true);
    const lastUsedAt = new Date().toISOString();
    this.queue(path, (usage) => ({ ...usage, lastUsedAt }));
  }

  audit(controlPlane: ControlPlane, grant: Grant, audited: Audited): void {
    const { namespace, name } = controlPlane.metadata;
    const { verb, target, status, isDryRun } = audited;
    const [user, at] = [holderOf(grant), new Date().toISOString()];
    log.info('kubectl', {
      user,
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
    const entry = {
      at,
      user,
      action: describeAudited(audited),
      request,
      namespace,
      controlPlane: name,
      level,
    } as const;
    this.entries.set(uid, appendKubectlActivity(this.entries.get(uid) ?? [], [entry]));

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
    return this.changeNow(controlPlane, (usage) => withDownload(usage, download));
  }

  /** A rotation has ended every shared kubeconfig that was downloaded before `at`. */
  noteRotation(controlPlane: ControlPlane, at: string): Promise<void> {
    return this.changeNow(controlPlane, (usage) => ({
      ...usage,
      downloads: usage.downloads.filter((each) => each.at > at),
    }));
  }

  /** Lists what was found inside the control plane at a path, beside what was made there through the proxy. */
  noteFound(path: string, found: Pick<InsideCredential, 'resource' | 'namespace' | 'name'>[]): Promise<void> {
    const trace = { user: UNKNOWN_MAKER, at: new Date().toISOString(), via: '', isGone: false };
    this.queue(path, (usage) =>
      found.slice(0, TRACES_CAP).reduceRight((rest, each) => withCredential(rest, { ...each, ...trace }), usage),
    );
    return this.storeChanges(path);
  }

  /** An owner has reviewed what was found. */
  forgetFound(path: string): Promise<void> {
    this.queue(path, (usage) => ({
      ...usage,
      credentials: usage.credentials.filter(({ user }) => user !== UNKNOWN_MAKER),
    }));
    return this.storeChanges(path);
  }

  /** Before a path passes to another tenant, who must see what was made there but not by whom. It rejects on failure. */
  async forgetPeople(path: string): Promise<void> {
    await this.storeChanges(path);
    await changeRecord(this.manager.service, USAGE_FORMAT, usageRef(path), (usage) => {
      const credentials = usage?.credentials.map((each) => ({ ...each, user: UNKNOWN_MAKER }));
      return credentials && { ...usage, downloads: [], credentials };
    });
  }

  /** Never rejects. What cannot be stored for an outage waits for the next time. */
  flush(): Promise<void> {
    return (this.flushed = this.flushed.then(async () => {
      const writes = [
        ...[...this.entries.keys()].map((uid) => () => this.storeEntries(uid)),
        ...[...this.changes.keys()].map((path) => () => this.storeChanges(path)),
      ];
      await mapAtOnce(WRITES_AT_ONCE, writes, (write) => write());
    }));
  }

  private queue(path: string, change: Change): void {
    if (this.manager.service.canWrite) this.changes.set(path, [...(this.changes.get(path) ?? []), change]);
  }

  private changeNow(controlPlane: ControlPlane, change: Change): Promise<void> {
    this.queue(pathOf(controlPlane), change);
    return this.storeChanges(pathOf(controlPlane));
  }

  private async storeEntries(uid: string | undefined): Promise<void> {
    const batch = this.entries.get(uid) ?? [];
    this.entries.delete(uid);
    const isSettled = await this.store(KUBECTL_ACTIVITY_FORMAT, activityRef(uid, 'kubectl'), (stored = []) =>
      appendKubectlActivity(stored, batch),
    );
    if (!isSettled) this.entries.set(uid, appendKubectlActivity(batch, this.entries.get(uid) ?? []));
  }

  private async storeChanges(path: string): Promise<void> {
    const batch = this.changes.get(path);
    if (!batch) return;
    this.changes.delete(path);
    const isSettled = await this.store(USAGE_FORMAT, usageRef(path), (stored = UNUSED) =>
      batch.reduce((usage, change) => change(usage), stored),
    );
    if (!isSettled) this.changes.set(path, [...batch, ...(this.changes.get(path) ?? [])]);
  }

  /** Resolves to false if it is worth trying again. */
  private store<T>(format: StoredRecord<T>, ref: Ref, change: (stored: T | undefined) => T): Promise<boolean> {
    return changeRecord(this.manager.service, format, ref, change).then(
      () => true,
      (error: unknown) => {
        log.warn('cannot store activity', { record: ref.name, cause: messageOf(error) });
        return !isOutage(error) && !isKubeError(error, 409);
      },
    );
  }

  /** A record goes with its path's data. */
  private async sweep(): Promise<void> {
    const { watches, fleet, service } = this.manager;
    if (!watches.guardsAreCurrent) return;
    for (const record of [...this.records.values()]) {
      const claim = fleet.claims.of(pathIn(record));
      const isGone = (!claim || claim.destroyed) && fleet.usersOfPath(pathIn(record)).length === 0;
      if (record.usage && isGone) await service.delete(CONFIG_MAPS, record.metadata).catch(ignoring(409));
    }
  }
}

const pathIn = ({ metadata }: KubeObject): string => metadata.name.slice(usageRef('').name.length);
