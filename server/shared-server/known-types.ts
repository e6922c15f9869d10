import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { firstCustom, resourcesIn } from '@/lib/discovery/apis';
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
import type { KubeCall } from '../kube/transport';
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
 * the control plane's own: its CRDs, its APIServices, and the versions that it serves.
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
  const lists = withOwnLists(client);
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
      : mapAtOnce(READS_AT_ONCE, versions.native, (apiVersion) => readGroup(lists, apiVersion)).then((lists) =>
          lists.flat(),
        ),
    readGroups(lists, versions.extensions),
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

/**
 * A client for reading `/apis/<group>/<version>`. kplane leaves a version for which the control plane has no CRD to the
 * shared handler, which may answer with a neighbour's. The objects of such a type answer 404, and then so does this.
 */
export function withOwnLists(client: KubeClient): Pick<KubeClient, 'principal' | 'request'> {
  return {
    principal: client.principal,
    async request<T>(call: KubeCall): Promise<T> {
      const list = await client.request<T>(call);
      const custom = firstCustom(resourcesIn(list) ?? []);
      if (!custom) return list;
      const objects = { path: `${call.path}/${encodeURIComponent(custom.name)}`, query: { limit: 1 } };
      // An answer that is too large to read shows as well that the type is here.
      await client.request({ ...call, ...objects }).catch(ignoring(413));
      return list;
    },
  };
}

function isSameMapper(a: Mapper, b: Mapper): boolean {
  return a.builtin === b.builtin && isDeepStrictEqual([a.dynamic, a.unavailable], [b.dynamic, b.unavailable]);
}

async function listApis(client: KubeClient): Promise<{ native: string[]; extensions: string[] }> {
  const { native = [], extensions = [] } = (await listApiServices(client).catch(ignoring(403))) ?? {};
  return { native: await nativeVersions(client, native), extensions };
}

export async function listApiServices(client: KubeClient): Promise<{ native: string[]; extensions: string[] }> {
  // Kubernetes makes an APIService for each CRD's group, and labels it so.
  const query = { labelSelector: 'kube-aggregator.kubernetes.io/automanaged!=true' };
  return readApiServices(
    await client.request({ method: 'GET', path: resourcePath(API_SERVICES), query }).catch(ignoring(404)),
  );
}

/** The group versions that the server has by itself, given those that it registered as APIServices, if it does that. */
export async function nativeVersions(client: KubeClient, registered: string[]): Promise<string[]> {
  // The aggregator has no APIService for itself.
  if (registered.includes('v1')) return [apiVersionOf(API_SERVICES), ...registered];
  const isKubernetes = (apiVersion: string): boolean => KUBERNETES_GROUPS.has(splitApiVersion(apiVersion).group);
  return (await listGroupVersions(client)).filter(isKubernetes);
}

export async function listCrds(client: KubeClient): Promise<ObjectMeta[]> {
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
