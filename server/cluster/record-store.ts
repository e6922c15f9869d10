import type { KubeObject, Ref } from '@/lib/kube/object';
import { Index, Store } from '@/lib/kube/store';
import { readRecord, RECORD_LABEL, recordSelector, STATE_NAMESPACE, type StoredRecord } from '@/lib/state';
import { ignoring } from '../kube/errors';
import type { Manager } from './manager';
import type { NoticeHub } from './notices';
import { Records, type Decoded } from './records';

interface Options<T> {
  /** What is off without the watch, as the subject of a sentence. */
  feature: string;
  /** Other kinds that share the watch and the cache, so that changes to all of them arrive in order. */
  alongside?: StoredRecord<T>[];
  /** Reduces the content to what the cache keeps of it. */
  keep?(content: T): T;
}

export type Readable<T> = KubeObject & { content: T };

/**
 * One kind of record, with a cache that every replica keeps current. The status page lists those that are unreadable.
 * The content must be plain JSON, since the cache shares equal parts between records.
 */
export class RecordStore<T> extends Records<T> {
  readonly cache: Store<Decoded<T>>;
  private readonly watch;

  constructor(
    private readonly manager: Pick<Manager, 'service' | 'watches' | 'sweep'>,
    format: StoredRecord<T>,
    { feature, alongside = [], keep = (content) => content }: Options<T>,
  ) {
    const cache = new Store<Decoded<T>>();
    super(manager.service, format, cache);
    this.cache = cache;
    const formats = [format, ...alongside];
    this.watch = manager.watches.add<Decoded<T>>(this.resource, cache, {
      feature,
      namespace: STATE_NAMESPACE,
      labelSelector: recordSelector(...formats),
      keep(stored) {
        const kind = formats.find(({ record }) => record === stored.metadata.labels?.[RECORD_LABEL]);
        const content = readRecord(kind ?? format, stored);
        return { metadata: { ...stored.metadata, managedFields: undefined }, content: content && keep(content) };
      },
    });
    cache.subscribe((next, previous) => {
      const name = `${this.resource.kind} ${(next ?? previous)?.metadata.name}`;
      if (next && next.content === undefined) manager.watches.unreadableRecords.add(name);
      else manager.watches.unreadableRecords.delete(name);
    });
  }

  /** The cache can be believed. */
  get isCurrent(): boolean {
    return this.watch.isCurrent;
  }

  /** Reads and writes one of the kinds that are `alongside`. */
  of<Kind extends T>(format: StoredRecord<Kind>): Records<Kind> {
    return new Records(this.client, format, this.cache);
  }

  cached(id: string): Decoded<T> | undefined {
    return this.cache.get(this.ref(id));
  }

  idOf({ metadata }: KubeObject): string {
    return metadata.name.slice(this.ref('').name.length + 1);
  }

  readable(): Readable<T>[] {
    return [...this.cache.values()].filter((each): each is Readable<T> => each.content !== undefined);
  }

  /** Returns a function that finds the cached contents with a key. */
  index(keyOf: (content: T) => string | undefined): (key: string) => T[] {
    const index = new Index(this.cache, ({ content }) => (content === undefined ? undefined : keyOf(content)));
    return (key) => index.get(key).map(({ content }) => content as T);
  }

  /** Tells browsers of each change, as one to the control plane that the record is about. */
  announce(notices: NoticeHub, controlPlaneOf: (content: T) => Ref): void {
    this.cache.subscribe((next, previous) => {
      const content = (next ?? previous)?.content;
      if (content === undefined) return;
      const { namespace, name } = controlPlaneOf(content);
      notices.publish({ topic: 'control-plane', namespace, name });
    });
  }

  /**
   * Has the leader remove the records that `expired` picks, once a minute. It removes nothing on the word of a stale
   * cache, no unreadable record, and none that has changed since it was picked. It returns one such sweep.
   */
  sweep(expired: (records: Readable<T>[]) => KubeObject[] | Promise<KubeObject[]>): () => Promise<void> {
    const once = async (): Promise<void> => {
      if (!this.isCurrent || !this.manager.watches.guardsAreCurrent) return;
      for (const { metadata } of await expired(this.readable()))
        await this.client.delete(this.resource, metadata).catch(ignoring(409));
    };
    this.manager.sweep(once);
    return once;
  }
}
