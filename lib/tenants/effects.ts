import type { Fleet } from '../fleet/fleet';
import { isVisible, type Visibility } from '../fleet/query';
import type { RoleBinding } from '../kube/core';
import { keyOf, type ObjectMeta } from '../kube/object';
import { plural } from '../numbers';
import type { Effect } from '../plan/api';
import { describeRole, roleNamed } from '../rbac/roles';
import type { AccessChange, MemberSubject, TenantDeletion } from './api';
import { exclusionOf, HNC, sourceOf } from './copies';
import { TrialForest, type Forest } from './forest';
import { inheritanceOf } from './inherit';
import {
  describeSubject,
  hasSubject,
  memberBinding,
  memberRoleOf,
  plainSubject,
  roleNameOf,
  subjectsOf,
  whoIs,
} from './subjects';
import type { Entry, Tree } from './tree';

/* The plans of changes to members and to the tree: who gains or loses which role, and what is taken over or erased. */

/** Past this many effects, a role has one for all its tenants, so that a very large plan cannot stall the process. */
const MOST_EFFECTS = 20_000;

export interface RoleChange {
  type: 'access-gained' | 'access-lost';
  grant: AccessChange;
  /** Where it is gained or lost, in the order in which they were asked about. */
  tenants: string[];
}

/** The bindings that hold in a namespace once Planedeck and HNC have made their copies. */
function bindingsHolding(forest: Forest, namespace: string): RoleBinding[] {
  const ownAndInherited = (name: string): RoleBinding[] => [
    ...forest.ownBindingsIn(name).filter((each) => !(forest.hncParentOf(name) && forest.managerOf(each) === HNC)),
    ...inheritanceOf(forest, name).bindings,
  ];
  const hncLine = new Set([namespace]);
  for (const each of hncLine) hncLine.add(forest.hncParentOf(each) ?? each);
  const destination = { line: [...hncLine], labels: forest.namespaces.get({ name: namespace })?.metadata.labels };
  return destination.line.flatMap((name) =>
    ownAndInherited(name).filter((binding) => name === namespace || !exclusionOf(binding, destination)),
  );
}

function grantsIn(forest: Forest, namespace: string): Map<string, AccessChange> {
  const grants = new Map<string, AccessChange>();
  for (const binding of bindingsHolding(forest, namespace)) {
    const [role, source] = [roleNameOf(binding), sourceOf(binding) ?? binding.metadata.namespace ?? ''];
    for (const subject of subjectsOf(binding))
      grants.set(JSON.stringify([describeSubject(subject), role]), { ...plainSubject(subject), role, source });
  }
  return grants;
}

/** How the roles in these namespaces differ between two forests. A role that another binding still gives is not lost. */
export function roleChanges(before: Forest, after: Forest, namespaces: Iterable<string>): RoleChange[] {
  const changes = new Map<string, RoleChange>();
  for (const namespace of namespaces) {
    const [had, has] = [grantsIn(before, namespace), grantsIn(after, namespace)];
    for (const [type, these, those] of [
      ['access-gained', has, had],
      ['access-lost', had, has],
    ] as const) {
      for (const [key, grant] of these) {
        if (those.has(key)) continue;
        const change = changes.get(type + key) ?? { type, grant, tenants: [] };
        changes.set(type + key, change);
        change.tenants.push(namespace);
      }
    }
  }
  return [...changes.values()];
}

export interface MemberEdit {
  subject: MemberSubject;
  /** The tenant's bindings as they were just read, which the cache may not show yet. */
  bindings: RoleBinding[];
  /** The bindings that the subject is taken out of, in the tenant or in its projects. */
  leaving: RoleBinding[];
  joining?: RoleBinding;
}

/** What a change to one member does, in the tenant and in every project that inherits from it. */
export function memberChanges(forest: Forest, tenant: string, edit: MemberEdit): RoleChange[] {
  const { subject, bindings, leaving, joining } = edit;
  const [before, after] = [new TrialForest(forest), new TrialForest(forest)];
  const reach = forest.reachOf(tenant);
  for (const name of new Set([...forest.lineOf(tenant), ...reach])) {
    // Leaving everyone else out keeps this quick in a large organisation.
    const all = name === tenant ? bindings : forest.bindingsIn(name);
    const held = all.filter((each) => memberRoleOf(each) && hasSubject(each, subject));
    const alone = (binding: RoleBinding): RoleBinding => ({ ...binding, subjects: [subject] });
    const isLeft = ({ metadata }: RoleBinding): boolean =>
      leaving.some((each) => each.metadata.namespace === name && each.metadata.name === metadata.name);
    before.setBindings(name, held.map(alone));
    const kept = held.filter((each) => !isLeft(each)).map(alone);
    after.setBindings(name, joining && name === tenant ? [...kept, joining] : kept);
  }
  return roleChanges(before, after, reach);
}

/** Whom a plan is for. */
export interface Reader {
  /** The tenant that they are changing, which they may know of whatever else they can see. */
  tenant: string;
  visibility: Visibility;
}

/** One effect for each tenant that a role reaches. Projects that the reader may not see are neither named nor counted. */
export function roleEffects(forest: Forest, changes: RoleChange[], { tenant, visibility }: Reader): Effect[] {
  const isTooMany = changes.reduce((sum, { tenants }) => sum + tenants.length, 0) > MOST_EFFECTS;
  const identityOf = (name: string): Pick<Effect, 'name' | 'pin' | 'isNew'> => {
    const pin = forest.namespaces.get({ name })?.metadata.uid;
    return pin ? { name, pin } : { name, isNew: true };
  };
  return changes.flatMap(({ type, grant, tenants }): Effect[] => {
    // A member's role is one word. Any other begins with its kind, as `ClusterRole view` does.
    const access = grant.role.includes(' ') ? `the ${grant.role}` : `the role ${grant.role}`;
    const gained = type === 'access-gained' ? roleNamed(grant.role) : undefined;
    const effect = { type, what: 'tenant', who: whoIs(grant), access, ...(gained && { note: describeRole(gained) }) };
    const seen = tenants.filter((name) => name === tenant || isVisible(visibility, name));
    const hidden = { ...effect, ...identityOf(tenant), part: 'projects', note: 'You may not see which ones.' };
    const [first = tenant, ...rest] = seen;
    const note = `The same goes for ${plural(rest.length, 'more tenant')}. ${effect.note ?? ''}`.trim();
    const named =
      isTooMany && rest.length > 0
        ? [{ ...effect, name: first, pin: rest.join(), note }]
        : seen.map((name) => ({ ...effect, ...identityOf(name) }));
    return seen.length < tenants.length ? [...named, hidden] : named;
  });
}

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
    const taken = (what: string, name: string, pin?: string): Effect => ({ type: 'taken-over', what, name, pin });
    return [
      taken(forest.tenant(name) ? 'tenant' : 'namespace', name, pin),
      ...controlPlanes.map(({ metadata }) => taken('control plane', keyOf(metadata), metadata.uid)),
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
  const taken = isTaken
    ? reach.filter((name) => will.tenant(name) && (name === tenant || isVisible(visibility, name)))
    : [];
  const roles = roleEffects(forest, roleChanges(was, will, reach), reader);
  return [...takeoverEffects(was, fleet, taken, visibility), ...roles];
}

/** What a tenant without control planes still has. */
export interface Remains extends TenantDeletion {
  snapshots: { id: string; keptUntil?: string; purpose?: string }[];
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
    uploads: 'Afterwards nobody can use an uploaded snapshot. Download it first if you need it.',
  };
  const erased: Effect[] = [{ type: 'erased', what: 'namespace', name, pin: uid, note: notes.namespace }];
  for (const { kind, metadata } of remains.objects)
    erased.push({ type: 'erased', what: `${kind} object`, name: keyOf(metadata), pin: metadata.uid });
  const kept: Effect[] = [];
  for (const { clusterPath } of remains.retained)
    kept.push({ type: 'kept', what: 'cluster path', part: 'data', name: clusterPath, note: notes.data });
  for (const { id, keptUntil, purpose } of remains.snapshots) {
    const note = purpose === 'uploaded' ? notes.uploads : notes.snapshots;
    kept.push({ type: 'kept', what: 'snapshot', name: id, at: keptUntil, note });
  }
  return [...erased, ...lost, ...kept];
}
