import { setImmediate } from 'node:timers/promises';
import { AppError } from '@/lib/errors';
import { parseExactly } from '@/lib/kube/exact-json';
import { FIELD_MANAGER, type KubeObject, type ObjectMeta, type Ref } from '@/lib/kube/object';
import { resourcePath, typeMeta, type Resource } from '@/lib/kube/resources';
import type { Mapper } from '@/lib/mapper/mapper';
import type { Scope } from '@/lib/schemas/scope';
import type { Connection } from './connection';
import { Discovery } from './discovery';
import { ignoring, KubeError, type Principal } from './errors';
import { exchange, readText, type KubeCall } from './transport';

export interface Selection {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Leaves out everything but `metadata`. */
  metadataOnly?: boolean;
}

interface ListOptions<T> {
  signal?: AbortSignal;
  each?(object: T): T;
  pageSize?: number;
}

export interface DryRun {
  dryRun?: boolean;
}

export interface WriteOptions extends DryRun {
  subresource?: 'status';
  signal?: AbortSignal;
}

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

const PAGE_SIZE = 2000;
const LIST_TIMEOUT_MS = 60_000;
const WATCH_SECONDS = 30;
const WATCH_GRACE_MS = 10_000;

const metadataAs = (kind: string): string => `application/json;as=${kind};g=meta.k8s.io;v=v1`;

const REVIEW = /^\/apis\/(authorization|authentication)\.k8s\.io\//;

export const readOnlyRefusal = (): AppError => new AppError('ReadOnly', 'Planedeck was started with --read-only.');

/** Neither a review nor a dry run stores anything. A delete says in its body that it is a dry run. */
export function isWrite({ method, path, query, body }: KubeCall): boolean {
  const dryRun = method === 'DELETE' ? (body as { dryRun?: unknown } | undefined)?.dryRun : query?.dryRun;
  return method !== 'GET' && !dryRun && !REVIEW.test(path);
}

/** Raw JSON in and out: the client library's serializer silently drops the fields that it does not know. */
export class KubeClient {
  private readonly discovery = new Discovery(this);

  constructor(
    private readonly connection: Connection,
    readonly principal: Principal,
    /** For every request that sets none of its own. */
    private readonly limits: Pick<KubeCall, 'maxBytes' | 'signal' | 'timeoutMs'> = {},
    readonly canWrite = true,
    /** Hears of each request but a watch before it leaves, and may hold it back. */
    private readonly before?: (call: KubeCall) => Promise<void> | undefined,
  ) {}

  /** The same identity, but every write is refused before it is sent. */
  withoutWrites(): KubeClient {
    return new KubeClient(this.connection, this.principal, this.limits, false, this.before);
  }

  async request<T>(call: KubeCall): Promise<T> {
    return (await this.revalidate(call))?.body as T;
  }

  /** For a write that may either create or change an object, as an apply does. */
  async upsert<T>(given: KubeCall): Promise<{ object: T; isCreated: boolean }> {
    const answer = await this.answer(given);
    return { object: answer.body as T, isCreated: answer.status === 201 };
  }

  /** The answer with its ETag, or undefined if the call's `etag` still holds. */
  async revalidate(given: KubeCall): Promise<{ body: unknown; etag?: string } | undefined> {
    const { status, ...answer } = await this.answer(given);
    return status === 304 ? undefined : answer;
  }

  private async answer(given: KubeCall): Promise<{ status?: number; body: unknown; etag?: string }> {
    if (!this.canWrite && isWrite(given)) throw readOnlyRefusal();
    if (this.before) await this.before(given);
    const call = { ...this.limits, ...given, signal: given.signal ?? this.limits.signal };
    return exchange(this.connection, this.principal, call, async (response) => {
      const text = await readText(response, this.principal, call);
      const { statusCode: status, headers } = response;
      if (status === 304) return { status, body: undefined };
      return { status, body: call.exact ? parseExactly(text) : (call.codec ?? JSON).parse(text), etag: headers.etag };
    });
  }

  /** The cluster's types as they are now. Asking again costs two 304s. */
  mapper(): Promise<Mapper> {
    return this.discovery.mapper();
  }

  async isReady(): Promise<boolean> {
    const call: KubeCall = { method: 'GET', path: '/readyz', accept: '*/*' };
    return exchange(this.connection, this.principal, call, async (response) => void response.resume()).then(
      () => true,
      () => false,
    );
  }

  /** The resource's scope, or undefined if the cluster does not serve it. */
  async scopeOf(resource: Resource): Promise<Scope | undefined> {
    return (await this.discovery.typeOf(resource))?.scope;
  }

  get<T extends KubeObject>(resource: Resource<T>, ref: Ref): Promise<T | undefined> {
    return this.request<T>({ method: 'GET', path: resourcePath(resource, ref) }).catch(ignoring(404));
  }

  /** Every page. `each` sees an object as it arrives, so that a caller can trim a long list early. */
  async list<T extends KubeObject>(
    resource: Resource<T>,
    { namespace, metadataOnly, ...selectors }: Selection = {},
    { signal, each = (object) => object, pageSize = PAGE_SIZE }: ListOptions<T> = {},
  ): Promise<{ items: T[]; resourceVersion: string }> {
    type Page = { items: T[] | null; metadata: { resourceVersion: string; continue?: string } };
    const fetchPage = (from?: string): Promise<Page> =>
      this.request<Page>({
        method: 'GET',
        path: resourcePath(resource, { namespace }),
        query: { ...selectors, limit: pageSize, continue: from },
        accept: metadataOnly ? metadataAs('PartialObjectMetadataList') : undefined,
        timeoutMs: LIST_TIMEOUT_MS,
        signal,
      });
    const items: T[] = [];
    const take = (page: Page): void => page.items?.forEach((item) => items.push(each(item)));

    let page = await fetchPage();
    while (page.metadata.continue) {
      // The next request leaves first, so that the API server works on it meanwhile.
      const current = page;
      [page] = await Promise.all([fetchPage(current.metadata.continue), setImmediate().then(() => take(current))]);
    }
    take(page);
    return { items, resourceVersion: page.metadata.resourceVersion };
  }

  /** Resolves when the server ends the watch. One that hangs past that time is cut off here. */
  watch<T extends KubeObject>(
    resource: Resource<T>,
    { namespace, metadataOnly, ...selectors }: Selection,
    options: { resourceVersion: string; signal: AbortSignal; onOpen(): void; onEvent(event: WatchEvent<T>): void },
  ): Promise<void> {
    const timeoutSeconds = Math.round(WATCH_SECONDS * (1 + Math.random()));
    const call: KubeCall = {
      method: 'GET',
      path: resourcePath(resource, { namespace }),
      query: {
        ...selectors,
        watch: true,
        allowWatchBookmarks: true,
        resourceVersion: options.resourceVersion,
        timeoutSeconds,
      },
      accept: metadataOnly ? metadataAs('PartialObjectMetadata') : undefined,
      timeoutMs: timeoutSeconds * 1000 + WATCH_GRACE_MS,
      signal: options.signal,
    };
    return exchange(this.connection, this.principal, call, async (response) => {
      options.onOpen();
      let unfinished = '';
      for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
        const lines = (unfinished + chunk).split('\n');
        unfinished = lines.pop() ?? '';
        for (const line of lines) {
          const event = JSON.parse(line) as
            WatchEvent<T> | { type: 'ERROR'; object: { code: number; message: string } };
          if (event.type === 'ERROR') throw new KubeError(this.principal, event.object.code, event.object);
          options.onEvent(event);
        }
      }
    });
  }

  create<T extends KubeObject>(resource: Resource<T>, object: T, options: WriteOptions = {}): Promise<T> {
    const { namespace } = object.metadata;
    return this.write('POST', resource, { namespace }, { ...typeMeta(resource), ...object }, options);
  }

  /** Replaces the object, if it still has the resourceVersion that it carries. */
  update<T extends KubeObject>(resource: Resource<T>, object: T, options: WriteOptions = {}): Promise<T> {
    return this.write('PUT', resource, object.metadata, { ...typeMeta(resource), ...object }, options);
  }

  /** A JSON merge patch, which leaves unknown fields alone. With `metadata.resourceVersion` it is conditional. */
  patch<T extends KubeObject>(resource: Resource<T>, ref: Ref, patch: object, options: WriteOptions = {}): Promise<T> {
    return this.write('PATCH', resource, ref, patch, options);
  }

  /** Server-side apply, taking over whatever fields it names. */
  apply<T extends KubeObject>(resource: Resource<T>, object: T): Promise<T> {
    return this.request({
      method: 'PATCH',
      path: resourcePath(resource, object.metadata),
      query: { fieldManager: FIELD_MANAGER, force: true },
      contentType: 'application/apply-patch+yaml',
      body: { ...typeMeta(resource), ...object },
    });
  }

  /** The uid and resourceVersion, where given, are preconditions. An object that is already gone is no error. */
  async delete(
    resource: Resource,
    { namespace, name, uid, resourceVersion }: ObjectMeta,
    options: WriteOptions = {},
  ): Promise<void> {
    await this.request({
      method: 'DELETE',
      path: resourcePath(resource, { namespace, name }),
      // With a body, the API server ignores options in the query.
      body: { preconditions: { uid, resourceVersion }, dryRun: options.dryRun ? ['All'] : undefined },
      signal: options.signal,
    }).catch(ignoring(404));
  }

  private write<T>(
    method: KubeCall['method'],
    resource: Resource,
    at: Partial<Ref>,
    body: object,
    { dryRun, subresource, signal }: WriteOptions,
  ): Promise<T> {
    const path = resourcePath(resource, at, subresource);
    const contentType = method === 'PATCH' ? 'application/merge-patch+json' : undefined;
    const query = { fieldManager: FIELD_MANAGER, dryRun: dryRun ? 'All' : undefined };
    return this.request({ method, path, query, body, contentType, signal, repeatable: dryRun });
  }
}
