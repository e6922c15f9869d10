import type { Change } from './changes';
import { BYTES, dayOf, Days, firstDayAt, OBJECTS, UNMEASURED } from './days';
import { accountKey, type Account, type AccountRef } from './record';

/** A control plane that exists, and whose deletion has not begun. */
export interface Running extends AccountRef {
  name: string;
  from: number;
  size?: { objects: number; bytes: number };
}

interface Circumstances {
  now: number;
  /** When the shard was last known to agree with the fleet. */
  seenAt: number;
  /** Whether a size is worth a write even if the day already has one. */
  refreshesSizes: boolean;
  costCentreOf(account: AccountRef): string | undefined;
}

/** What a shard lacks, given those of its control planes that are running. It is nothing while the two agree. */
export function survey(shard: Account[], running: Running[], circumstances: Circumstances): Change[] {
  const { now, seenAt, refreshesSizes, costCentreOf } = circumstances;
  const keyOf = (account: AccountRef, name: string): string => `${accountKey(account)}/${name}`;
  const starts = new Map(running.map((each) => [keyOf(each, each.name), each.from]));
  const lines = new Map(shard.flatMap((account) => account.lines.map((line) => [keyOf(account, line.name), line])));
  const changes: Change[] = [];

  for (const { namespace, uid, costCentre = '', lines: own } of shard) {
    const account = { namespace, uid, costCentre: costCentreOf({ namespace, uid }) };
    const isOutdated = own.some(({ first, days }) => days !== '' && first < firstDayAt(now));
    if (isOutdated || (account.costCentre ?? costCentre) !== costCentre) changes.push({ ...account, kind: 'tidied' });
    for (const { name, runningSince: from } of own) {
      const start = starts.get(keyOf(account, name)) ?? Infinity;
      if (from !== undefined && start > from)
        changes.push({ ...account, kind: 'vanished', name, from, to: Math.min(start, Math.max(from, seenAt)) });
    }
  }

  for (const { namespace, uid, name, from, size } of running) {
    const line = lines.get(keyOf({ namespace, uid }, name));
    const subject = (): AccountRef & { name: string; costCentre?: string } => ({
      namespace,
      uid,
      name,
      costCentre: costCentreOf({ namespace, uid }),
    });
    if ((line?.runningSince ?? -Infinity) < from) changes.push({ ...subject(), kind: 'began', from });
    if (!size) continue;
    const days = new Days(line);
    const [objects, bytes] = [OBJECTS, BYTES].map((field) => days.get(dayOf(now), field));
    if (bytes === UNMEASURED || (refreshesSizes && (bytes !== size.bytes || objects !== size.objects)))
      changes.push({ ...subject(), kind: 'measured', at: now, objects: size.objects, bytes: size.bytes });
  }
  return changes;
}
