import { claimRef, readClaim } from '@/lib/claims/claim';
import { changedPaths } from '@/lib/claims/destroyed';
import { EXPOSURE_FORMAT, exposureRef, isSameCause, pathOfRecord, type Exposure } from '@/lib/claims/exposure';
import { isRival, stillUsesHost, type Leak } from '@/lib/findings/leaks';
import type { KubeObject } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { readRecord } from '@/lib/state';
import { markExposed } from '../claims/records';
import type { Manager } from '../cluster/manager';
import { Records } from '../cluster/records';
import { ignoring } from '../kube/errors';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { Auditor } from './auditor';

const RECHECK_MS = 500;

/** A path's exposure as the API server has it. A later write fails if the record has changed since. */
export interface ReadExposure {
  record: KubeObject;
  /** Undefined if this release cannot read the record. */
  exposure?: Exposure;
  /** A fault still gives the path's credentials away, so new ones would go the same way. */
  isLeaking: boolean;
}

/** Remembers each path whose credentials the audit has seen go astray, so that the finding outlasts its cause. */
export class Exposures {
  /** Their cache is the fleet's, since findings are worked out from it. */
  readonly records: Records<Exposure>;
  /** By path, the leaks that are not recorded yet. They may have ended meanwhile. */
  private readonly noticed = new Map<string, Leak[]>();

  constructor(
    private readonly manager: Manager,
    private readonly auditor: Auditor,
  ) {
    this.records = new Records(manager.service, EXPOSURE_FORMAT, manager.fleet.exposureRecords);
    if (manager.service.canWrite) manager.run((signal) => this.follow(signal));
  }

  private follow(signal: AbortSignal): void {
    const { manager } = this;
    const { fleet } = manager;
    // Every replica records what it sees, since a leak may begin and end while none of them leads.
    const queue = new WorkQueue('recording an exposure', (path) => this.reconcile(path), { signal, concurrency: 4 });
    this.auditor.audit.leakChanges.add((leak, stands) => {
      // Which hosts are known depends on a replica's flags, so that is left to the leader.
      if (stands && !leak.host) this.noticed.set(leak.path, [...(this.noticed.get(leak.path) ?? []), leak]);
      queue.add(leak.path);
    });
    observe(fleet.exposureRecords, signal, ({ metadata }) => queue.add(pathOfRecord(metadata)));
    manager.lead(() => {
      for (const path of this.auditor.audit.leakingPaths()) queue.add(path);
      for (const { metadata } of fleet.exposureRecords.values()) queue.add(pathOfRecord(metadata));
    });
    fleet.destroyedRecords.subscribe((next, previous) => {
      for (const path of changedPaths(next, previous))
        if (fleet.exposureRecords.get(exposureRef(path))) queue.add(path);
    }, signal);
  }

  async read(path: string): Promise<ReadExposure | undefined> {
    await this.auditor.catchUp();
    await this.recordNoticed(path);
    const record = await this.records.fetch(path);
    const isLeaking = this.auditor.audit.leaksAt(path).length > 0;
    return record && { record, exposure: record.content, isLeaking };
  }

  /**
   * Takes note of a rotation that began after `before` was read. It resolves to false if the path stays exposed,
   * because a leak stood then or has been noticed since.
   */
  async noteRotation(path: string, before: ReadExposure, waysIn: number | undefined): Promise<boolean> {
    const now = await this.read(path);
    if (!now) return true;
    const { record, exposure } = now;
    if (!exposure || before.isLeaking || now.isLeaking || exposure.noticedAt !== before.exposure?.noticedAt)
      return false;
    // Even with no way in left, its Secrets may have been read, which only an owner can put right.
    await this.records.replace(record, { ...exposure, rotatedAt: new Date().toISOString(), waysIn });
    return true;
  }

  private async reconcile(path: string): Promise<number | void> {
    const { fleet, watches, service, signal } = this.manager;
    if (!watches.hasStarted || !watches.guardsAreCurrent || !(await this.auditor.catchUp(signal))) return RECHECK_MS;
    const record = fleet.exposureRecords.get(exposureRef(path));
    const exposure = record && readRecord(EXPOSURE_FORMAT, record);
    if (fleet.claims.of(path)?.destroyed) {
      this.noticed.delete(path);
      return exposure && this.records.remove(record);
    }
    if (this.noticed.has(path)) return this.recordNoticed(path).then(() => RECHECK_MS);
    if (!this.manager.isLeader || (record && !exposure)) return;

    const { audit } = this.auditor;
    const leaks = audit.leaksAt(path);
    const causes = exposure && !exposure.rotatedAt ? exposure.causes : [];
    const missing = await this.confirmed(leaks.filter((leak) => !causes.some((cause) => isSameCause(cause, leak))));
    if (missing.length > 0) return markExposed(service, path, missing);

    // A host that the configuration has since vouched for was the shared API server all along.
    const open = causes.filter(
      (cause) =>
        leaks.some((leak) => isSameCause(cause, leak)) ||
        !fleet.usersOfPath(path).some((user) => stillUsesHost(user, cause, audit.inputs.network)),
    );
    if (!exposure || open.length === causes.length) return;
    await (
      open.length > 0 ? this.records.replace(record, { ...exposure, causes: open }) : this.records.remove(record)
    ).catch(ignoring(404));
  }

  private async recordNoticed(path: string): Promise<void> {
    const noticed = this.noticed.get(path);
    if (!noticed) return;
    const { service, fleet } = this.manager;
    const record = fleet.exposureRecords.get(exposureRef(path));
    // An unreadable record is never overwritten, and raises the finding as it is.
    const leaks = record && !readRecord(EXPOSURE_FORMAT, record) ? [] : await this.confirmed(noticed);
    if (leaks.length > 0) await markExposed(service, path, leaks);
    if (this.noticed.get(path) === noticed) this.noticed.delete(path);
  }

  /** A new holder can reach the cache before its claim does, and looks like a rival until then. */
  private async confirmed(leaks: Leak[]): Promise<Leak[]> {
    const shared = leaks.find(({ rival }) => rival);
    const record = shared && (await this.manager.service.get(CONFIG_MAPS, claimRef(shared.path)));
    return leaks.filter(({ rival }) => !rival || isRival(record && readClaim(record), rival));
  }
}
