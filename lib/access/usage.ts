import { z } from 'zod';
import { capFairly, jsonBytes } from '../fit';
import { keyOf } from '../kube/object';
import { jsonFormat, type StoredRecord } from '../state';
import { downloadSchema, insideCredentialSchema, type InsideCredential } from './api';
import { UNKNOWN_MAKER } from './levels';

/** A last use is stored again only once it is this old. */
export const USE_PRECISION_MS = 5 * 60_000;
export const TRACES_CAP = 200;
/** Room for that many with ordinary names. Long names take their own maker's room, and do not make the record larger. */
const CREDENTIALS_BYTES = 48 * 1024;
const LONGEST_CREDENTIAL = 4 * 1024;

const usageSchema = z.object({
  lastUsedAt: z.string().optional(),
  downloads: z.array(downloadSchema),
  credentials: z.array(insideCredentialSchema),
});

/** Who has been in a control plane, in ways that outlast their membership. Newest first. */
export type PathUsage = z.infer<typeof usageSchema>;
export const UNUSED: PathUsage = { downloads: [], credentials: [] };

/** With `isUnknown` the record could not be read, so its empty lists do not mean that nobody has been there. */
export type ReportedUsage = PathUsage & { isUnknown?: true };

/** Its id is the cluster path, since these credentials go with the data: through a move, and through Retain. */
export const USAGE_FORMAT: StoredRecord<PathUsage> = {
  ...jsonFormat({ record: 'usage', version: '1' }, 'usage', usageSchema),
  fit: (usage) => ({ ...usage, credentials: capFairly(usage.credentials, CREDENTIALS_BYTES, jsonBytes) }),
};

export function withDownload(usage: PathUsage, download: PathUsage['downloads'][number]): PathUsage {
  const others = usage.downloads.filter(
    (each) => each.user !== download.user && stillWorks(each, Date.parse(download.at)),
  );
  return { ...usage, downloads: [download, ...others].slice(0, TRACES_CAP) };
}

export const stillWorks = ({ until }: PathUsage['downloads'][number], now: number): boolean =>
  !until || Date.parse(until) > now;

/** The downloads that still work, but for those known to be a platform admin's. */
export function heldByMembers({ downloads }: PathUsage, now: number): PathUsage['downloads'] {
  return downloads.filter((each) => !each.platformAdmin && stillWorks(each, now));
}

/** The list is full or has lost its makers' names, so a credential that has left it need not have been deleted. */
export function mayLackCredentials({ credentials }: PathUsage): boolean {
  const isFull = credentials.length >= TRACES_CAP || jsonBytes(credentials) > CREDENTIALS_BYTES - LONGEST_CREDENTIAL;
  return isFull || credentials.some(({ user }) => user === UNKNOWN_MAKER);
}

/** Why a control plane could be in use without the proxy seeing it, if it could. It follows "because". */
export function unseenUseOf({ isUnknown, downloads, credentials }: ReportedUsage, now: number): string | undefined {
  if (isUnknown) return 'its usage record cannot be read';
  if (downloads.some((each) => stillWorks(each, now))) return 'a shared kubeconfig that was downloaded still works';
  return credentials.length > 0 ? 'credentials that bypass the proxy were made inside it' : undefined;
}

export function withCredential(
  usage: PathUsage,
  { isGone, ...made }: InsideCredential & { isGone: boolean },
): PathUsage {
  const isOutdated = (each: InsideCredential): boolean =>
    each.resource === made.resource && keyOf(each) === keyOf(made) && (isGone || each.user === made.user);
  const others = usage.credentials.filter((each) => !isOutdated(each));
  const known = usage.credentials.find(isOutdated);
  const via = made.via || (known?.via ?? '');
  // A pipeline may ask for a token every second, and a new time alone is not worth a write.
  if (!isGone && known?.via === via && Date.parse(made.at) - Date.parse(known.at) < USE_PRECISION_MS) return usage;
  return { ...usage, credentials: isGone ? others : capFairly([{ ...made, via }, ...others], TRACES_CAP) };
}
