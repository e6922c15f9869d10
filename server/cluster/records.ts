import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { ConfigMap } from '@/lib/kube/core';
import { mergePatched } from '@/lib/kube/merge-patch';
import type { KubeObject, Ref } from '@/lib/kube/object';
import { CONFIG_MAPS, SECRETS, type Resource } from '@/lib/kube/resources';
import type { ReadonlyStore } from '@/lib/kube/store';
import { buildRecord, readRecord, recordRef, unreadableRecord, type StoredRecord } from '@/lib/state';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { isKubeError, KubeError, retryPatiently } from '../kube/errors';
import { seenIn, untilCached } from './seen';

/** A value in a Secret's `data`. */
export const secretBytes = z.string().transform((text) => Buffer.from(text, 'base64'));

export function secretData(content: Record<string, Buffer | string>): Record<string, string> {
  return Object.fromEntries(Object.entries(content).map(([key, each]) => [key, Buffer.from(each).toString('base64')]));
}

/** A record as it was read. */
export interface Decoded<T> extends KubeObject {
  /** Undefined if this release cannot read it. */
  content?: T;
}

/** Reads and writes one kind of record at the API server. An unreadable record is never taken for empty, nor overwritten. */
export class Records<T> {
  protected readonly resource: Resource<ConfigMap>;

  /** With a cache, a write resolves once it has arrived there, so that the writer's next request finds it. */
  constructor(
    protected readonly client: KubeClient,
    readonly format: StoredRecord<T>,
    private readonly waitsFor?: ReadonlyStore<KubeObject>,
  ) {
    this.resource = format.isSecret ? SECRETS : CONFIG_MAPS;
  }

  ref(id: string): Required<Ref> {
    return recordRef(this.format, id);
  }

  /** For a caller that needs the metadata, or that has its own answer to an unreadable record. */
  async fetch(id: string): Promise<Decoded<T> | undefined> {
    const stored = await this.client.get(this.resource, this.ref(id));
    return stored && { metadata: stored.metadata, content: readRecord(this.format, stored) };
  }

  /** Resolves to undefined if there is no record, and rejects if it is unreadable. */
  async read(id: string): Promise<T | undefined> {
    return this.decode(await this.client.get(this.resource, this.ref(id)));
  }

  /** Fails with 409 if the record exists. */
  async create(id: string, content: T, annotations?: Record<string, string>): Promise<void> {
    const record = buildRecord(this.format, this.ref(id).name, content);
    await this.put(mergePatched(record, { metadata: { annotations } }));
  }

  /** For a record that was read, and could be. It fails with 409 if the record has changed since. */
  async replace({ metadata }: KubeObject, content: T): Promise<void> {
    await this.put(buildRecord(this.format, metadata.name, content), { metadata });
  }

  /**
   * Reads a record afresh, and writes what `change` makes of its content, unless that is undefined or the same. `change`
   * gets undefined where there is no record yet, and runs again if another replica writes first. It resolves to the
   * content as it is afterwards.
   */
  change<Next extends T | undefined>(
    id: string,
    change: (content: T | undefined) => Next | Promise<Next>,
  ): Promise<T | Next> {
    return retryPatiently(async () => {
      const stored = await this.client.get(this.resource, this.ref(id));
      const content = this.decode(stored);
      // Decoding may put the keys in another order than the stored text has, and that is no change.
      const unchanged = content === undefined ? undefined : this.format.encode(content);
      const next = await change(content);
      if (next === undefined) return content ?? next;
      const record = buildRecord<T>(this.format, this.ref(id).name, next);
      if ([unchanged, stored?.data].some((data) => isDeepStrictEqual(record.data, data))) return next;
      await this.put(record, stored).catch((error: unknown) => {
        // It was deleted meanwhile, which is a conflict like any other.
        throw stored && isKubeError(error, 404) ? new KubeError(error.principal, 409, error) : error;
      });
      return next;
    });
  }

  /** The record's content, which is made at first need. All replicas get the same. */
  async ensure(id: string, make: () => Promise<T>): Promise<T> {
    return (await this.change(id, (content) => (content === undefined ? make() : undefined))) as T;
  }

  /** Given a record and not its id, this fails with 409 if the record has changed since it was read. */
  async remove(which: string | KubeObject): Promise<void> {
    const metadata = typeof which === 'string' ? this.ref(which) : which.metadata;
    const cache = this.waitsFor;
    const uid = cache?.get(metadata)?.metadata.uid;
    await this.client.delete(this.resource, metadata);
    if (cache && uid) await untilCached(cache, () => cache.get(metadata)?.metadata.uid !== uid);
  }

  private decode(stored: ConfigMap | undefined): T | undefined {
    const content = stored && readRecord(this.format, stored);
    if (stored && content === undefined) throw unreadableRecord(stored.metadata, this.format);
    return content;
  }

  /** Creates the record, or replaces the data of `stored`. Either fails with 409 if someone else has written first. */
  protected async put(record: ConfigMap, stored?: ConfigMap): Promise<ConfigMap> {
    const written = await (stored
      ? this.client.update(this.resource, { ...stored, data: record.data })
      : createWithNamespace(this.client, this.resource, record));
    if (this.waitsFor) await seenIn(this.waitsFor, written);
    return written;
  }
}
