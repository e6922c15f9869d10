import { KPLANE_NAMESPACE } from '../kplane';
import { keyOf, type KubeObject, type OwnerReference } from '../kube/object';
import { qualifiedName, RBAC_GROUP } from '../kube/resources';
import { splitApiVersion, type ServedType } from '../mapper/type';
import type { Effect } from '../plan/api';
import { isKeptByAddon } from '../schemas/addon';
import { Cascade, type LiveObject } from '../snapshots/cascade';
import { CONTROLLERS_PROBE, reasonToLeave } from '../snapshots/contents';

/* What controllers would do with the objects that a control plane holds. */

export type Kind = Pick<ServedType, 'group' | 'kind' | 'plural' | 'scope'>;

/** The fields that are read of Pods, Jobs and CronJobs. Of every other type only the metadata is needed. */
export interface Listed extends KubeObject {
  spec?: { nodeName?: string; suspend?: boolean; ttlSecondsAfterFinished?: number };
  status?: { conditions?: { type: string; status: string }[] };
}
export const READ_WHOLE = ['pods', 'jobs.batch', 'cronjobs.batch'];

/** The little that is remembered of each object. */
export interface Found extends Omit<LiveObject, 'owners'> {
  references: OwnerReference[];
  createdAt?: string;
  /** Why it goes, whatever becomes of its owners. */
  fate?: keyof typeof NOTES;
  nodeName?: string;
  /** It is a CronJob that is not suspended. */
  fires?: boolean;
  /** Every control plane has it, an add-on put it there, or it only gives rights. */
  isFurniture: boolean;
}

export interface Contents {
  kinds: Kind[];
  objects: Found[];
  /** The types that could not be listed in full. */
  unlisted: string[];
}

const NOTES = {
  terminating: 'A deletion was asked for earlier, and the controllers finish it.',
  ttl: 'A Job that has finished is removed once its ttlSecondsAfterFinished has passed.',
  node: 'A Pod is removed if its Node does not exist.',
  namespace: 'A namespace that is being deleted takes everything in it along.',
  crd: 'Removing a CRD removes all its objects.',
  owner: 'The garbage collector removes what has lost its owners.',
};

const SYSTEM_NAMESPACES = ['kube-system', 'kube-public', 'kube-node-lease', KPLANE_NAMESPACE];
/** The finalizers that the controllers take off. An object with any other waits for someone else. */
const FINALIZERS = /^(foregroundDeletion|orphan|kubernetes\.io\/pvc?-protection|batch\.kubernetes\.io\/job-tracking)$/;

function fateOf(type: string, { metadata, spec, status }: Listed): Found['fate'] {
  const isTheirs = type === 'namespaces' || metadata.finalizers?.some((each) => FINALIZERS.test(each));
  if (metadata.deletionTimestamp && isTheirs) return 'terminating';
  const hasFinished = status?.conditions?.some(
    (each) => /^(Complete|Failed)$/.test(each.type) && each.status === 'True',
  );
  return type === 'jobs.batch' && spec?.ttlSecondsAfterFinished !== undefined && hasFinished ? 'ttl' : undefined;
}

export function foundOf(kind: Kind, object: Listed): Found {
  const { namespace, name, uid = '', ownerReferences = [], creationTimestamp } = object.metadata;
  const type = qualifiedName(kind);
  const isFurniture =
    SYSTEM_NAMESPACES.includes(type === 'namespaces' ? name : (namespace ?? '')) ||
    (['namespaces', 'serviceaccounts'].includes(type) && name === 'default') ||
    (kind.group === RBAC_GROUP && !namespace) ||
    type === 'ipaddresses.networking.k8s.io' ||
    isKeptByAddon(object.metadata) ||
    reasonToLeave(type, { metadata: object.metadata }) !== undefined;
  return {
    type,
    kind: kind.kind,
    namespace,
    name,
    uid,
    references: ownerReferences,
    createdAt: creationTimestamp,
    fate: fateOf(type, object),
    nodeName: type === 'pods' ? object.spec?.nodeName : undefined,
    fires: type === 'cronjobs.batch' && !object.spec?.suspend,
    isFurniture,
  };
}

/** Owners as the garbage collector finds them: by kind, name and UID, in the dependent's own namespace. */
function withOwners({ kinds, objects }: Contents): (Found & LiveObject)[] {
  const byUid = new Map(objects.map((object) => [object.uid, object]));
  const byKind = new Map(kinds.map((each) => [`${each.group} ${each.kind}`, each]));
  return objects.map((object) => {
    const owners = object.references.map(({ apiVersion, kind, name, uid }) => {
      const scope = byKind.get(`${splitApiVersion(apiVersion).group} ${kind}`)?.scope;
      // It never collects for an owner that it cannot look up. An object that owns itself says the same.
      if (!scope || (scope === 'Namespaced' && !object.namespace)) return object.uid;
      const owner = byUid.get(uid);
      const isThere =
        owner?.kind === kind && owner.name === name && (scope === 'Cluster' || owner.namespace === object.namespace);
      return isThere ? uid : '';
    });
    return { ...object, owners };
  });
}

/** What starting the controllers does at once. */
export function startEffects(contents: Contents): Effect[] {
  const isProbe = (object: Found): boolean =>
    object.type === 'configmaps' && keyOf(object) === keyOf(CONTROLLERS_PROBE);
  const live = withOwners(contents).filter((object) => !isProbe(object));
  const nodes = new Set(live.flatMap(({ type, name }) => (type === 'nodes' ? name : [])));
  const going = new Map<LiveObject, keyof typeof NOTES>();
  for (const object of live) {
    const { fate, nodeName, owners } = object;
    if (fate) going.set(object, fate);
    else if (owners.length > 0 && owners.every((uid) => uid === '')) going.set(object, 'owner');
    else if (nodeName && !nodes.has(nodeName)) going.set(object, 'node');
  }
  for (const { object, goesWith } of new Cascade(live).followersOf([...going.keys()])) going.set(object, goesWith);

  const erased = [...going].map(([object, cause]): Effect => {
    const what = object.type === 'namespaces' ? 'namespace' : `${object.kind} object`;
    return { type: 'erased', what, name: keyOf(object), pin: object.uid, note: NOTES[cause] };
  });
  const firing = live
    .filter((object) => object.fires && !going.has(object))
    .map((object): Effect => {
      const note =
        'A CronJob then fires on its schedule, and at once if it has missed a run. Suspend it first to avoid that.';
      return { type: 'taken-over', what: 'CronJob', name: keyOf(object), pin: object.uid, note };
    });
  return [...erased, ...firing];
}

export const isEmpty = ({ objects }: Contents): boolean =>
  objects.every(({ isFurniture, fires }) => isFurniture && !fires);

/** When the control plane's data began. */
export function dataSince({ objects }: Contents): string | undefined {
  return objects.find(({ type, name }) => type === 'namespaces' && name === 'kube-system')?.createdAt;
}

/** Why the controllers have work to do while nobody uses the control plane, if they have. */
export function workIn(contents: Contents): string | undefined {
  const { objects, unlisted } = contents;
  if (objects.some(({ type }) => type === 'nodes')) return 'Nodes';
  if (objects.some(({ fires }) => fires)) return 'CronJobs that are not suspended';
  // An owner that could not be listed must not pass for one that has gone.
  const isDeleting = unlisted.length > 0 ? objects.some(({ fate }) => fate) : startEffects(contents).length > 0;
  return isDeleting ? 'deletions that have not finished' : undefined;
}
