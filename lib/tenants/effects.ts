import type { Fleet } from '../fleet/fleet';
import { isVisible, type Visibility } from '../fleet/query';
import { keyOf, type ObjectMeta } from '../kube/object';
import type { Effect } from '../plan/api';
import type { TenantDeletion } from './api';
import type { Entry } from './entry';
import type { Forest } from './forest';
import { roleChanges, roleEffects, type Reader } from './roles';
import { memberBinding } from './subjects';
import type { Tree } from './tree';
import { TrialForest } from './trial';

/* The plans of creating, taking over and deleting tenants. */

/** Who has a role in a tenant that `tree` has reserved: its first owner, and everyone who inherits one. */
export function creationEffects(forest: Forest, tree: Tree, name: string): Effect[] {
  const { owner } = tree.get(name) ?? {};
  const [before, after] = [new TrialForest(forest, tree.without(name)), new TrialForest(forest, tree)];
  for (const each of [before, after]) each.addNamespace(name);
  if (owner) after.setBindings(name, [memberBinding(name, owner, 'owner')]);
  return roleEffects(after, roleChanges(before, after, [name]), { tenant: name, visibility: 'all' });
}

/** Existing namespaces pass into other hands, and with them the control planes that they hold. */
export function takeoverEffects(forest: Forest, fleet: Fleet, names: string[], visibility: Visibility): Effect[] {
  return names.flatMap((name): Effect[] => {
    const pin = forest.namespaces.get({ name })?.metadata.uid;
    const controlPlanes = isVisible(visibility, name) ? fleet.controlPlanes.inNamespace(name) : [];
    return [
      { type: 'taken-over', what: forest.tenant(name) ? 'tenant' : 'namespace', name, pin },
      ...controlPlanes.map(({ metadata }): Effect => {
        return { type: 'taken-over', what: 'control plane', name: keyOf(metadata), pin: metadata.uid };
      }),
    ];
  });
}

/** What adopting or moving a tenant does. A move within one organisation takes nothing over. */
export function adoptionEffects(forest: Forest, fleet: Fleet, [before, after]: [Tree, Tree], reader: Reader): Effect[] {
  const { tenant, visibility } = reader;
  const [was, will] = [new TrialForest(forest, before), new TrialForest(forest, after)];
  const reach = will.reachOf(tenant);
  const top = after.organisationOf(tenant);
  const isTaken = !before.get(tenant) || (top !== tenant && top !== before.organisationOf(tenant));
  const taken = reach.filter(
    (name) => isTaken && will.tenant(name) && (name === tenant || isVisible(visibility, name)),
  );
  return [
    ...takeoverEffects(was, fleet, taken, visibility),
    ...roleEffects(forest, roleChanges(was, will, reach), reader),
  ];
}

/** What a tenant without control planes still has. */
export interface Remains extends TenantDeletion {
  snapshots: { id: string; keptUntil?: string }[];
  /** What goes with the namespace, as far as the reader may list it. */
  objects: { kind: string; metadata: ObjectMeta }[];
}

/** What deleting a tenant does. Without `remains` it only leaves the tree, and keeps its namespace. */
export function deletionEffects(forest: Forest, { name, uid }: Entry, remains?: Remains): Effect[] {
  const after = new TrialForest(forest, forest.tree.without(name));
  if (remains) after.setBindings(name, []);
  const lost = roleEffects(forest, roleChanges(forest, after, [name]), { tenant: name, visibility: 'all' });
  if (!remains) return lost;
  const notes = {
    namespace: 'Everything in it goes too, including anything that you may not list.',
    data: 'Afterwards only a platform admin can reattach or purge retained data, even if a tenant takes this name again.',
    snapshots: 'Afterwards a snapshot can be used only if a platform admin reattaches the data that it was taken of.',
  };
  return [
    { type: 'erased', what: 'namespace', name, pin: uid, note: notes.namespace },
    ...remains.objects.map(({ kind, metadata }): Effect => {
      return { type: 'erased', what: `${kind} object`, name: keyOf(metadata), pin: metadata.uid };
    }),
    ...lost,
    ...remains.retained.map(({ clusterPath }): Effect => {
      return { type: 'kept', what: 'cluster path', part: 'data', name: clusterPath, note: notes.data };
    }),
    ...remains.snapshots.map(({ id, keptUntil }): Effect => {
      return { type: 'kept', what: 'snapshot', name: id, at: keptUntil, note: notes.snapshots };
    }),
  ];
}
