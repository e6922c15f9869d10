import type { ContentsJournal } from './journal';

/*
 * A snapshot that came from a file. It belongs to a namespace as a whole, so its holder has no name, and a right that is
 * limited to one control plane does not reach it. The pages use this too, so it loads no schema.
 */

export const UPLOADS = {
  /** For each namespace. None is removed to make room: one more is refused. */
  count: 10,
  days: 30,
  /** As it is sent. */
  bytes: 1_000_000_000,
  /** Node itself gives a request five minutes to arrive. */
  minutes: 4,
};

/** The phase of an upload's record while its bytes arrive. The record comes first, so that a crash leaves no stray file. */
export const UPLOADING = 'Uploading';

/** Stands where a cluster path would, in the record and in the store. No cluster path has a dot. */
export const uploadsPath = (namespaceUid: string): string => `uploads.${namespaceUid}`;

export const isUpload = (journal: ContentsJournal): boolean => 'purpose' in journal && journal.purpose === 'uploaded';
export const isUploading = ({ phase }: ContentsJournal): boolean => phase === UPLOADING;

/** When an upload is erased. One that is still arriving a minute after its time was left by a process that died. */
export function uploadKeptUntil(journal: ContentsJournal): string {
  const minutes = isUploading(journal) ? UPLOADS.minutes + 1 : UPLOADS.days * 24 * 60;
  return new Date(Date.parse(journal.history[0]?.at ?? '') + minutes * 60_000).toISOString();
}

/** Why a namespace with these other uploads cannot have one more now, if it cannot. */
export function uploadObstacle(others: ContentsJournal[], now: number): 'busy' | 'full' | undefined {
  if (others.filter((each) => !isUploading(each)).length >= UPLOADS.count) return 'full';
  return others.some((each) => isUploading(each) && Date.parse(uploadKeptUntil(each)) > now) ? 'busy' : undefined;
}
