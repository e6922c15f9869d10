import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import type { KubeObject, ObjectMeta } from '@/lib/kube/object';
import { CRDS, qualifiedName, resource, resourcePath } from '@/lib/kube/resources';
import { readApiServices, readDefinition } from '@/lib/mapper/discovery';
import type { Mapper } from '@/lib/mapper/mapper';
import { KUBERNETES_GROUPS, TypeTables } from '@/lib/mapper/tables';
import { apiVersionOf, splitApiVersion, type Catalog, type ServedType } from '@/lib/mapper/type';
import { hash8 } from '@/lib/names/parts';
import type { KubeClient } from '../kube/client';
import { listGroupVersions, readGroup, readGroups } from '../kube/discovery';
import { ignoring, isKubeError } from '../kube/errors';
import { mapAtOnce } from '../process/timing';

const IDLE_MS = 5 * 60_000;
/** Shared types count for each control plane that has them, so that tables of one's own cannot get round the limit. */
const MAX_TYPES = 1_000_000;
const API_SERVICES = resource('apiregistration.k8s.io/v1', 'APIService', 'apiservices');
const READS_AT_ONCE = 8;
/** `kubectl apply` copies a CRD into an annotation of up to 256 KiB. The smaller page fits an answer even then. */
const CRD_PAGES = { usual: 200, safe: 25 };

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
    this.known.set(key, discovered);
    return discovered.mapper;
  }
}

/*
 * On kplane, `/apis` is shared: it lacks a control plane's CRDs, or lists everybody's. So types come only from what is
 * the control plane's own: its CRDs, its APIServices, and `/apis/<group>/<version>`.
 */

/** A control plane's types, and what is needed to tell which of them still hold. */
export interface OwnTypes {
  mapper: Mapper;
  /** A hash of the group versions that the server has by itself. */
  native: string;
  /** The resourceVersion of each CRD that has been read, by its name. */
  crds: ReadonlyMap<string, string | undefined>;
}

/** If nothing has changed it gives the known mapper, at the cost of two lists. */
async function discoverOwn(
  client: KubeClient,
  known: OwnTypes | undefined,
  build: (catalog: Catalog, native: Set<string>) => Mapper,
): Promise<OwnTypes> {
  const [versions, crds] = await Promise.all([listApis(client), listCrds(client)]);
  const native = hash8(versions.native.join());
  const isRead = ({ name, resourceVersion }: ObjectMeta): boolean => known?.crds.get(name) === resourceVersion;
  const before = new Map<string, ServedType[]>();
  for (const type of known?.mapper.all() ?? [])
    before.set(qualifiedName(type), [...(before.get(qualifiedName(type)) ?? []), type]);

  const [ofServer, ofExtensions, ofCrds] = await Promise.all([
    known?.native === native
      ? known.mapper
          .all()
          .filter((type) => versions.native.includes(apiVersionOf(type)) && !known.crds.has(qualifiedName(type)))
      : mapAtOnce(READS_AT_ONCE, versions.native, (apiVersion) => readGroup(client, apiVersion)).then((lists) =>
          lists.flat(),
        ),
    readGroups(client, versions.extensions),
    mapAtOnce(READS_AT_ONCE, crds, async (crd) => ({
      ...crd,
      types: isRead(crd) ? (before.get(crd.name) ?? []) : await readCrd(client, crd.name),
    })),
  ]);

  const read = new Map(ofCrds.flatMap(({ name, resourceVersion, types }) => (types ? [[name, resourceVersion]] : [])));
  const builtin = ofServer.filter((type) => !read.has(qualifiedName(type)));
  const mapper = build(
    {
      types: [...builtin, ...ofExtensions.types, ...ofCrds.flatMap(({ types }) => types ?? [])],
      unavailable: [...ofExtensions.unavailable, ...ofCrds.flatMap(({ name, types }) => (types ? [] : name))],
    },
    new Set(builtin.map(apiVersionOf)),
  );
  return { mapper: known && isSameMapper(known.mapper, mapper) ? known.mapper : mapper, native, crds: read };
}

function isSameMapper(a: Mapper, b: Mapper): boolean {
  return a.builtin === b.builtin && isDeepStrictEqual([a.dynamic, a.unavailable], [b.dynamic, b.unavailable]);
}

async function listApis(client: KubeClient): Promise<{ native: string[]; extensions: string[] }> {
  // Kubernetes makes an APIService for each CRD's group, and labels it so.
  const query = { labelSelector: 'kube-aggregator.kubernetes.io/automanaged!=true' };
  const { native, extensions } = readApiServices(
    await client.request({ method: 'GET', path: resourcePath(API_SERVICES), query }).catch(ignoring(403, 404)),
  );
  // The aggregator has no APIService for itself.
  if (native.includes('v1')) return { native: [...native, apiVersionOf(API_SERVICES)], extensions };
  const isKubernetes = (apiVersion: string): boolean => KUBERNETES_GROUPS.has(splitApiVersion(apiVersion).group);
  return { native: (await listGroupVersions(client)).filter(isKubernetes), extensions };
}

async function listCrds(client: KubeClient): Promise<ObjectMeta[]> {
  const list = async (pageSize: number): Promise<ObjectMeta[]> => {
    const each = ({ metadata: { name, resourceVersion } }: KubeObject): KubeObject => ({
      metadata: { name, resourceVersion },
    });
    const { items } = await client.list<KubeObject>(CRDS, { metadataOnly: true }, { pageSize, each });
    return items.map(({ metadata }) => metadata);
  };
  return (await list(CRD_PAGES.usual).catch(ignoring(413))) ?? list(CRD_PAGES.safe);
}

/** Undefined if it cannot be read now. The next request goes on with those that are left. */
function readCrd(client: KubeClient, name: string): Promise<readonly ServedType[] | undefined> {
  return client.get(CRDS, { name }).then(readDefinition, (error: unknown) => {
    if (!isKubeError(error) || error.status === 401) throw error;
    return undefined;
  });
}
