import { messageOf } from '@/lib/errors';
import { compareText } from '@/lib/kube/object';
import {
  bestOfEach,
  describedSnapshot,
  DESCRIPTIONS,
  descriptionSchema,
  firstOwnerOf,
  namedSnapshot,
  type StoredSnapshot,
} from '@/lib/snapshots/stored';
import { mapAtOnce } from '../process/timing';
import { DAMAGED, Documents } from './storage/documents';
import {
  isRefused,
  rethrowStoreFailure,
  snapshotFailure,
  storeFailure,
  type FileStore,
  type StoredFile,
} from './storage/store';
import { decryptUnproven, UnusableFile } from './storage/unproven';

const READS_AT_ONCE = 32;
/** In one listing. Opening a file costs a request and a key exchange, so the rest are listed by their names. */
const MOST_OPENED = 200;
const MOST_DESCRIPTION_BYTES = 16 * 2 ** 20;

export interface StoreContents {
  snapshots: StoredSnapshot[];
  /** A sentence about each file that could not be used. */
  unreadable: string[];
}

/** What reading one file gave. */
type Reading = Partial<StoreContents>;

/** Finds the snapshots in a store. It remembers what each file said, and reads again only those that have changed. */
export class StoredFiles {
  private readings = new Map<string, Reading>();
  private identities = '';

  constructor(private readonly store: FileStore) {}

  async find(identities: string[], isRecorded: (id: string) => boolean): Promise<StoreContents> {
    const earlier = this.identities === identities.join() ? this.readings : new Map<string, Reading>();
    const readings = new Map<string, Reading>();
    const unreadable: string[] = [];
    async function once(file: StoredFile, read?: () => Promise<Reading>): Promise<Reading> {
      try {
        const version = [file.key, file.bytes, file.modifiedAt, file.etag].join();
        const reading = earlier.get(version) ?? (await read?.());
        if (reading) readings.set(version, reading);
        unreadable.push(...(reading?.unreadable ?? []));
        return reading ?? {};
      } catch (error) {
        // The store may give it the next time, so this is not remembered.
        const fault = `The file ${file.key} cannot be read. ${storeFailure(error).message}`;
        unreadable.push(fault);
        return { unreadable: [fault] };
      }
    }

    const files = await this.allFiles();
    const documents = new Documents(this.store, async () => identities);
    const descriptions = await mapAtOnce(
      READS_AT_ONCE,
      files.filter(({ key }) => key.startsWith(DESCRIPTIONS)),
      (file) => once(file, () => readDescription(documents, file)),
    );
    const described = new Map(
      descriptions.flatMap(({ snapshots = [] }) => snapshots.map((each) => [each.key, each] as const)),
    );
    const owners = new Map<string, Partial<StoredSnapshot> | undefined>();
    for (const { clusterPath, namespace, controlPlane } of described.values())
      owners.set(clusterPath, { namespace, controlPlane });

    const found = files.flatMap((file) => {
      const snapshot = described.get(file.key) ?? namedSnapshot(file.key, file.bytes);
      if (!snapshot || isRecorded(snapshot.id)) return [];
      if (snapshot.bytes !== file.bytes) unreadable.push(`The file ${file.key} ${DAMAGED}`);
      if (snapshot.isProven) return snapshot.bytes === file.bytes ? { ...file, snapshot } : [];
      const { clusterPath } = snapshot;
      if (!owners.has(clusterPath)) owners.set(clusterPath, firstOwnerOf(clusterPath));
      return { ...file, snapshot: { ...snapshot, ...owners.get(clusterPath) } };
    });

    const unproven = found
      .filter(({ snapshot }) => !snapshot.isProven)
      .sort((a, b) => compareText(b.snapshot.id, a.snapshot.id));
    const unusable = new Set<string>();
    let opened = 0;
    await mapAtOnce(READS_AT_ONCE, unproven, async (file) => {
      const open = (): Promise<Reading> => (opened++, this.tryToOpen(file.key, identities));
      if ((await once(file, opened < MOST_OPENED ? open : undefined)).unreadable) unusable.add(file.key);
    });

    [this.readings, this.identities] = [readings, identities.join()];
    return { snapshots: bestOfEach(found.filter(({ key }) => !unusable.has(key))), unreadable: unreadable.sort() };
  }

  private async allFiles(): Promise<StoredFile[]> {
    const files: StoredFile[] = [];
    try {
      for await (const file of this.store.list('')) files.push(file);
    } catch (error) {
      if (!isRefused(error)) rethrowStoreFailure(error);
      throw snapshotFailure(
        `${storeFailure(error).message} To find the snapshots there, Planedeck must be allowed to list it, which in S3 is s3:ListBucket.`,
      );
    }
    return files;
  }

  /** Whether our key opens the start of a file. */
  private async tryToOpen(key: string, identities: string[]): Promise<Reading> {
    const chunks = decryptUnproven(this.store, key, identities);
    try {
      await chunks.next();
      return {};
    } catch (error) {
      if (!(error instanceof UnusableFile)) throw error;
      return { unreadable: [messageOf(error)] };
    } finally {
      await chunks.return(undefined);
    }
  }
}

async function readDescription(documents: Documents, { key, bytes }: StoredFile): Promise<Reading> {
  const { value, fault } =
    bytes > MOST_DESCRIPTION_BYTES ? { value: undefined, fault: DAMAGED } : await documents.open(key);
  if (fault) return { unreadable: [`The file ${key} ${fault}`] };
  if (value === undefined) return {};
  const { data } = descriptionSchema.safeParse(value);
  if (!data) return { unreadable: [`The file ${key} was written by a later release. Upgrade Planedeck to read it.`] };
  const [, installation = ''] = key.split('/');
  return {
    snapshots: Object.entries(data.snapshots).map(([file, journal]) => describedSnapshot(file, journal, installation)),
  };
}
