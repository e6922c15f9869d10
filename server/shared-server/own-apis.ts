import { LRUCache } from 'lru-cache';
import {
  apisOf,
  firstCustom,
  isSettling,
  joinApis,
  resourcesIn,
  type Api,
  type Definition,
} from '@/lib/discovery/apis';
import type { ObjectMeta } from '@/lib/kube/object';
import { CRDS, groupVersionPath, resourcePath } from '@/lib/kube/resources';
import { KUBERNETES_GROUPS } from '@/lib/mapper/tables';
import { apiVersionOf, splitApiVersion } from '@/lib/mapper/type';
import type { KubeClient } from '../kube/client';
import { ignoring, isKubeError, KubeError } from '../kube/errors';
import type { KubeCall } from '../kube/transport';
import { mapAtOnce, sleep } from '../process/timing';
import { listApiServices, listCrds, nativeVersions, withOwnLists } from './known-types';

const IDLE_MS = 5 * 60_000;
/** Kubernetes' own types change only when the shared server is upgraded. */
const NATIVE_KEPT_MS = 5 * 60_000;
const MAX_RESOURCES = 500_000;
const READS_AT_ONCE = 8;
/** For all the CRDs of one reading together. A server accepts a CRD's names within milliseconds. */
const SETTLING = { ms: 5_000, everyMs: 25 };
/** For all the extension API servers of one control plane together, and the size of each one's answer. */
const EXTENSIONS = { ms: 3_000, maxBytes: 512 * 1024 };

/** A control plane's APIs at one moment. Its extension API servers have not been asked for their resources. */
export interface Reading {
  apis: Api[];
  /** By name. */
  crds: ReadonlyMap<string, { resourceVersion?: string; apis: Api[] }>;
  native: { apis: Api[]; basis: string; readAt: number };
}

/**
 * Keeps the APIs of the control planes that the proxy was asked about lately. Unlike `KnownTypes`, it keeps all that
 * discovery says of a type, and it fails if it cannot read a CRD, since controllers delete by what it lists.
 */
export class OwnApis {
  private readonly known = new LRUCache<string, Reading>({
    ttl: IDLE_MS,
    ttlAutopurge: true,
    maxSize: MAX_RESOURCES,
    sizeCalculation: ({ apis, crds }) => apis.reduce((sum, api) => sum + (api.resources?.length ?? 1), 1 + crds.size),
  });
  private readonly turns = new Map<string, { underWay: Promise<unknown>; next?: Promise<Reading> }>();

  /** Kubernetes' own APIs, if they were read lately. */
  native(uid: string): Api[] {
    const native = this.known.get(uid)?.native;
    return native && isRecent(native) ? native.apis : [];
  }

  /**
   * Costs two lists if nothing has changed. Callers share a reading, but never one that began before they asked,
   * which may lack a CRD that they have just made.
   */
  read(uid: string, client: KubeClient): Promise<Reading> {
    const turn = this.turns.get(uid) ?? { underWay: Promise.resolve() };
    this.turns.set(uid, turn);
    return (turn.next ??= turn.underWay.then(() => {
      const reading = readApis(client, this.known.get(uid));
      turn.next = undefined;
      turn.underWay = reading
        .then((read) => this.known.set(uid, read))
        .catch(() => undefined)
        .then(() => void (turn.next || this.turns.delete(uid)));
      return reading;
    }));
  }
}

const isRecent = ({ readAt }: Reading['native']): boolean => performance.now() - readAt < NATIVE_KEPT_MS;

async function readApis(client: KubeClient, known: Reading | undefined): Promise<Reading> {
  const [services, listed] = await Promise.all([listApiServices(client), listCrds(client)]);
  const settledBy = performance.now() + SETTLING.ms;
  const read = async ({
    name,
    resourceVersion,
  }: ObjectMeta): Promise<[string, { resourceVersion?: string; apis: Api[] }]> => {
    const before = known?.crds.get(name);
    if (before && before.resourceVersion === resourceVersion) return [name, before];
    const crd = await readSettled(client, name, settledBy);
    return [name, { resourceVersion: crd?.metadata.resourceVersion, apis: crd ? apisOf(crd) : [] }];
  };

  // A CRD or an APIService in one of Kubernetes' groups changes what the server answers for that group.
  const groups = new Set([...KUBERNETES_GROUPS, ...services.native.map((name) => splitApiVersion(name).group)]);
  const inKubernetes = listed.map(({ name }) => name).filter((name) => groups.has(name.replace(/^[^.]*\./, '')));
  const basis = JSON.stringify([services, inKubernetes]);
  const isCurrent = known?.native.basis === basis && isRecent(known.native);
  const [native, crds] = await Promise.all([
    isCurrent
      ? known.native
      : readNative(client, services).then((apis) => ({ apis, basis, readAt: performance.now() })),
    mapAtOnce(READS_AT_ONCE, listed, read),
  ]);
  const extensions = services.extensions.map((name): Api => ({ ...splitApiVersion(name), source: 'extension' }));
  const ofCrds = crds.flatMap(([, { apis }]) => apis);
  return { apis: joinApis(native.apis, ofCrds, extensions), crds: new Map(crds), native };
}

/** Undefined if it has been deleted since it was listed. */
export function readCrd(client: KubeClient, name: string, codec?: KubeCall['codec']): Promise<Definition | undefined> {
  return client.request<Definition>({ method: 'GET', path: resourcePath(CRDS, { name }), codec }).catch(ignoring(404));
}

async function readSettled(client: KubeClient, name: string, until: number): Promise<Definition | undefined> {
  for (; ; await sleep(SETTLING.everyMs)) {
    const crd = await readCrd(client, name);
    if (!crd || !isSettling(crd) || performance.now() > until) return crd;
  }
}

/** The shared list may hold versions that CRDs added to Kubernetes' groups, this tenant's or another's. Those fall out. */
async function readNative(client: KubeClient, services: { native: string[]; extensions: string[] }): Promise<Api[]> {
  const versions = (await nativeVersions(client, services.native)).filter(
    (name) => !services.extensions.includes(name),
  );
  const apis = await mapAtOnce(
    READS_AT_ONCE,
    [...new Set(versions)].map(splitApiVersion),
    async (at): Promise<Api[]> => {
      const document = await client.request({ method: 'GET', path: groupVersionPath(at) }).catch(ignoring(404));
      const resources = document === undefined ? [] : resourcesIn(document);
      if (!resources)
        throw new KubeError(client.principal, 502, { message: `${apiVersionOf(at)} did not list its types.` });
      return resources.length === 0 || firstCustom(resources) ? [] : [{ ...at, source: 'native', resources }];
    },
  );
  return apis.flat();
}

/** Asks each extension API server for its resources. One that does not say stays in the list without them. */
export function withExtensions(client: KubeClient, apis: Api[]): Promise<Api[]> {
  const until = performance.now() + EXTENSIONS.ms;
  return mapAtOnce(READS_AT_ONCE, apis, async (api) => {
    const timeoutMs = until - performance.now();
    if (api.source !== 'extension' || timeoutMs <= 0) return api;
    const document = await withOwnLists(client)
      .request({ method: 'GET', path: groupVersionPath(api), maxBytes: EXTENSIONS.maxBytes, timeoutMs })
      .catch((error: unknown) => {
        if (!isKubeError(error)) throw error;
      });
    return { ...api, resources: resourcesIn(document) };
  });
}
