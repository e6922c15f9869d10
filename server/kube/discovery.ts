import { groupVersionPath, type Resource } from '@/lib/kube/resources';
import { readAggregated, readGroupVersions, readResourceList } from '@/lib/mapper/discovery';
import type { Mapper } from '@/lib/mapper/mapper';
import { TypeTables } from '@/lib/mapper/tables';
import { apiVersionOf, splitApiVersion, type ApiType, type Catalog, type ServedType } from '@/lib/mapper/type';
import { mapAtOnce } from '../process/timing';
import { ignoring, isKubeError, KubeError, type Principal } from './errors';
import type { KubeCall } from './transport';

/** What discovery needs of a client. */
interface Requester {
  readonly principal: Principal;
  request<T>(call: KubeCall): Promise<T>;
  revalidate(call: KubeCall): Promise<{ body: unknown; etag?: string } | undefined>;
}

type Reader = Omit<Requester, 'revalidate'>;

const ROOTS = ['/api', '/apis'] as const;
/** Kubernetes 1.29 has only v2beta1. A server with neither sends the older documents. */
const ACCEPT = [
  ...['v2', 'v2beta1'].map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`),
  'application/json',
].join(',');
const MAX_ETAG_LENGTH = 256;

const GROUPS_AT_ONCE = 8;
const MAX_GROUP_VERSIONS = 500;
const GROUP_LIMITS = { timeoutMs: 2_000, maxBytes: 512 * 1024 };

/** A cluster's types, and what is needed to ask whether they still hold. */
interface Discovered {
  mapper: Mapper;
  /** Of `/api` and `/apis`. The older documents have none. */
  etags: (string | undefined)[];
}

/** Reads a cluster's discovery. It resolves to `known` itself if nothing has changed, at the cost of two 304s. */
export async function discover(
  client: Requester,
  known: Discovered | undefined,
  build: (catalog: Catalog) => Mapper | Promise<Mapper>,
): Promise<Discovered> {
  const answers = await Promise.all(
    ROOTS.map((path, index) => client.revalidate({ method: 'GET', path, accept: ACCEPT, etag: known?.etags[index] })),
  );
  if (known && answers.every((answer) => !answer)) return known;

  const roots = await Promise.all(
    answers.map(async (answer, index): Promise<Catalog & { etag?: string }> => {
      if (!answer) return { ...partOf(known?.mapper, ROOTS[index] === '/api'), etag: known?.etags[index] };
      const catalog = readAggregated(answer.body);
      if (!catalog) return readGroups(client, groupVersionsIn(client, answer.body));
      return { ...catalog, etag: answer.etag && answer.etag.length <= MAX_ETAG_LENGTH ? answer.etag : undefined };
    }),
  );
  return {
    mapper: await build({
      types: roots.flatMap(({ types }) => types),
      unavailable: roots.flatMap(({ unavailable }) => unavailable),
    }),
    etags: roots.map(({ etag }) => etag),
  };
}

function partOf(mapper: Mapper | undefined, core: boolean): Catalog {
  return {
    types: mapper?.all().filter(({ group }) => (group === '') === core) ?? [],
    unavailable: mapper?.unavailable.filter((apiVersion) => apiVersion.includes('/') !== core) ?? [],
  };
}

function groupVersionsIn({ principal }: Requester, root: unknown): string[] {
  const apiVersions = readGroupVersions(root);
  if (!apiVersions) throw new KubeError(principal, 502, { message: "The answer is not Kubernetes' discovery." });
  return apiVersions;
}

/** The names alone, of every group version that a server lists. */
export async function listGroupVersions(client: Requester): Promise<string[]> {
  const roots = await Promise.all(ROOTS.map((path) => client.request({ method: 'GET', path })));
  return roots.flatMap((root) => groupVersionsIn(client, root));
}

/** Reads each one's own document. One that fails is named, and hides no other. */
export async function readGroups(client: Reader, apiVersions: string[]): Promise<Catalog> {
  const failing = (error: unknown): undefined => {
    if (!isKubeError(error) || error.status === 401) throw error;
  };
  const lists = await mapAtOnce(GROUPS_AT_ONCE, apiVersions.slice(0, MAX_GROUP_VERSIONS), (apiVersion) =>
    readGroup(client, apiVersion, GROUP_LIMITS).catch(failing),
  );
  return { types: lists.flatMap((types) => types ?? []), unavailable: apiVersions.filter((_, index) => !lists[index]) };
}

export async function readGroup(client: Reader, apiVersion: string, limits = {}): Promise<ServedType[]> {
  const path = groupVersionPath(splitApiVersion(apiVersion));
  const document = await client.request({ method: 'GET', path, ...limits }).catch(ignoring(404));
  const types = document === undefined ? [] : readResourceList(apiVersion, document);
  if (!types) throw notAnswering(client, apiVersion);
  return types;
}

function notAnswering({ principal }: Reader, apiVersion: string): KubeError {
  return new KubeError(principal, 503, { message: `The API ${apiVersion} is not answering.` });
}

/** The mapper of the cluster that a client talks to. */
export class Discovery {
  private readonly tables = new TypeTables();
  private known: Discovered | undefined;
  private underWay: Promise<unknown> = Promise.resolve();
  private next: Promise<Mapper> | undefined;

  constructor(private readonly client: Requester) {}

  /** Callers share a request, but never one sent before they asked: its answer may predate a change that they saw. */
  mapper(): Promise<Mapper> {
    return (this.next ??= this.underWay.then(() => {
      const reading = discover(this.client, this.known, (catalog) => this.tables.mapperOf(catalog));
      this.next = undefined;
      this.underWay = reading.catch(() => undefined);
      return reading.then((discovered) => (this.known = discovered).mapper);
    }));
  }

  /** Undefined if the cluster does not serve it. An API that is failing is an error, since it may well have the type. */
  async typeOf(resource: Resource): Promise<ApiType | undefined> {
    const apiVersion = apiVersionOf(resource);
    // Without ETags, the whole of discovery would be read again for each question.
    const mapper = this.known?.etags.includes(undefined)
      ? this.tables.mapperOf({ types: await readGroup(this.client, apiVersion), unavailable: [] })
      : await this.mapper();
    if (mapper.unavailable.includes(apiVersion)) throw notAnswering(this.client, apiVersion);
    return mapper.find(resource);
  }
}
