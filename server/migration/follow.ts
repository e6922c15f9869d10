import { messageOf } from '@/lib/errors';
import type { MigrationNotice } from '@/lib/migration/api';
import { isUnderWay } from '@/lib/migration/phase';
import type { Manager } from '../cluster/manager';
import { log } from '../process/log';
import { sleep } from '../process/timing';
import { statusOf } from './status';
import type { ConfigMap } from '@/lib/kube/core';

const LOOK_EVERY_MS = 2_000;

/** Tells users of unfinished migrations. The leader also records how they stand. */
export class MigrationFollower {
  constructor(private readonly manager: Manager) {
    manager.lead((term) => follow(manager, term));
  }

  journals(): ConfigMap[] | undefined {
    return this.manager.migrations.records;
  }

  /** A move is between some tenants, and no business of the others. */
  notice(platformAdmin: boolean): MigrationNotice | null {
    const visible = this.manager.migrations.unfinished.filter(({ kind }) => platformAdmin || kind === 'scope');
    const first = visible.find(isUnderWay) ?? visible[0];
    return first ? { id: first.id, kind: first.kind, phase: first.phase } : null;
  }
}

/** Marks a migration Interrupted when its lock runs out, and Succeeded when the operator has caught up. */
async function follow({ service: client, migrations, fleet }: Manager, signal: AbortSignal): Promise<void> {
  let lastComplaint = '';
  while (!signal.aborted) {
    for (const { id, phase } of migrations.unfinished) {
      if (phase === 'Interrupted') continue;
      await statusOf(client, id, { record: true, cached: (ref) => fleet.controlPlanes.get(ref) }).catch(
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
