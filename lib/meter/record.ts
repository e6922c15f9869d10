import { z } from 'zod';
import { compareText } from '../kube/object';
import { KUBERNETES_GROUPS } from '../mapper/tables';
import { hash8 } from '../names/parts';
import { jsonFormat, type StoredRecord } from '../state';
import type { Measurement, TypeSize } from './api';

/** Part of the format. The server chooses UIDs, so no tenant can crowd one shard. */
const SHARDS = 256;
/** Of an entry's `types`, and of all of them in one shard. */
const MOST_CHARACTERS = { entry: 64 * 1024, shard: 768 * 1024 };
/** An entry from further in the future than this was written by a wrong clock. */
const SKEW_MS = 60_000;

const entrySchema = z.object({
  /** The control plane's. So one that takes over its name or its path inherits nothing. */
  uid: z.string(),
  path: z.string(),
  at: z.number().min(0).max(8e15),
  objects: z.number(),
  bytes: z.number(),
  incomplete: z.boolean(),
  /** `,name objects bytes` for each type, and ` ?` after an unlisted one. As text it takes a fraction of the memory. */
  types: z.string(),
  omitted: z.number(),
});
export type Entry = z.infer<typeof entrySchema>;

export const METER_FORMAT: StoredRecord<Entry[]> = {
  ...jsonFormat(
    { record: 'measurements', version: '1', remedy: 'Upgrade Planedeck, or delete it to have them measured again.' },
    'entries',
    z.array(entrySchema),
  ),
  fit(entries) {
    let room = MOST_CHARACTERS.entry;
    const total = (): number => entries.reduce((sum, { types }) => sum + Math.min(types.length, room), 0);
    while (total() > MOST_CHARACTERS.shard) room = Math.floor(room * 0.8);
    return entries.map((entry) => cut(entry, room));
  },
};

export const shardOf = (uid: string): string => String(parseInt(hash8(uid), 16) % SHARDS);

function cut(entry: Entry, room: number): Entry {
  if (entry.types.length <= room) return entry;
  const end = entry.types.lastIndexOf(',', room);
  const omitted = entry.omitted + entry.types.slice(end + 1).split(',').length;
  return { ...entry, types: entry.types.slice(0, end), omitted };
}

export function entryOf({ uid, path, at }: Pick<Entry, 'uid' | 'path' | 'at'>, sizes: TypeSize[]): Entry {
  const sum = (field: 'objects' | 'bytes'): number => sizes.reduce((total, size) => total + (size[field] ?? 0), 0);
  const types = sizes
    .toSorted((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0) || compareText(a.type, b.type))
    .map(({ type, objects, bytes, unlisted }) => `,${type} ${objects ?? ''} ${bytes ?? ''}${unlisted ? ' ?' : ''}`)
    .join('');
  const incomplete = sizes.some(({ unlisted }) => unlisted);
  return { uid, path, at, objects: sum('objects'), bytes: sum('bytes'), incomplete, types, omitted: 0 };
}

function sizesIn({ types }: Entry): TypeSize[] {
  const figure = (text: string | undefined): number | null => (text ? Number(text) : null);
  return types
    .split(',')
    .slice(1)
    .map((text) => {
      const [type = '', objects, bytes, mark] = text.split(' ');
      return { type, objects: figure(objects), bytes: figure(bytes), unlisted: mark === '?' };
    });
}

/** Its `types` are decoded each time that they are read. */
export function measurementOf(entry: Entry): Measurement {
  const { objects, bytes, at, incomplete, omitted } = entry;
  return {
    objects,
    bytes,
    measuredAt: new Date(at).toISOString(),
    incomplete,
    omittedTypes: omitted,
    get types() {
      return sizesIn(entry);
    },
  };
}

export function withoutTypes({ types, omittedTypes, ...totals }: Measurement): Measurement {
  return { ...totals, types: [], omittedTypes: omittedTypes + types.length };
}

/** A type that could not be listed keeps its last figures, so that breaking it frees no room under a limit. */
export function withLastKnown(sizes: TypeSize[], earlier: Entry | undefined): TypeSize[] {
  const known = new Map((earlier ? sizesIn(earlier) : []).map((size) => [size.type, size]));
  return sizes.map((size) => (size.unlisted ? { ...size, ...known.get(size.type), unlisted: true } : size));
}

/** Of two replicas' measurements, the one that began later stays. */
export function withEntry(shard: Entry[], entry: Entry, now: number): Entry[] {
  const { at = 0 } = shard.find(({ uid }) => uid === entry.uid) ?? {};
  if (at > entry.at && at < now + SKEW_MS) return shard;
  return [...shard.filter(({ uid }) => uid !== entry.uid), entry].sort((a, b) => compareText(a.uid, b.uid));
}

/** Whether it has the type's CRD, or objects of a built-in type. Undefined if that is not known. */
export function holdsType(entry: Entry | undefined, type: string): boolean | undefined {
  if (!entry) return undefined;
  const isBuiltIn = (): boolean => KUBERNETES_GROUPS.has(type.replace(/^[^.]*\.?/, ''));
  if (entry.incomplete && entry.types.includes(`,${type}   ?`) && isBuiltIn()) return undefined;
  if (entry.types.includes(`,${type} `)) return true;
  return entry.omitted > 0 ? undefined : false;
}

/** Every type for which `holdsType` is true. */
export function typesHeld(entry: Entry | undefined): string[] {
  const types: string[] = entry?.types.match(/(?<=,)[^ ]+/g) ?? [];
  return entry?.incomplete ? types.filter((type) => holdsType(entry, type)) : types;
}

/** The other types that a kind, a short name or a name with the wrong group could mean. */
export function typesLike(entry: Entry | undefined, type: string): string[] {
  const stem = type.replace(/y?(\..*)?$/, '');
  if (!stem || !entry) return [];
  const rests = entry.types.split(`,${stem}`).slice(1);
  return rests.map((rest) => stem + rest.slice(0, rest.indexOf(' '))).filter((name) => name !== type);
}
