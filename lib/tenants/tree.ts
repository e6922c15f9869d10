import { z } from 'zod';
import { groupBy } from '../group-by';
import type { ObjectMeta } from '../kube/object';
import { detailsSchema, memberSubjectSchema, type Details } from './api';
import { RESERVED_AT_ANNOTATION } from './kinds';

export const entrySchema = z.object({
  name: z.string(),
  /** The namespace's UID, so that a later one of the same name is not in the tree. Empty until it has been created. */
  uid: z.string(),
  parent: z.string().optional(),
  /** Control planes, in it and all its projects. Unset is no limit. */
  quota: z.number().int().min(0).optional(),
  /** The bytes of snapshots that an organisation and its projects may store. Unset is the installation's usual limit. */
  snapshotLimit: z.number().int().min(0).optional(),
  /** Its own list, which narrows those above it. Unset narrows nothing. */
  allowedClasses: z.array(z.string()).optional(),
  /** No owner can widen that list, since a platform admin or an Organisation object has set it. */
  classesSetBy: z.enum(['platform', 'organisation']).optional(),
  /** Planedeck did not make the namespace, and so never deletes it with its own identity. */
  adopted: z.boolean().optional(),
  /** When its creation (without a uid) or its deletion (with one) began. */
  busySince: z.string().optional(),
  /** The first owner, until their binding has been made. */
  owner: memberSubjectSchema.optional(),
  /** No namespace has its name. Its share is free meanwhile, and its place is kept for a restore. */
  goneSince: z.string().optional(),
  details: detailsSchema.optional(),
  /** An Organisation object made it or took it over, and so may have it again without asking. */
  declared: z.literal(true).optional(),
});

export type Entry = z.infer<typeof entrySchema>;

export const formerSchema = entrySchema.pick({ name: true, uid: true, parent: true });

/** A namespace that was deleted or taken out of the tree on purpose, and may still be there. */
export type Former = z.infer<typeof formerSchema>;

export const isClosing = ({ uid, busySince }: Entry): boolean => uid !== '' && busySince !== undefined;

/** An Organisation has reserved its name and its share, and its namespace has not been recorded yet. */
export const awaitsNamespace = ({ uid, declared }: Entry): boolean => uid === '' && declared === true;

/** Longer than any create or delete takes, so one that is older was cut short. */
export const BUSY_LIMIT_MS = 90_000;
/** A request records its namespace as soon as it has made it. If both it and the leader do, no harm is done. */
const RECORDED_WITHIN_MS = 5_000;
const GONE_KEPT_DAYS = 30;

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

/** The classes that are in both lists. Undefined stands for any class. */
export const narrowed = (list: string[] | undefined, bound: string[] | undefined): string[] | undefined =>
  list && bound ? list.filter((name) => bound.includes(name)) : (list ?? bound);

/** Tenants by name, with their parents and quotas. It never changes: `with` and `without` give another. */
export class Tree {
  private readonly byName: Map<string, Entry>;
  private readonly byParent: Map<string | undefined, Entry[]>;

  constructor(
    private readonly own: readonly Entry[],
    private readonly left: readonly Former[] = [],
  ) {
    this.byName = new Map(own.map((entry) => [entry.name, entry]));
    this.byParent = groupBy(own, ({ parent }) => parent);
  }

  get entries(): readonly Entry[] {
    return this.own;
  }

  get former(): readonly Former[] {
    return this.left;
  }

  formerOf(name: string): Former | undefined {
    return this.left.find((former) => former.name === name);
  }

  get(name: string | undefined): Entry | undefined {
    return name === undefined ? undefined : this.byName.get(name);
  }

  children(name: string): readonly Entry[] {
    return this.byParent.get(name) ?? [];
  }

  /** Those that hold a share of its quota: its projects, and in place of one that has gone, that one's. */
  holders(name: string): Entry[] {
    const found = new Set(this.children(name));
    for (const entry of found) if (entry.goneSince) for (const child of this.children(entry.name)) found.add(child);
    return [...found].filter(({ goneSince }) => !goneSince);
  }

  /** The tenant, then its ancestors, nearest first. A record edited by hand may hold a cycle, so both walks end on one. */
  line(name: string | undefined): Entry[] {
    const line = new Set<Entry>();
    for (let entry = this.get(name); entry && !line.has(entry); entry = this.get(entry.parent)) line.add(entry);
    return [...line];
  }

  /** The top of its line. A name that is not in the tree is its own. */
  organisationOf(name: string): string {
    return this.line(name).at(-1)?.name ?? name;
  }

  /** The tenant and its descendants, parents first. */
  subtree(name: string): Entry[] {
    const found = new Set([this.get(name) ?? []].flat());
    for (const entry of found) for (const child of this.children(entry.name)) found.add(child);
    return [...found];
  }

  with(entry: Entry): Tree {
    const replaced = this.entries.map((each) => (each.name === entry.name ? entry : each));
    const former = this.former.filter(({ name }) => name !== entry.name);
    return new Tree(this.get(entry.name) ? replaced : [...replaced, entry], former);
  }

  /** Its projects pass to its parent, so that they stay under the quota that they came out of. They keep its list of classes. */
  without(name: string): Tree {
    const { parent, allowedClasses: list, classesSetBy } = this.get(name) ?? {};
    const rest = this.entries.filter((entry) => entry.name !== name);
    const held = (entry: Entry): Partial<Entry> | undefined =>
      list && {
        allowedClasses: narrowed(entry.allowedClasses, list),
        classesSetBy: classesSetBy ? 'platform' : entry.classesSetBy,
      };
    const moved = rest.map((entry) => (entry.parent === name ? { ...entry, parent, ...held(entry) } : entry));
    return new Tree(moved, this.former);
  }

  /** The same on purpose, which is the only case where the namespace loses its quota and its copies. */
  retiring(name: string, uid: string): Tree {
    const earlier = this.former.filter((each) => each.name !== name);
    return new Tree(this.without(name).entries, [...earlier, { name, uid, parent: this.get(name)?.parent }]);
  }
}

export const EMPTY_TREE = new Tree([]);

export const DETAIL_NAMES = { displayName: 'display name', contact: 'contact', costCentre: 'cost centre' } as const;
export const DETAIL_KEYS = Object.keys(DETAIL_NAMES) as (keyof Details)[];

/** The details alone, trimmed, and undefined if none has any text. */
export function detailsOf(given: Details | undefined): Details | undefined {
  const filled = DETAIL_KEYS.flatMap((key) => (given?.[key]?.trim() ? [[key, given[key].trim()]] : []));
  return filled.length > 0 ? Object.fromEntries(filled) : undefined;
}

/** A project without a contact or a cost centre has its nearest ancestor's. */
export function inheritedDetail(
  tree: Tree,
  name: string | undefined,
  key: 'contact' | 'costCentre',
): string | undefined {
  return tree.line(name).find(({ details }) => details?.[key])?.details?.[key];
}
