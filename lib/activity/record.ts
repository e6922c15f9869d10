import { z } from 'zod';
import { capFairly, jsonBytes } from '../fit';
import { isVisible, type Visibility } from '../fleet/query';
import { compareText, type KubeObject } from '../kube/object';
import { namedObject } from '../named-object';
import { jsonFormat, type StoredRecord } from '../state';

/** Without a store. It is for each namespace, so that a busy tenant cannot push out another's history. */
export const ACTIVITY_CAP = 200;
/** Twice what that many ordinary entries take. */
const OLDER_BYTES = 128 * 1024;

export const activityEntrySchema = namedObject('ActivityEntry', {
  at: z.string(),
  user: z.string(),
  /** Where the user is a pipeline, its run. */
  run: z.string().optional(),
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
  /** Set on an entry that stands for others, which are missing. */
  gap: z.object({ from: z.string(), to: z.string(), entries: z.number().optional() }).optional(),
});

export type ActivityEntry = z.infer<typeof activityEntrySchema>;
export type ActivityEvent = Pick<ActivityEntry, 'action' | 'namespace' | 'controlPlane' | 'restricted'>;

/** By UID, so that whoever next makes a namespace of the same name does not read its past. Without one, the platform's. */
export const activityId = (namespaceUid: string | undefined): string => namespaceUid ?? 'platform';

const entriesSchema = z.array(activityEntrySchema);

/** The latest entries, newest first. They move on to the older ones every so often, so that a write stays small. */
export const ACTIVITY_FORMAT = jsonFormat({ record: 'activity', version: '1' }, 'entries', entriesSchema);

/** What was done through the proxy has a record of its own, so that it pushes nothing else out. */
export const KUBECTL_ACTIVITY_FORMAT = { ...ACTIVITY_FORMAT, record: 'kubectl-activity' };

export const ACTIVITY_SOURCES = { planedeck: ACTIVITY_FORMAT, kubectl: KUBECTL_ACTIVITY_FORMAT };
export type ActivitySource = keyof typeof ACTIVITY_SOURCES;
export const SOURCES: ActivitySource[] = ['planedeck', 'kubectl'];

const olderSchema = z.object({
  entries: entriesSchema,
  /** The last record of latest entries to be copied here. Its UID tells a reader whether it has been deleted yet. */
  copied: z.object({ uid: z.string(), entries: entriesSchema }).optional(),
});
export type OlderActivity = z.infer<typeof olderSchema>;

/** Its id is the name of the record of latest entries that it belongs to. */
export const OLDER_ACTIVITY_FORMAT: StoredRecord<OlderActivity> = {
  ...jsonFormat({ record: 'older-activity', version: '1', prefix: 'older' }, 'older', olderSchema),
  fit: (older) => ({ ...older, entries: capFairly(older.entries, OLDER_BYTES, jsonBytes) }),
};

export const repeats = (a: ActivityEntry, b: ActivityEntry): boolean =>
  a.user === b.user &&
  a.run === b.run &&
  a.action === b.action &&
  a.request === b.request &&
  a.namespace === b.namespace &&
  a.controlPlane === b.controlPlane;

export const counted = <Entry extends ActivityEntry>(earlier: ActivityEntry, entry: Entry): Entry => ({
  ...entry,
  count: (earlier.count ?? 1) + (entry.count ?? 1),
});

/** Both are newest first. Repeats are counted, so that a script that fetches a kubeconfig all day takes one line. */
function appendActivity(entries: ActivityEntry[], added: ActivityEntry[]): ActivityEntry[] {
  const all = [...entries];
  for (const entry of added.toReversed()) {
    const [last] = all;
    if (last && repeats(last, entry)) all[0] = counted(last, entry);
    else all.unshift(entry);
  }
  return all.slice(0, ACTIVITY_CAP);
}

/** Both are newest first. A repeat is counted however far back it lies, since controllers take turns at their writes. */
function appendKubectlActivity(entries: ActivityEntry[], added: ActivityEntry[]): ActivityEntry[] {
  const all = [...entries];
  for (const entry of added.toReversed()) {
    const index = all.findIndex((each) => repeats(each, entry));
    const [earlier] = index < 0 ? [] : all.splice(index, 1);
    all.unshift(earlier ? counted(earlier, entry) : entry);
  }
  // Replicas store their batches in any order.
  return capFairly(
    all.sort((a, b) => compareText(b.at, a.at)),
    ACTIVITY_CAP,
  );
}

export const APPEND = { planedeck: appendActivity, kubectl: appendKubectlActivity };

/** The older entries, without any that the record with this UID still holds. */
export function olderThan(source: ActivitySource, older: OlderActivity | undefined, uid?: string): ActivityEntry[] {
  const { entries = [], copied } = older ?? {};
  return copied && copied.uid !== uid ? APPEND[source](entries, copied.entries) : entries;
}

/** A namespace's whole activity, from its two records. */
export function joinActivity(
  source: ActivitySource,
  older: OlderActivity | undefined,
  latest: (KubeObject & { content?: ActivityEntry[] }) | undefined,
): ActivityEntry[] {
  const entries = latest?.content ?? [];
  return older ? APPEND[source](olderThan(source, older, latest?.metadata.uid), entries) : entries;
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
