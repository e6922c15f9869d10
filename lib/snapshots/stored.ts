import { z } from 'zod';
import { compareText } from '../kube/object';
import { namedObject } from '../named-object';
import { hash8 } from '../names/parts';
import { askedAt, isComplete, PURPOSES, snapshotJournalSchema, type SnapshotJournal } from './journal';
import { settingsSchema } from './settings';

/* How the store says what it holds, as in docs/reference/formats.md. */

export const DESCRIPTIONS = '_snapshots/';
const EXTENSION = '.jsonl.gz.age';

/** One file for each path keeps a listing to few reads, and one folder for each installation keeps their writes apart. */
export const descriptionKey = (installation: string, clusterPath: string): string =>
  `${DESCRIPTIONS}${installation}/${clusterPath}`;

/** Where an installation keeps its own copy of a file that another wrote. */
export const copyKey = ({ id, clusterPath }: Pick<SnapshotJournal, 'id' | 'clusterPath'>, mark: string): string =>
  `${clusterPath}/${id}.${mark}${EXTENSION}`;

export const DESCRIPTION_FORMAT = { format: 'planedeck-snapshot-descriptions', version: 1 } as const;

export const descriptionSchema = z.object({
  format: z.literal(DESCRIPTION_FORMAT.format),
  version: z.literal(DESCRIPTION_FORMAT.version),
  /** The record of each snapshot on the path, by the key of its file. */
  snapshots: z.record(z.string(), snapshotJournalSchema.loose()),
});

export const storedSnapshotSchema = namedObject('StoredSnapshot', {
  id: z.string(),
  /** These two are empty where the store does not say. An upload has no control plane. */
  namespace: z.string(),
  controlPlane: z.string(),
  clusterPath: z.string(),
  takenAt: z.string(),
  bytes: z.number(),
  /** A Planedeck with the key has described it. Otherwise all of this comes from the file's name, which anyone may have chosen. */
  isProven: z.boolean(),
  /** Its file in the store. */
  key: z.string(),
  /** The installation that wrote the file. */
  installation: z.string().optional(),
  isComplete: z.boolean().optional(),
  purpose: z.enum(PURPOSES).optional(),
  /** When its control plane was destroyed. */
  destroyedAt: z.string().optional(),
  settings: settingsSchema.optional(),
});
export type StoredSnapshot = z.infer<typeof storedSnapshotSchema>;

export function describedSnapshot(key: string, journal: SnapshotJournal, installation: string): StoredSnapshot {
  const { id, holder, clusterPath, file, purpose, destroyedAt, settings } = journal;
  return {
    id,
    namespace: holder.namespace,
    controlPlane: holder.name,
    clusterPath,
    takenAt: journal.takenAt ?? askedAt(journal),
    bytes: file?.bytes ?? 0,
    isProven: true,
    key,
    installation,
    isComplete: isComplete(journal),
    purpose,
    destroyedAt,
    settings,
  };
}

const FILE_KEY = /^([a-z0-9][a-z0-9.-]{0,252})\/(\d{8}-\d{6}-[0-9a-f]{6})(?:\.[0-9a-f]+)?\.jsonl\.gz\.age$/;

/** What a file's name says, or undefined if Planedeck would not have given it that name. */
export function namedSnapshot(key: string, bytes: number): StoredSnapshot | undefined {
  const [, clusterPath, id] = FILE_KEY.exec(key) ?? [];
  const time = Date.parse(id?.replace(/^(....)(..)(..)-(..)(..)(..).*/, '$1-$2-$3T$4:$5:$6Z') ?? '');
  if (!clusterPath || !id || Number.isNaN(time)) return undefined;
  const takenAt = new Date(time).toISOString();
  return { id, namespace: '', controlPlane: '', clusterPath, takenAt, bytes, isProven: false, key };
}

const ATTEMPTS_TRIED = ['', '/2', '/3', '/4', '/5'];

/** Whom a generated path was first made for. Its hash tells which dash parts the namespace from the name. */
export function firstOwnerOf(clusterPath: string): { namespace: string; controlPlane: string } | undefined {
  const [, stem = '', hash] = /^(.{3,54})-([0-9a-f]{8})$/.exec(clusterPath) ?? [];
  return [...stem.matchAll(/-/g)]
    .map(({ index }) => ({ namespace: stem.slice(0, index), controlPlane: stem.slice(index + 1) }))
    .find(({ namespace, controlPlane }) =>
      ATTEMPTS_TRIED.some((attempt) => hash8(`${namespace}/${controlPlane}${attempt}`) === hash),
    );
}

/**
 * One file for each id, the newest snapshot first. A proven file wins, then one that belongs to a control plane,
 * and then the one that was written last.
 */
export function bestOfEach(files: { snapshot: StoredSnapshot; modifiedAt: string }[]): StoredSnapshot[] {
  const rankOf = ({ snapshot, modifiedAt }: (typeof files)[number]): string =>
    [Number(snapshot.isProven), Number(snapshot.purpose !== 'uploaded'), modifiedAt].join();
  const best = new Map<string, (typeof files)[number]>();
  for (const file of files) {
    const rival = best.get(file.snapshot.id);
    if (!rival || rankOf(file) > rankOf(rival)) best.set(file.snapshot.id, file);
  }
  return [...best.values()].map(({ snapshot }) => snapshot).sort((a, b) => compareText(b.takenAt, a.takenAt));
}
