import { LRUCache } from 'lru-cache';
import type { KubeObject, ObjectMeta, OwnerReference, Ref } from '@/lib/kube/object';
import { resourcePath, typeMeta } from '@/lib/kube/resources';
import { splitApiVersion } from '@/lib/mapper/type';
import { isKeptByAddon } from '@/lib/schemas/addon';
import { ignoring } from '../../kube/errors';
import type { SavedType } from '../file';
import type { Requests } from './requests';

/** Stands for the UID of an object that a preview would create. */
const NOT_YET_MADE = 'new';

const groupKindOf = ({ apiVersion, kind }: { apiVersion: string; kind: string }): string =>
  `${splitApiVersion(apiVersion).group}/${kind}`;
const isSameOwner = (a: OwnerReference, b: OwnerReference): boolean =>
  a.name === b.name && groupKindOf(a) === groupKindOf(b);

interface Owner {
  uid?: string;
  owners?: OwnerReference[];
  isAddons: boolean;
}

export interface Linked {
  references: OwnerReference[];
  /** Some owner is not there. Its reference is left out, unless the object has it already. */
  isMissing: boolean;
}

/** Gives ownerReferences the UIDs that their owners have now. With the old ones, a garbage collector would delete the dependents. */
export class Owners {
  private readonly types: Map<string, SavedType>;
  private readonly known = new LRUCache<string, Promise<Owner | undefined>>({ max: 5_000 });
  private readonly planned = new Set<string>();

  constructor(
    private readonly requests: Requests,
    types: SavedType[],
  ) {
    this.types = new Map(types.map((type) => [groupKindOf(typeMeta(type)), type]));
  }

  async link({ namespace, ownerReferences = [] }: ObjectMeta, present: OwnerReference[] = []): Promise<Linked> {
    const uids = await Promise.all(ownerReferences.map((owner) => this.uidOf(owner, namespace)));
    const references = ownerReferences.flatMap((owner, index) => {
      const uid = uids[index] ?? present.find((each) => isSameOwner(each, owner))?.uid;
      return uid ? { ...owner, uid } : [];
    });
    return { references, isMissing: uids.includes(undefined) };
  }

  /** Call when objects have been created, since an owner that was not there may now be. */
  forget(): void {
    this.known.clear();
  }

  /** Call for each type of a snapshot that is being read for the first time. */
  learn(type: SavedType): void {
    this.types.set(groupKindOf(typeMeta(type)), type);
  }

  /** For a preview. */
  plan(type: SavedType, ref: Ref): void {
    this.planned.add(resourcePath(type, ref));
  }

  /** Whether an add-on keeps one of these owners, or an owner of theirs. */
  async leadToAddon(owners: OwnerReference[] = [], namespace?: string, seen = new Set<string>()): Promise<boolean> {
    for (const owner of owners) {
      if (seen.has(owner.uid)) continue;
      seen.add(owner.uid);
      const path = this.pathOf(owner, namespace);
      const found = path ? await this.read(path) : undefined;
      if (!found || found.uid !== owner.uid) continue;
      if (found.isAddons || (await this.leadToAddon(found.owners, namespace, seen))) return true;
    }
    return false;
  }

  private async uidOf(owner: OwnerReference, namespace: string | undefined): Promise<string | undefined> {
    const path = this.pathOf(owner, namespace);
    if (!path) return undefined;
    return this.planned.has(path) ? NOT_YET_MADE : (await this.read(path))?.uid;
  }

  private pathOf(owner: OwnerReference, namespace: string | undefined): string | undefined {
    const type = this.types.get(groupKindOf(owner));
    return (
      type && resourcePath(type, { namespace: type.scope === 'Namespaced' ? namespace : undefined, name: owner.name })
    );
  }

  private read(path: string): Promise<Owner | undefined> {
    const owner =
      this.known.get(path) ??
      this.requests
        .retrying('GET owners', () => this.requests.client.request<KubeObject>({ method: 'GET', path }))
        .catch(ignoring(404))
        .then((found) => {
          if (!found || found.metadata.deletionTimestamp) return undefined;
          const { uid, ownerReferences: owners } = found.metadata;
          return { uid, owners, isAddons: isKeptByAddon(found.metadata) };
        });
    this.known.set(path, owner);
    return owner;
  }
}
