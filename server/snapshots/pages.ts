import { NAMESPACES, resourcePath, type Resource } from '@/lib/kube/resources';
import type { Content } from '@/lib/snapshots/contents';
import { parseLossless, stringifyLossless } from '@/lib/snapshots/json';
import { KubeClient } from '../kube/client';
import { isKubeError } from '../kube/errors';

export const LOSSLESS = { parse: parseLossless, stringify: stringifyLossless };

/** Pages are sized by the objects seen so far, so that memory does not depend on how large those are. */
const PAGE = { first: 100, most: 1000, aimedBytes: 2 ** 20, mostBytes: 4 * 2 ** 20 };
/** The largest object that etcd holds, as JSON. */
const ONE_OBJECT_BYTES = 16 * 2 ** 20;

export interface Page {
  items: Content[];
  resourceVersion: string;
}

type Listed = { items: Content[] | null; metadata: { resourceVersion: string; continue?: string } };

/** A type's objects, with `at` as they were at that resourceVersion. The first request leaves at once. */
export function listPages(client: KubeClient, type: Resource, at?: string): AsyncIterable<Page> {
  let limit = PAGE.first;
  async function fetchPage(cursor?: string): Promise<Listed> {
    const pin = at && !cursor && { resourceVersion: at, resourceVersionMatch: 'Exact' };
    let size = 0;
    const codec = { ...LOSSLESS, parse: (text: string) => ((size = text.length), parseLossless(text)) };
    const maxBytes = limit > 1 ? PAGE.mostBytes : ONE_OBJECT_BYTES;
    try {
      const page = await client.request<Listed>({
        method: 'GET',
        path: resourcePath(type),
        query: { ...pin, limit, continue: cursor },
        codec,
        maxBytes,
      });
      limit = Math.min(PAGE.most, Math.ceil(((page.items?.length || limit) * PAGE.aimedBytes) / size));
      return page;
    } catch (error) {
      if (!isKubeError(error, 413) || limit === 1) throw error;
      limit = Math.ceil(limit / 8);
      return fetchPage(cursor);
    }
  }
  /** It may fail before anyone waits for it. */
  const ahead = (cursor?: string): Promise<Listed> => {
    const page = fetchPage(cursor);
    page.catch(() => undefined);
    return page;
  };

  let next: Promise<Listed> | undefined = ahead();
  return (async function* () {
    while (next) {
      const { items, metadata }: Listed = await next;
      next = metadata.continue ? ahead(metadata.continue) : undefined;
      yield { items: items ?? [], resourceVersion: metadata.resourceVersion };
    }
  })();
}

/** The resourceVersion that a control plane has reached. */
export async function latestVersion(client: KubeClient): Promise<string> {
  const { metadata } = await client.request<Listed>({
    method: 'GET',
    path: resourcePath(NAMESPACES),
    query: { limit: 1 },
  });
  return metadata.resourceVersion;
}

/**
 * Why one type or object failed, for the report. It throws instead if the whole control plane is at fault, which the
 * engine waits out. A tenant's webhook or extension that is down gives the same statuses, so the server itself is asked.
 */
export async function reasonOf(client: KubeClient, type: string, error: unknown): Promise<string> {
  if (!isKubeError(error) || error.status === 401 || error.status === 429) throw error;
  if (error.status === 0 || error.status === 403 || error.status >= 500) await latestVersion(client);
  if (error.status === 0 && !/no answer in/.test(error.message)) throw error;
  // A webhook may quote the object that it refuses.
  if (type === 'secrets')
    return `The control plane answered ${error.status} ${error.reason}. Its message may quote the Secret, so it is not shown.`;
  return /immutable|cannot change|may not change/.test(error.message)
    ? `Delete it, and restore again. ${error.message}`
    : error.message;
}
