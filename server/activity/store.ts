import { isoTime } from '@/lib/activity/entries';
import type { Manager } from '../cluster/manager';
import type { Snapshots } from '../snapshots/snapshots';
import { Documents } from '../snapshots/storage/documents';
import { ActivityFiles, type FileCache } from './files';

const DEFAULT_RETENTION = 365 * 86_400;

/** In seconds. */
export const retentionOf = ({ config }: Manager): number => config.activityRetention ?? DEFAULT_RETENTION;

/** Entries from before this time have aged out. */
export const cutoffOf = (manager: Manager): string => isoTime(Date.now() - retentionOf(manager) * 1000);

/** For one piece of work, which reads the key's Secret once at most. The default is this installation's files. */
export async function openFiles(
  snapshots: Snapshots,
  { installation, cache }: { installation?: string; cache?: FileCache } = {},
): Promise<ActivityFiles> {
  let keys: Promise<string[]> | undefined;
  const documents = new Documents(await snapshots.store(), () => (keys ??= snapshots.key.required()));
  return new ActivityFiles(documents, installation ?? (await snapshots.installation()), cache);
}
