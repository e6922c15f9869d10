import { setImmediate } from 'node:timers/promises';
import { messageOf } from '@/lib/errors';
import { Audit } from '@/lib/findings/audit';
import type { Ref } from '@/lib/kube/object';
import type { FleetWatch } from '../cluster/fleet-watch';
import { watchNetwork } from '../cluster/network';
import type { Config } from '../config';
import { watchKubeconfigs } from '../operator/kubeconfig-watch';
import { log } from '../process/log';
import { sleep } from '../process/timing';

/** Few enough that a request waits only milliseconds behind a fleet-wide pass. */
const SLICE = 10;
const IDLE_MS = 100;
const PATIENCE_MS = 1_000;

/** Keeps an audit of the watched fleet current. It is unfiltered: requests go through the FindingsCache. */
export class Auditor {
  readonly audit: Audit;
  private hasCaughtUp = false;

  constructor(
    private readonly source: FleetWatch,
    config: Pick<Config, 'allowOrigin'>,
    onChange?: (controlPlane: Ref | undefined) => void,
  ) {
    const network = watchNetwork(source, config.allowOrigin ?? [], () => this.audit.invalidate());
    this.audit = new Audit({ network, kubeconfigs: watchKubeconfigs(source.watches) }, onChange);
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      if (this.source.watches.hasStarted) {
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
