import type { ObjectMeta } from '../kube/object';
import { RESERVED_AT_ANNOTATION } from './kinds';
import type { Entry } from './entry';

/** Longer than any create or delete takes, so one that is older was cut short. */
export const BUSY_LIMIT_MS = 90_000;
/** A request records its namespace as soon as it has made it. If both it and the leader do, no harm is done. */
const RECORDED_WITHIN_MS = 5_000;
export const GONE_KEPT_DAYS = 30;

/** Whether Planedeck made this namespace for the entry's reservation. Anyone else may have taken the name meanwhile. */
export const isMadeFor = ({ busySince }: Entry, namespace: ObjectMeta | undefined): boolean =>
  busySince !== undefined && namespace?.annotations?.[RESERVED_AT_ANNOTATION] === busySince;

/** What an entry is to become, given the namespace of its name. It is the same object if nothing, and undefined to go. */
export function settled(entry: Entry, namespace: ObjectMeta | undefined, now: number): Entry | undefined {
  const { uid, busySince, goneSince } = entry;
  if (busySince) {
    const age = now - Date.parse(busySince);
    const made = !uid && isMadeFor(entry, namespace) ? namespace?.uid : undefined;
    if (age < (made ? RECORDED_WITHIN_MS : BUSY_LIMIT_MS)) return entry;
    const stands = made ?? (namespace?.uid === uid && !namespace.deletionTimestamp && uid);
    return stands ? { ...entry, uid: stands, busySince: undefined } : undefined;
  }
  if (namespace) return goneSince ? { ...entry, goneSince: undefined } : entry;
  if (!goneSince) return { ...entry, goneSince: new Date(now).toISOString() };
  return now - Date.parse(goneSince) > GONE_KEPT_DAYS * 86_400_000 ? undefined : entry;
}
