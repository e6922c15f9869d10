import { z } from 'zod';
import { capFairly } from '../activity/record';
import { keyOf, type Ref } from '../kube/object';
import { parseJson, STATE_NAMESPACE, type StoredRecord } from '../state';
import { downloadSchema, insideCredentialSchema, type InsideCredential } from './api';

/** A last use is stored again only once it is this old. */
export const USE_PRECISION_MS = 5 * 60_000;
export const TRACES_CAP = 200;

const usageSchema = z.object({
  lastUsedAt: z.string().optional(),
  downloads: z.array(downloadSchema),
  credentials: z.array(insideCredentialSchema),
});

/** Who has been in a control plane, in ways that outlast their membership. Newest first. */
export type PathUsage = z.infer<typeof usageSchema>;
export const UNUSED: PathUsage = { downloads: [], credentials: [] };

export const USAGE_FORMAT: StoredRecord<PathUsage> = {
  record: 'usage',
  version: '1',
  schema: z.object({ usage: z.preprocess(parseJson, usageSchema) }).transform(({ usage }) => usage),
  encode: (usage) => ({ usage: JSON.stringify(usage) }),
};

/** By cluster path, since these credentials go with the data: through a move, and through Retain. */
export const usageRef = (path: string): Required<Ref> => ({ namespace: STATE_NAMESPACE, name: `usage-${path}` });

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

export function withCredential(
  usage: PathUsage,
  { isGone, ...made }: InsideCredential & { isGone: boolean },
): PathUsage {
  const isOutdated = (each: InsideCredential): boolean =>
    each.resource === made.resource && keyOf(each) === keyOf(made) && (isGone || each.user === made.user);
  const others = usage.credentials.filter((each) => !isOutdated(each));
  const via = made.via || (usage.credentials.find(isOutdated)?.via ?? '');
  return { ...usage, credentials: isGone ? others : capFairly([{ ...made, via }, ...others], TRACES_CAP) };
}
