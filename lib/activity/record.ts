import { z } from 'zod';
import { isVisible, type Visibility } from '../fleet/query';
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
  /** Set on what was done inside a control plane, through the proxy. It takes this level there to see the entry. */
  level: z.enum(['view', 'admin']).optional(),
});

export type ActivityEntry = z.infer<typeof activityEntrySchema>;
export type ActivityEvent = Pick<ActivityEntry, 'action' | 'namespace' | 'controlPlane' | 'restricted'>;

/** By UID, so that whoever next makes a namespace of the same name does not read its past. Without one, the platform's. */
export function activityRef(namespaceUid: string | undefined, source: ActivitySource = 'planedeck'): Required<Ref> {
  return { namespace: STATE_NAMESPACE, name: `${ACTIVITY_SOURCES[source].record}-${namespaceUid ?? 'platform'}` };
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

/** What was done through the proxy has a record of its own, so that it pushes nothing else out. */
export const KUBECTL_ACTIVITY_FORMAT: StoredRecord<ActivityEntry[]> = {
  ...ACTIVITY_FORMAT,
  record: 'kubectl-activity',
};

export const ACTIVITY_SOURCES = { planedeck: ACTIVITY_FORMAT, kubectl: KUBECTL_ACTIVITY_FORMAT };
export type ActivitySource = keyof typeof ACTIVITY_SOURCES;

export const readActivity = (record: ConfigMap): ActivityEntry[] | undefined => readRecord(ACTIVITY_FORMAT, record);

const clip = (text: string): string => (text.length > TEXT_LIMIT ? `${text.slice(0, TEXT_LIMIT - 1)}…` : text);

const clipped = (entry: ActivityEntry): ActivityEntry => ({
  ...entry,
  user: clip(entry.user),
  action: clip(entry.action),
  request: clip(entry.request),
});

const repeats = (a: ActivityEntry, b: ActivityEntry): boolean =>
  a.user === b.user && a.action === b.action && a.request === b.request && a.controlPlane === b.controlPlane;

/** `added` is oldest first. Repeats are counted, so that a script that fetches a kubeconfig all day takes one line. */
export function appendActivity(entries: ActivityEntry[], added: ActivityEntry[]): ActivityEntry[] {
  const all = [...entries];
  for (const given of added) {
    const entry = clipped(given);
    const [last] = all;
    if (last && repeats(last, entry)) all[0] = { ...entry, count: (last.count ?? 1) + 1 };
    else all.unshift(entry);
  }
  return all.slice(0, ACTIVITY_CAP);
}

/** Both are newest first. A repeat is counted however far back it lies, since controllers take turns at their writes. */
export function appendKubectlActivity(entries: ActivityEntry[], added: ActivityEntry[]): ActivityEntry[] {
  const all = [...entries];
  for (const entry of added.toReversed().map(clipped)) {
    const index = all.findIndex((each) => repeats(each, entry));
    const [earlier] = index < 0 ? [] : all.splice(index, 1);
    all.unshift(earlier ? { ...entry, count: (earlier.count ?? 1) + (entry.count ?? 1) } : entry);
  }
  // Replicas store their batches in any order.
  return capFairly(
    all.sort((a, b) => compareText(b.at, a.at)),
    ACTIVITY_CAP,
  );
}

/** Drops the oldest items of whoever has the most, so that a busy pipeline cannot push out what a person did. */
export function capFairly<T extends { user: string }>(newestFirst: T[], cap: number): T[] {
  if (newestFirst.length <= cap) return newestFirst;
  const seen = new Map<string, number>();
  const ranked = newestFirst.map((item) => ({
    item,
    rank: seen.set(item.user, (seen.get(item.user) ?? 0) + 1).get(item.user) ?? 0,
  }));
  const kept = new Set(ranked.toSorted((a, b) => a.rank - b.rank).slice(0, cap));
  return ranked.filter((each) => kept.has(each)).map(({ item }) => item);
}

/** One list of both sources. Where there is not room for all, kubectl's entries get half. */
export function mergeSources(planedeck: ActivityEntry[], kubectl: ActivityEntry[], limit: number): ActivityEntry[] {
  const fromKubectl = capFairly(kubectl, Math.max(Math.floor(limit / 2), limit - planedeck.length));
  return [
    ...newestFirst([planedeck.slice(0, limit - fromKubectl.length), fromKubectl].filter(({ length }) => length > 0)),
  ];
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

/**
 * An entry for a reader who may not know of other tenants. One request can leave entries in several, as a move does,
 * and its route names the one that it was sent to.
 */
export function withoutOtherTenants(entry: ActivityEntry, visibility: Visibility): ActivityEntry {
  const request = entry.request.replace(
    /(\/namespaces\/|\/tenants\/|^the Organisation )([^/]+)/,
    (whole, start: string, name: string) =>
      name === entry.namespace || isVisible(visibility, name) ? whole : `${start}…`,
  );
  return { ...entry, request };
}
