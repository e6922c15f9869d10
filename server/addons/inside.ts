import pLimit from 'p-limit';
import { faultOf, MANAGER_PREFIX, namespaceGoing, refusal, unknownKind, type Fault } from '@/lib/addons/faults';
import {
  describeObject,
  identityOf,
  isCrd,
  isDisposable,
  stageOf,
  STAGES,
  type AddonObject,
} from '@/lib/addons/objects';
import type { AddonType } from '@/lib/addons/records';
import { sortedJson } from '@/lib/json';
import type { KubeObject, ObjectMeta } from '@/lib/kube/object';
import { CRDS, NAMESPACES, qualifiedName, resource, resourcePath, type Resource } from '@/lib/kube/resources';
import type { ServedType } from '@/lib/mapper/type';
import { addonLabel, CREATED_FOR_ADDON, isAddonLabel, wasCreatedForAddon } from '@/lib/schemas/addon';
import type { KubeClient } from '../kube/client';
import { readGroup } from '../kube/discovery';
import { ignoring, isKubeError } from '../kube/errors';
import { sha256 } from '../process/hash';
import { allFinished, mapAtOnce, sleep } from '../process/timing';

/** As many as a visit has connections. */
const AT_ONCE = 8;
/** With several API servers, Kubernetes waits five seconds before it serves a new CRD. */
const SERVED_WITHIN_MS = 20_000;
const PAGE_SIZE = 200;
/** It owns the mark of creation, which no add-on's apply then removes. */
const MARKER = 'planedeck-addons';
const METADATA = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';
const AS_IT_IS = { parse: JSON.parse, stringify: String };
/** The garbage collector would erase these with an owner that was deleted. */
const CONTAINERS = [
  NAMESPACES,
  CRDS,
  resource('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims'),
  resource('v1', 'PersistentVolume', 'persistentvolumes'),
];

/** An object that a control plane has, with the add-on's label. */
interface Live {
  type: Resource & AddonType;
  metadata: ObjectMeta;
  /** A hash of the fields that the add-on owns. Whoever changes or removes a field takes it out of those. */
  owned: string;
  /** Another add-on keeps it too. */
  isShared: boolean;
  /** Planedeck created it, nobody else has set a field, and no other add-on keeps it. */
  isOnlyOurs: boolean;
}

export interface Outcome {
  types: AddonType[];
  fingerprint: string;
  faults: Fault[];
  /** The objects that were missing, or that lacked a field. */
  restored: string[];
  deleted: string[];
  kept: string[];
}

export const typeKey = ({ apiVersion, kind }: AddonType): string => `${apiVersion} ${kind}`;

const fingerprintOf = (live: Map<string, Live>): string =>
  sha256(
    [...live]
      .map(([identity, { owned }]) => identity + owned)
      .sort()
      .join(),
  ).slice(0, 16);

/** One add-on's reads and writes during one visit to a control plane. */
export class AddonVisit {
  private readonly manager: string;
  private readonly served = new Map<string, Promise<ServedType[]>>();

  constructor(
    private readonly client: KubeClient,
    private readonly name: string,
    /** Called before each write. It throws if the work must stop. */
    private readonly proceed: () => Promise<void> = async () => undefined,
  ) {
    this.manager = MANAGER_PREFIX + name;
  }

  /** It changes when one of the add-on's objects or fields does, and costs one list of metadata for each type. */
  async fingerprint(types: AddonType[]): Promise<string> {
    return fingerprintOf(await this.list(types));
  }

  /** Makes the control plane hold these objects, and lets go of the others that it has of `types`. */
  async apply(objects: AddonObject[], types: AddonType[], hasControllers: boolean): Promise<Outcome> {
    const before = await this.list(types);
    const after = new Map<string, Live>();
    const outcome: Outcome = { types: [], fingerprint: '', faults: [], restored: [], deleted: [], kept: [] };
    const { faults } = outcome;
    const attempt = (object: Parameters<typeof describeObject>[0], work: () => Promise<void>): Promise<void> =>
      work().catch((error: unknown) => {
        // Something is wrong with the control plane as a whole, and not with this one object.
        if (!isKubeError(error) || [0, 401].includes(error.status)) throw error;
        faults.push(faultOf(describeObject(object), error, hasControllers));
      });
    const isBroken = (): boolean => faults.some(({ kind }) => kind !== 'conflict');
    const limit = pLimit(AT_ONCE);
    let fatal: { error: unknown } | undefined;
    /** Once the control plane itself has failed, the objects that are still in line are not sent. */
    const inTurn = (work: () => Promise<void>): Promise<void> =>
      limit(() =>
        fatal
          ? Promise.reject(fatal.error)
          : work().catch((error: unknown) => Promise.reject((fatal ??= { error }).error)),
      );

    for (const stage of STAGES) {
      // A webhook whose backend was refused would in turn refuse the tenant's own writes.
      if (stage === 'last' && isBroken()) break;
      const staged = objects.filter((object) => stageOf(object) === stage);
      const applyOne = async (object: AddonObject): Promise<void> => {
        const live = await this.applyOne(object, hasControllers);
        if ('text' in live) return void faults.push(live);
        after.set(identityOfLive(live), live);
        if (before.get(identityOfLive(live))?.owned !== live.owned) outcome.restored.push(describeObject(object));
      };
      await allFinished(staged.map((object) => inTurn(() => attempt(object, () => applyOne(object)))));
      faults.push(
        ...(await this.awaitServed(
          staged.filter((object) => isCrd(object) && after.has(identityOf({ ...object, namespace: undefined }))),
        )),
      );
    }

    // The namespace that a manifest gives to an object of a cluster-scoped kind means nothing.
    const wanted = new Set(objects.map(identityOf));
    const wantedAnywhere = new Set(objects.map((object) => identityOf({ ...object, namespace: undefined })));
    const surplus = [...before].flatMap(([identity, live]) =>
      (live.metadata.namespace ? wanted : wantedAnywhere).has(identity) ? [] : live,
    );
    if (!isBroken()) {
      const owners = surplus.some(({ type }) => isDisposable(type)) ? await this.ownersOfData() : new Set();
      for (const stage of STAGES.toReversed()) {
        const letGo = async (live: Live): Promise<void> => {
          const object = { kind: live.type.kind, ...live.metadata };
          const isDeleted = isDisposable(live.type) && live.isOnlyOurs && !owners.has(live.metadata.uid);
          await attempt(object, async () => {
            await (isDeleted ? this.remove(live) : this.release(live));
            outcome[isDeleted ? 'deleted' : 'kept'].push(describeObject(object));
          });
        };
        await allFinished(
          surplus.filter(({ type }) => stageOf(type) === stage).map((live) => inTurn(() => letGo(live))),
        );
      }
    }

    const used = [...after.values()].map(({ type: { apiVersion, kind, plural } }) => ({ apiVersion, kind, plural }));
    const known = faults.length > 0 ? [...types, ...used] : used;
    outcome.types = [...new Map(known.map((type) => [typeKey(type), type])).entries()]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, type]) => type);
    outcome.fingerprint = fingerprintOf(after);
    return outcome;
  }

  /** Server-side apply, without force. */
  private async applyOne(object: AddonObject, hasControllers: boolean): Promise<Live | Fault> {
    const { apiVersion, name, namespace = 'default' } = object;
    const type = isCrd(object) && apiVersion.endsWith('/v1') ? { ...CRDS, scope: 'Cluster' } : await this.find(object);
    if (!type) return unknownKind(object);
    const path = resourcePath(type, { name, namespace: type.scope === 'Namespaced' ? namespace : undefined });
    const send = async (): Promise<{ object: KubeObject; isCreated: boolean }> => {
      await this.proceed();
      return this.client.upsert({
        method: 'PATCH',
        path,
        query: { fieldManager: this.manager, fieldValidation: 'Strict' },
        contentType: 'application/apply-patch+yaml',
        accept: METADATA,
        codec: AS_IT_IS,
        body: object.json,
        repeatable: true,
      });
    };
    const {
      object: { metadata },
      isCreated,
    } = await send().catch(async (error: unknown) => {
      if (isKubeError(error, 409) && error.message.includes(MANAGER_PREFIX) && (await this.inherit(path)))
        return send();
      throw error;
    });
    if (isCreated && isDisposable(object)) await this.markCreated(path, metadata);
    if (metadata.deletionTimestamp && stageOf(object) === 'namespaces') return namespaceGoing(name, hasControllers);
    if (metadata.deletionTimestamp)
      return {
        kind: 'passing',
        text: `${describeObject(object)} is being deleted, and can be created again once its finalizers have gone.`,
      };
    return this.liveOf({ ...type, apiVersion }, metadata);
  }

  /** Only the server's answer proves who created an object. If the leader dies before this, the object is never deleted. */
  private async markCreated(path: string, { uid }: ObjectMeta): Promise<void> {
    await this.client
      .request({
        method: 'PATCH',
        path,
        query: { fieldManager: MARKER },
        accept: METADATA,
        contentType: 'application/merge-patch+json',
        body: { metadata: { annotations: { [CREATED_FOR_ADDON]: uid } } },
        repeatable: true,
      })
      .catch(ignoring(404));
  }

  /**
   * An add-on that has let go of an object is still listed as the owner of its fields. This one takes its place, or no
   * add-on could be renamed. It resolves to whether there was such an add-on.
   */
  private async inherit(path: string): Promise<boolean> {
    const { metadata } = await this.client.request<KubeObject>({ method: 'GET', path, accept: METADATA });
    const { resourceVersion, labels = {}, managedFields: entries = [] } = metadata;
    const former = entries.filter(
      ({ manager = '' }) =>
        manager !== this.manager &&
        manager.startsWith(MANAGER_PREFIX) &&
        !(addonLabel(manager.slice(MANAGER_PREFIX.length)) in labels),
    );
    if (former.length === 0) return false;
    const others = entries.filter((entry) => !former.includes(entry));
    const isListed = others.some(({ manager }) => manager === this.manager);
    const managedFields = isListed ? others : [...others, { ...former[0], manager: this.manager }];
    await this.proceed();
    const body = { metadata: { resourceVersion, managedFields } };
    await this.client.request({
      method: 'PATCH',
      path,
      accept: METADATA,
      contentType: 'application/merge-patch+json',
      body,
    });
    return true;
  }

  /** Only a group version's own discovery is asked, since on kplane `/apis` is shared. */
  private async find({ apiVersion, kind }: AddonType): Promise<ServedType | undefined> {
    const types = this.served.get(apiVersion) ?? readGroup(this.client, apiVersion);
    this.served.set(apiVersion, types);
    return (await types).find((type) => type.kind === kind);
  }

  /** One request tells of all the CRDs of a group. */
  private async awaitServed(crds: AddonObject[]): Promise<Fault[]> {
    let waiting = crds.filter(({ serves }) => serves);
    for (
      let pause = 10, deadline = Date.now() + SERVED_WITHIN_MS;
      waiting.length > 0;
      pause = Math.min(100, pause * 1.5)
    ) {
      this.served.clear();
      const isServed = await mapAtOnce(AT_ONCE, waiting, async ({ name, serves }) => {
        const type = serves && (await this.find(serves));
        return type && qualifiedName(type) === name;
      });
      waiting = waiting.filter((_, index) => !isServed[index]);
      if (waiting.length === 0 || Date.now() > deadline) break;
      await sleep(pause);
    }
    return waiting.map((crd) =>
      refusal(
        `${describeObject(crd)} is not being served. Another CRD may have one of its names, which its status would say.`,
      ),
    );
  }

  private async list(types: AddonType[]): Promise<Map<string, Live>> {
    const selection = { labelSelector: addonLabel(this.name), metadataOnly: true };
    const lists = await mapAtOnce(AT_ONCE, types, async (each) => {
      const plural = each.plural ?? (await this.find(each))?.plural;
      if (!plural) return [];
      const type = { ...each, ...resource(each.apiVersion, each.kind, plural) };
      const listed = await this.client.list(type, selection, { pageSize: PAGE_SIZE }).catch(ignoring(404));
      return (
        listed?.items.flatMap(({ metadata }) => (metadata.deletionTimestamp ? [] : this.liveOf(type, metadata))) ?? []
      );
    });
    return new Map(lists.flat().map((live) => [identityOfLive(live), live]));
  }

  private liveOf(type: Live['type'], metadata: ObjectMeta): Live {
    const { namespace, name, uid, resourceVersion, labels = {}, managedFields = [] } = metadata;
    const writers = managedFields.filter(({ subresource }) => !subresource);
    const ours = writers.filter(({ manager, operation }) => manager === this.manager && operation === 'Apply');
    const isShared = Object.keys(labels).some((key) => isAddonLabel(key) && key !== addonLabel(this.name));
    // An add-on that has let go of the object is still listed among its writers.
    const isOthers = writers.some(
      ({ manager = '' }) =>
        !manager.startsWith(MANAGER_PREFIX) && ![MARKER, 'clusterrole-aggregation-controller'].includes(manager),
    );
    return {
      type,
      metadata: { namespace, name, uid, resourceVersion },
      owned: sha256(sortedJson(ours.map(({ fieldsV1 }) => fieldsV1))),
      isShared,
      isOnlyOurs: wasCreatedForAddon(metadata) && ours.length > 0 && !isShared && !isOthers,
    };
  }

  private async ownersOfData(): Promise<Set<string | undefined>> {
    const lists = await mapAtOnce(AT_ONCE, CONTAINERS, (type) =>
      this.client.list<KubeObject>(type, { metadataOnly: true }, { pageSize: 25 }),
    );
    return new Set(
      lists.flatMap(({ items }) =>
        items.flatMap(({ metadata }) => metadata.ownerReferences?.map(({ uid }) => uid) ?? []),
      ),
    );
  }

  private async remove({ type, metadata }: Live): Promise<void> {
    await this.proceed();
    await this.client.delete(type, metadata);
  }

  /**
   * An apply without the other fields would remove those too, so only the label goes. With the last add-on the mark goes
   * as well, since the object is the tenant's from then on.
   */
  private async release({ type, metadata, isShared }: Live): Promise<void> {
    await this.proceed();
    const annotations = isShared ? undefined : { [CREATED_FOR_ADDON]: null };
    await this.client
      .patch(type, metadata, { metadata: { labels: { [addonLabel(this.name)]: null }, annotations } })
      .catch(ignoring(404));
  }
}

const identityOfLive = ({ type, metadata }: Live): string => identityOf({ ...type, ...metadata });
