import { AppError } from '@/lib/errors';
import { QUOTA_NAME, QUOTAS } from '@/lib/kube/quota';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { Listeners } from '@/lib/listeners';
import { STATE_NAMESPACE } from '@/lib/state';
import { Forest, type InheritanceOptions } from '@/lib/tenants/forest';
import { HIERARCHIES } from '@/lib/tenants/kinds';
import { LEDGER_META, unreadableLedger, type Entry } from '@/lib/tenants/ledger';
import { figuresOf } from '@/lib/tenants/quota';
import type { Tree } from '@/lib/tenants/tree';
import type { FleetWatch } from '../cluster/fleet-watch';
import type { RbacWatch } from '../cluster/rbac-watch';
import { missingPermission, type Watches } from '../cluster/watches';

/** A Forest kept equal to the cluster. */
export class TenantWatch {
  readonly forest: Forest;
  private readonly watches: Watches;
  private readonly needed;
  private readonly hnc;
  /** Told of a namespace in which anything that bears on tenants has changed. */
  readonly changes = new Listeners<[namespace: string]>();

  constructor({ fleet, watches }: FleetWatch, rbac: RbacWatch, options: InheritanceOptions) {
    const forest = (this.forest = new Forest(fleet.namespaces, options, rbac.roles, rbac.bindings, fleet.quotas));
    const feature = 'Managing tenants';
    this.watches = watches;
    this.needed = [
      watches.add(CONFIG_MAPS, forest.records, {
        feature,
        namespace: STATE_NAMESPACE,
        fieldSelector: `metadata.name=${LEDGER_META.name}`,
      }),
      ...rbac.namespacedWatches,
      watches.add(QUOTAS, forest.quotas, { feature }),
    ];
    this.hnc = watches.add(HIERARCHIES, forest.hierarchies, { feature: "Showing HNC's tree" });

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
    forest.namespaces.subscribe((next, previous) => touch((next ?? previous)?.metadata.name));
    let known = forest.tree;
    forest.records.subscribe(() => {
      const changed = [...differing(known, forest.tree), ...differing(forest.tree, known)];
      const left = forest.tree.former.filter(({ uid }) => !known.former.some((each) => each.uid === uid));
      known = forest.tree;
      // A share passes through tenants that have gone.
      const payerOf = (parent?: string): string | undefined =>
        known.line(parent).find(({ goneSince }) => !goneSince)?.name;
      new Set([...changed, ...left].flatMap(({ name, parent }) => [name, parent, payerOf(parent)])).forEach(touch);
    });
  }

  /** Why the Forest cannot be acted on just now, if it cannot. A gap in it would look like a tenant that has left. */
  refusal(): AppError | undefined {
    const behind = [...this.needed, this.hnc].find(({ isCurrent }) => !isCurrent);
    if (behind?.state === 'forbidden') {
      const cause = missingPermission(behind);
      return new AppError('Unavailable', `Managing tenants is off: ${cause}. Run "planedeck install" again.`);
    }
    if (behind || this.watches.stateOf(NAMESPACES) !== 'live')
      return new AppError('Unavailable', 'What Planedeck knows of tenants is stale. Try again in a moment.');
    return this.forest.ledger ? undefined : unreadableLedger();
  }
}

const FIELDS = ['uid', 'parent', 'quota', 'busySince', 'goneSince'] as const;

function differing(tree: Tree, other: Tree): Entry[] {
  return tree.entries.filter((entry) => FIELDS.some((field) => entry[field] !== other.get(entry.name)?.[field]));
}
