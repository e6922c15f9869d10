import { setImmediate } from 'node:timers/promises';
import { EXPOSURE_FORMAT, RESOLUTION_RECORD } from '@/lib/claims/exposure';
import { messageOf } from '@/lib/errors';
import { Audit } from '@/lib/findings/audit';
import type { Rights } from '@/lib/findings/query';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { recordSelector, STATE_NAMESPACE } from '@/lib/state';
import type { Context } from '../cluster/cluster';
import type { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import type { Watches } from '../cluster/watches';
import { Operator } from '../operator/operator';
import { log } from '../process/log';
import { sleep } from '../process/timing';

/** Few enough that a request waits only milliseconds behind a fleet-wide pass. */
const SLICE = 10;
const IDLE_MS = 100;
const PATIENCE_MS = 1_000;

/** Keeps an audit of the fleet current. */
export class Auditor {
  readonly audit: Audit;
  private hasCaughtUp = false;

  constructor(manager: Manager, notices: NoticeHub, operator: Operator, unguardedMembers: () => number) {
    const { network } = manager;
    const { kubeconfigs } = operator;
    const inputs = { network, kubeconfigs, unguardedMembers };
    this.audit = new Audit(inputs, (ref) => notices.publish({ topic: 'control-plane', ...ref }));
    manager.watches.add(CONFIG_MAPS, manager.fleet.exposureRecords, {
      feature: 'Finding exposed credentials',
      namespace: STATE_NAMESPACE,
      labelSelector: recordSelector(EXPOSURE_FORMAT, RESOLUTION_RECORD),
    });
    network.resets.add(() => this.audit.invalidate());
    manager.run((signal) => this.run(manager.watches, signal));
  }

  private async run(watches: Watches, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (watches.hasStarted) {
        await this.catchUp(signal).catch((error: unknown) => log.error('audit failed', { cause: messageOf(error) }));
      }
      await sleep(IDLE_MS, signal);
    }
  }

  /** Resolves to true once the audit reflects everything in the cache, or to false if the signal aborts first. */
  async catchUp(signal?: AbortSignal): Promise<boolean> {
    while (this.audit.work(Date.now(), SLICE) === SLICE) {
      if (signal?.aborted) return false;
      await setImmediate();
    }
    return (this.hasCaughtUp = true);
  }

  /**
   * The same for a request. A change that touches a large fleet all over takes a while, and last second's findings
   * will do meanwhile. The first pass is always waited for, since half of it would look like a healthier fleet.
   */
  catchUpBriefly(): Promise<boolean> {
    return this.catchUp(this.hasCaughtUp ? AbortSignal.timeout(PATIENCE_MS) : undefined);
  }
}

/** The audit, brought up to date, and the rights by which to filter it. */
export async function openAudit(
  { cluster, actor }: Context,
  filter?: string,
): Promise<{ audit: Audit; rights: Rights; stale: boolean }> {
  const [{ services, visibility }, platformAdmin] = await Promise.all([
    cluster.openList(actor, { filter }),
    actor.isPlatformAdmin(),
  ]);
  const auditor = services.auditor;
  const stale = !(await auditor.catchUpBriefly()) || cluster.watches.isStale;
  return { audit: auditor.audit, rights: { visibility, platformAdmin }, stale };
}
