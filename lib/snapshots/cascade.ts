import type { Ref } from '../kube/object';
import { NAMESPACES } from '../kube/resources';
import { CRD_TYPE, type Grant } from './contents';

/* What Kubernetes removes along with an object. */

/** The little that is remembered of an object which a control plane has now. */
export interface LiveObject extends Ref {
  /** Its qualified name, which for a custom resource is also the name of its CRD. */
  type: string;
  kind: string;
  uid: string;
  /** Their UIDs. */
  owners: string[];
  /** Roughly its size. Known of those that a restore has compared. */
  bytes?: number;
  /** No snapshot holds it, so no undo brings it back. */
  isUnsaved?: boolean;
  /** A controller made it, and would make it again if it alone were removed. */
  isRemade?: boolean;
  /** A restore stores it in another version of its CRD. */
  isConverted?: boolean;
  /** Whom it gives a role, if it is a binding. */
  grants?: Grant[];
}

export interface Follower {
  object: LiveObject;
  goesWith: 'crd' | 'namespace' | 'owner';
  /** The removal that it goes back to. */
  root: LiveObject;
}

/** A CRD and a namespace take everything in them along when they go. */
export const isContainer = ({ type }: Pick<LiveObject, 'type'>): boolean =>
  type === CRD_TYPE || type === NAMESPACES.plural;

const keyAsContainer = ({ type, name }: LiveObject): string => `${type} ${name}`;

export class Cascade {
  private readonly uids: Set<string>;
  /** By an owner's UID, and by a container's key. */
  private readonly under = new Map<string, LiveObject[]>();

  constructor(private readonly live: LiveObject[]) {
    this.uids = new Set(live.map(({ uid }) => uid));
    for (const object of live) {
      const { owners, type, namespace } = object;
      for (const key of [...owners, `${CRD_TYPE} ${type}`, `${NAMESPACES.plural} ${namespace ?? ''}`]) {
        if (!this.under.has(key)) this.under.set(key, []);
        this.under.get(key)?.push(object);
      }
    }
  }

  /** Everything else that goes when these do. A garbage collector takes an object once its last owner has gone. */
  followersOf(removed: LiveObject[]): Follower[] {
    return this.follow(removed, (object) => this.contentsOf(object));
  }

  /** The UIDs of all that these own, directly or through one another. */
  ownedBy(owners: string[]): Set<string> {
    const owned = new Set<string>();
    const add = (owner: string): void => this.under.get(owner)?.forEach(({ uid }) => owned.add(uid));
    owners.forEach(add);
    // The loop also visits the entries that it adds.
    for (const uid of owned) add(uid);
    return owned;
  }

  /**
   * The containers that hold something unexpected. What only expected or absent objects own does not count, since it is
   * garbage in any case, and neither does what a controller puts there, such as each namespace's account.
   */
  withStrangers(containers: LiveObject[], isExpected: (object: LiveObject) => boolean): LiveObject[] {
    const isOrphan = ({ owners }: LiveObject): boolean =>
      owners.length > 0 && !owners.some((uid) => this.uids.has(uid));
    const isDefault = ({ type, name, isRemade }: LiveObject): boolean =>
      isRemade === true || (type === 'serviceaccounts' && name === 'default');
    const expected = this.live.filter((object) => isExpected(object) || isOrphan(object) || isDefault(object));
    const going = new Set([...expected, ...this.follow(expected, () => []).map(({ object }) => object)]);
    return containers.filter((container) => this.contentsOf(container).some((object) => !going.has(object)));
  }

  private contentsOf(object: LiveObject): LiveObject[] {
    return (isContainer(object) && this.under.get(keyAsContainer(object))) || [];
  }

  private follow(removed: LiveObject[], contentsOf: (object: LiveObject) => LiveObject[]): Follower[] {
    const going = new Map(removed.map((object) => [object.uid, { object, root: object }]));
    const isGone = (uid: string): boolean => going.has(uid) || !this.uids.has(uid);
    const followers: Follower[] = [];
    // The loop also visits the entries that it adds.
    for (const { object: cause, root } of going.values()) {
      const take = (object: LiveObject, goesWith: Follower['goesWith']): void => {
        if (going.has(object.uid)) return;
        going.set(object.uid, { object, root });
        followers.push({ object, goesWith, root });
      };
      for (const object of contentsOf(cause)) take(object, cause.type === CRD_TYPE ? 'crd' : 'namespace');
      for (const object of this.under.get(cause.uid) ?? []) if (object.owners.every(isGone)) take(object, 'owner');
    }
    return followers;
  }
}
