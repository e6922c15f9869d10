import { LRUCache } from 'lru-cache';
import type { Mapper } from '@/lib/mapper/mapper';
import { TypeTables } from '@/lib/mapper/tables';
import type { KubeClient } from '../kube/client';
import { discoverOwn, type OwnTypes } from './own-types';

const IDLE_MS = 5 * 60_000;
/** Shared types count for each control plane that has them, so that tables of one's own cannot get round the limit. */
const MAX_TYPES = 1_000_000;

/** The tables of the control planes that someone has looked at lately. Nothing keeps them current in between. */
export class KnownTypes {
  private readonly tables = new TypeTables();
  private readonly known: LRUCache<string, OwnTypes>;

  constructor(
    private readonly systemGroups: readonly string[] = [],
    idleMs = IDLE_MS,
  ) {
    this.known = new LRUCache({
      ttl: idleMs,
      ttlAutopurge: true,
      updateAgeOnGet: true,
      maxSize: MAX_TYPES,
      sizeCalculation: ({ mapper }) => 1 + mapper.builtin.length + mapper.dynamic.length + mapper.unavailable.length,
    });
  }

  get size(): number {
    return this.known.size;
  }

  /** Always asks the control plane, so the answer is current and the credentials are proved. */
  async mapperOf(key: string, client: KubeClient): Promise<Mapper> {
    const discovered = await discoverOwn(client, this.known.get(key), (catalog, native) =>
      this.tables.mapperOf(catalog, { systemGroups: this.systemGroups, native }),
    );
    return this.keep(key, discovered);
  }

  keep(key: string, discovered: OwnTypes): Mapper {
    this.known.set(key, discovered);
    return discovered.mapper;
  }
}
