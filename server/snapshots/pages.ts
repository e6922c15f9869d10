import { setImmediate } from 'node:timers/promises';
import { NAMESPACES, resourcePath, type Resource } from '@/lib/kube/resources';
import type { Content } from '@/lib/snapshots/contents';
import { parseLossless, splitList, stringifyLossless, type Unparsed } from '@/lib/snapshots/json';
import { KubeClient } from '../kube/client';
import { isKubeError } from '../kube/errors';

export const LOSSLESS = { parse: parseLossless, stringify: stringifyLossless };

/** Pages are sized by the objects seen so far, so that memory does not depend on how large those are. */
const PAGE = { first: 100, most: 2000, aimedBytes: 3 * 2 ** 20, mostBytes: 8 * 2 ** 20 };
/** The largest object that etcd holds, as JSON. */
const ONE_OBJECT_BYTES = 16 * 2 ** 20;

export interface Page<Item = Content> {
  items: Item[];
  resourceVersion: string;
}

type Listed<Item = Content> = { items: Item[] | null; metadata: { resourceVersion: string; continue?: string } };

export interface Pages<Item> extends AsyncIterable<Page<Item>> {
  /** The first page, for a caller that reads ahead. Undefined if it has failed. */
  first: Promise<Item[] | undefined>;
}

/** A type's objects, with `at` as they were at that resourceVersion. The first request leaves at once. */
export function listPages(client: KubeClient, type: Resource, at?: string): AsyncIterable<Page> {
  return pagesOf(client, type, at, (text) => parseLossless(text) as Listed);
}

/** The same with each object as the server wrote it, so that saving one costs no `JSON.stringify`. */
export function listUnparsed(client: KubeClient, type: Resource, at?: string): Pages<Unparsed> {
  return pagesOf(client, type, at, (text) => {
    const { rest, items } = splitList(text);
    return { ...(JSON.parse(rest) as Listed), items };
  });
}

function pagesOf<Item>(
  client: KubeClient,
  type: Resource,
  at: string | undefined,
  parse: (text: string) => Listed<Item>,
): Pages<Item> {
  let limit = PAGE.first;
  async function fetchPage(cursor?: string): Promise<Listed<Item>> {
    const pin = at && !cursor && { resourceVersion: at, resourceVersionMatch: 'Exact' };
    let size = 0;
    const codec = { ...LOSSLESS, parse: (text: string) => ((size = text.length), parse(text)) };
    const maxBytes = limit > 1 ? PAGE.mostBytes : ONE_OBJECT_BYTES;
    try {
      const page = await client.request<Listed<Item>>({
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
  const ahead = (cursor?: string): Promise<Listed<Item>> => {
    const page = fetchPage(cursor);
    page.catch(() => undefined);
    return page;
  };

  const first = ahead();
  return {
    first: first.then(
      ({ items }) => items ?? [],
      () => undefined,
    ),
    async *[Symbol.asyncIterator]() {
      for (let next: typeof first | undefined = first; next;) {
        const { items, metadata }: Listed<Item> = await next;
        next = metadata.continue ? ahead(metadata.continue) : undefined;
        // The next request leaves first, so that the API server works on it meanwhile.
        if (next) await setImmediate();
        yield { items: items ?? [], resourceVersion: metadata.resourceVersion };
      }
    },
  };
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
