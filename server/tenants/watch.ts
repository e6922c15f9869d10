import { isDeepStrictEqual } from 'node:util';
import { AppError } from '@/lib/errors';
import { QUOTA_NAME } from '@/lib/kube/quota';
import { NAMESPACES } from '@/lib/kube/resources';
import { Listeners } from '@/lib/listeners';
import { Forest, type InheritanceOptions } from '@/lib/tenants/forest';
import { declaredTenants, ORGANISATIONS } from '@/lib/tenants/organisation';
import { figuresOf } from '@/lib/tenants/quota';
import { EMPTY_TREE, Tree, type Entry } from '@/lib/tenants/tree';
import type { FleetWatch } from '../cluster/fleet-watch';
import type { RbacWatch } from '../cluster/rbac-watch';
import { missingPermission, type Watches } from '../cluster/watches';

/** A Forest kept equal to the cluster. */
export class TenantWatch {
  readonly forest: Forest;
  private readonly watches: Watches;
  private readonly needed;
  readonly organisations;
  /** Told of a namespace in which anything that bears on tenants has changed. */
  readonly changes = new Listeners<[namespace: string]>();

  constructor({ fleet, watches, treeWatches, hncWatch }: FleetWatch, rbac: RbacWatch, options: InheritanceOptions) {
    const { namespaces, quotas, stored, hierarchies } = fleet.forest;
    const forest = new Forest(namespaces, options, rbac.roles, rbac.bindings, quotas, stored, hierarchies);
    this.forest = forest;
    this.watches = watches;
    this.needed = [...treeWatches, ...rbac.namespacedWatches, hncWatch];
    this.organisations = watches.add(ORGANISATIONS, forest.organisations, { feature: 'Declaring tenants in Git' });

    const touch = (namespace: string | undefined): void => {
      if (namespace) this.changes.emit(namespace);
    };
    for (const store of [forest.bindings, forest.roles, forest.hierarchies])
      store.subscribe((next, previous) => touch((next ?? previous)?.metadata.namespace));
    // Other ResourceQuotas change with every pod.
    forest.quotas.subscribe((next, previous) => {
      const counting = [next, previous].find(
        (each) => each?.metadata.name === QUOTA_NAME || figuresOf(each).wanted !== undefined,
      );
      touch(counting?.metadata.namespace);
    });
    fleet.allowedClassChanges.add(touch);
    forest.namespaces.subscribe((next, previous) => touch((next ?? previous)?.metadata.name));
    forest.organisations.subscribe((next, previous) => {
      for (const each of [next, previous]) if (each) [...declaredTenants(each).keys()].forEach(touch);
    });
    const known = new Map<string, Tree>();
    stored.records.subscribe((next, previous) => {
      const { name: key = '' } = (next ?? previous)?.metadata ?? {};
      const [before, after] = [known.get(key) ?? EMPTY_TREE, stored.treeIn(next)];
      if (next) known.set(key, after);
      else known.delete(key);
      const changed = [...differing(before, after), ...differing(after, before)];
      const left = after.former.filter(({ name, uid }) => before.formerOf(name)?.uid !== uid);
      // A share passes through tenants that have gone.
      const payerOf = (parent?: string): string | undefined =>
        stored.line(parent).find(({ goneSince }) => !goneSince)?.name;
      new Set([...changed, ...left].flatMap(({ name, parent }) => [name, parent, payerOf(parent)])).forEach(touch);
    });
  }

  /** Why the Forest cannot be acted on just now, if it cannot. A gap in it would look like a tenant that has left. */
  refusal(): AppError | undefined {
    const behind = this.needed.find(({ isCurrent }) => !isCurrent);
    if (behind?.state === 'forbidden') {
      const cause = missingPermission(behind);
      return new AppError('Unavailable', `Managing tenants is off: ${cause}. Run "planedeck install" again.`);
    }
    if (behind || this.watches.stateOf(NAMESPACES) !== 'live')
      return new AppError('Unavailable', 'What Planedeck knows of tenants is stale. Try again in a moment.');
    return this.forest.stored.refusal;
  }
}

function differing(tree: Tree, other: Tree): Entry[] {
  return tree.entries.filter((entry) => !isDeepStrictEqual(entry, other.get(entry.name)));
}
