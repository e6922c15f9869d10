import { messageOf } from '@/lib/errors';
import type { FleetWatch } from '../cluster/fleet-watch';
import type { KubeClient } from '../kube/client';
import { log } from '../process/log';
import { sleep } from '../process/timing';
import { statusOf } from './status';

const LOOK_EVERY_MS = 2_000;

/** Marks a migration Interrupted when its lock runs out, and Succeeded when the operator has caught up. */
export async function followMigrations(client: KubeClient, source: FleetWatch, signal: AbortSignal): Promise<void> {
  let lastComplaint = '';
  while (!signal.aborted) {
    for (const { id, phase } of source.migrations.unfinished) {
      if (phase === 'Interrupted') continue;
      await statusOf(client, id, { record: true, cached: (ref) => source.fleet.controlPlanes.get(ref) }).catch(
        (error: unknown) => {
          const cause = messageOf(error);
          if (cause !== lastComplaint) log.warn('cannot follow a migration', { id, cause });
          lastComplaint = cause;
        },
      );
    }
    await sleep(LOOK_EVERY_MS, signal);
  }
}
