import { LRUCache } from 'lru-cache';
import { readTable } from '@/lib/explore/table';
import { resource, resourcePath } from '@/lib/kube/resources';
import type { Mapper } from '@/lib/mapper/mapper';
import { TypeTables } from '@/lib/mapper/tables';
import { apiVersionOf } from '@/lib/mapper/type';
import type { KubeClient } from '../kube/client';
import { discover, type Discovered } from '../kube/discovery';
import { ignoring } from '../kube/errors';
import { AS_TABLE } from './list';

const API_SERVICES = resource('apiregistration.k8s.io/v1', 'APIService', 'apiservices');
const STARTED_WITH = 'kube-aggregator.kubernetes.io/automanaged=onstart';

const IDLE_MS = 5 * 60_000;
/** Shared types count for each control plane that has them, so that tables of one's own cannot get round the limit. */
const MAX_TYPES = 1_000_000;

/** The tables of the control planes that someone has looked at lately. Nothing keeps them current in between. */
export class KnownTypes {
  private readonly tables = new TypeTables();
  private readonly known: LRUCache<string, Discovered>;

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
    const discovered = await discover(client, this.known.get(key), async (catalog) =>
      this.tables.mapperOf(catalog, { systemGroups: this.systemGroups, native: await nativeVersions(client) }),
    );
    return this.keep(key, discovered);
  }

  keep(key: string, discovered: Discovered): Mapper {
    this.known.set(key, discovered);
    return discovered.mapper;
  }
}

/** Discovery does not tell a CRD in `networking.k8s.io` from Kubernetes' own types there. The APIServices do. */
async function nativeVersions(client: KubeClient): Promise<Set<string> | undefined> {
  const query = { labelSelector: STARTED_WITH, includeObject: 'None' };
  const table = await client
    .request({ method: 'GET', path: resourcePath(API_SERVICES), query, accept: AS_TABLE })
    .catch(ignoring(403, 404));
  const versions = (table ? readTable(API_SERVICES, table).items : []).map(({ name }) => {
    const [version = '', ...group] = name.split('.');
    return apiVersionOf({ group: group.join('.'), version });
  });
  // The aggregator has no APIService for itself.
  return versions.includes('v1') ? new Set([...versions, apiVersionOf(API_SERVICES)]) : undefined;
}
