import { z } from 'zod';
import type { ConfigMap } from '../kube/core';
import { compareText, type Ref } from '../kube/object';
import { namedObject } from '../named-object';
import { parseJson, readRecord, STATE_NAMESPACE, type StoredRecord } from '../state';

/** For each namespace, so that a busy tenant cannot push out another's history. */
export const ACTIVITY_CAP = 200;
/** With the cap, this keeps a record under a ConfigMap's megabyte whatever a user is called. */
const TEXT_LIMIT = 400;

export const activityEntrySchema = namedObject('ActivityEntry', {
  at: z.string(),
  user: z.string(),
  /** A phrase that follows the user's name. */
  action: z.string(),
  /** The call, such as `DELETE /tenants/acme`. */
  request: z.string(),
  namespace: z.string().optional(),
  controlPlane: z.string().optional(),
  /** It names members, so it is for those who may list the namespace's RoleBindings. */
  restricted: z.boolean().optional(),
  /** How many times in a row, if more than once. `at` is the last. */
  count: z.number().optional(),
});

export type ActivityEntry = z.infer<typeof activityEntrySchema>;
export type ActivityEvent = Pick<ActivityEntry, 'action' | 'namespace' | 'controlPlane' | 'restricted'>;

/** By UID, so that whoever next makes a namespace of the same name does not read its past. Without one, the platform's. */
export function activityRef(namespaceUid: string | undefined): Required<Ref> {
  return { namespace: STATE_NAMESPACE, name: `activity-${namespaceUid ?? 'platform'}` };
}

/** Newest first. */
export const ACTIVITY_FORMAT: StoredRecord<ActivityEntry[]> = {
  record: 'activity',
  version: '1',
  schema: z
    .object({ entries: z.preprocess(parseJson, z.array(activityEntrySchema)) })
    .transform(({ entries }) => entries),
  encode: (entries) => ({ entries: JSON.stringify(entries) }),
};

export const readActivity = (record: ConfigMap): ActivityEntry[] | undefined => readRecord(ACTIVITY_FORMAT, record);

const clip = (text: string): string => (text.length > TEXT_LIMIT ? `${text.slice(0, TEXT_LIMIT - 1)}…` : text);

const repeats = (a: ActivityEntry, b: ActivityEntry): boolean =>
  a.user === b.user && a.action === b.action && a.request === b.request && a.controlPlane === b.controlPlane;

/** `added` is oldest first. Repeats are counted, so that a script that fetches a kubeconfig all day takes one line. */
export function appendActivity(entries: ActivityEntry[], added: ActivityEntry[]): ActivityEntry[] {
  const all = [...entries];
  for (const given of added) {
    const entry = { ...given, user: clip(given.user), action: clip(given.action), request: clip(given.request) };
    const [last] = all;
    if (last && repeats(last, entry)) all[0] = { ...entry, count: (last.count ?? 1) + 1 };
    else all.unshift(entry);
  }
  return all.slice(0, ACTIVITY_CAP);
}

/** Merges records that are each newest first, only as far as it is read. */
export function* newestFirst(records: ActivityEntry[][]): Generator<ActivityEntry> {
  const byAge = (a: ActivityEntry[], b: ActivityEntry[]): number => compareText(a[0]?.at ?? '', b[0]?.at ?? '');
  const waiting = records.toSorted(byAge);
  for (let [entry, ...rest] = waiting.pop() ?? []; entry; [entry, ...rest] = waiting.pop() ?? []) {
    yield entry;
    waiting.splice(waiting.findLastIndex((other) => byAge(other, rest) <= 0) + 1, 0, rest);
  }
}
