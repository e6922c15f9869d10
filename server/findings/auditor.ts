import { setImmediate } from 'node:timers/promises';
import { messageOf } from '@/lib/errors';
import { Audit } from '@/lib/findings/audit';
import type { Ref } from '@/lib/kube/object';
import type { FleetWatch } from '../cache/fleet-watch';
import type { Config } from '../config';
import { log } from '../log';
import { watchNetwork } from '../routing/network-watch';
import { sleep } from '../timing';
import { watchKubeconfigs } from './kubeconfig-watch';

/** Few enough that a request waits only milliseconds behind a fleet-wide pass. */
const SLICE = 100;
const IDLE_MS = 100;

/** Keeps an audit of the watched fleet current. It is unfiltered: requests go through the FindingsCache. */
export class Auditor {
  readonly audit: Audit;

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

  /** Resolves once the audit reflects everything in the cache. */
  async catchUp(signal?: AbortSignal): Promise<void> {
    while (!signal?.aborted && this.audit.work(Date.now(), SLICE) === SLICE) await setImmediate();
  }
}
