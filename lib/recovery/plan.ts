import { isHeldBy, type Holder } from '../claims/claim';
import { digest } from '../digest';
import type { Fleet } from '../fleet/fleet';
import { sortedJson } from '../json';
import type { RoleBinding } from '../kube/core';
import { mergePatched } from '../kube/merge-patch';
import { isSameRef, keyOf, type KubeObject, type Ref } from '../kube/object';
import { returnEffect } from '../pipelines/effects';
import type { Pipeline } from '../pipelines/record';
import type { Effect } from '../plan/api';
import { effectivePolicy, pathOf, targetOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import {
  EXPIRY_ANNOTATION,
  expiryAfter,
  expiryOf,
  HELD_ANNOTATION,
  isProtected,
  scheduleOf,
  type Schedule,
} from '../schemas/lifetime';
import type { Forest } from '../tenants/forest';
import { listedTenants, type Organisation } from '../tenants/organisation';
import { roleNameOf, subjectsOf, whoIs } from '../tenants/subjects';
import { Tree } from '../tenants/tree';
import { savedForm } from './collect';
import {
  homeOfItem,
  nameOfItem,
  ORIGIN_ANNOTATION,
  originOf,
  type Item,
  type Part,
  type SavedClaim,
  type SavedState,
} from './state';

export const PART_NAMES: Record<Part, string> = {
  namespaces: 'Namespaces',
  destroyed: 'Destroyed paths',
  claims: 'Claims on paths',
  tenants: 'Tenants',
  classes: 'Classes',
  clusterBlueprints: 'Cluster blueprints',
  blueprints: 'Blueprints',
  addonFiles: 'Files of add-ons',
  addons: 'Add-ons',
  endpoints: 'Endpoints',
  controlPlanes: 'Control planes',
  registrations: 'Registrations',
  pipelines: 'Pipelines',
  members: 'Members',
  organisations: 'Organisations',
};

/** A recovery creates what is `missing`, and never changes what is `present`. */
export type Verdict = 'missing' | 'present' | { left: string };

export const markOf = (part: Part, item: Item): string => digest(`${part} ${nameOfItem(item)}`).slice(0, 12);

const DAYS_AFTER_OUTAGE = 7;
/** An expiry that is nearer than this could come before the control plane has been filled. */
const DUE_WITHIN_MS = 10 * 60_000;

/** Past this many inherited roles a plan names only where each is given, so that it cannot stall the process. */
const MOST_INHERITED = 20_000;

const HOME_IS_LEFT = { left: 'Its namespace is not brought back.' };
const ADOPT = 'To get its contents back, adopt its snapshot on the Recovery page, and clone that.';

/** Compares a saved state with the cluster, as the caches show it at the moment of each question. */
export class RecoveryPlan {
  readonly tree: Tree;
  private readonly namespaces: Map<string, KubeObject>;
  private readonly claims: Map<string, SavedClaim>;
  private readonly controlPlanes: Map<string, ControlPlane>;
  private readonly destroyed: Set<string>;

  constructor(
    readonly saved: SavedState,
    private readonly fleet: Fleet,
    private readonly forest: Forest,
    /** The names of the add-ons' files that exist, since no cache has them. */
    readonly files = new Set<string>(),
    /** What an earlier, finished recovery left. Everything else is then settled, even if it has been deleted since. */
    private readonly leftEarlier?: ReadonlySet<string>,
    private readonly pipelinesOf: (tenant: string) => Pipeline[] = () => [],
  ) {
    this.tree = new Tree(saved.tenants);
    this.namespaces = new Map(saved.namespaces.map((each) => [each.metadata.name, each]));
    this.claims = new Map(saved.claims.map((each) => [each.path, each]));
    this.controlPlanes = new Map(saved.controlPlanes.map((each) => [keyOf(each.metadata), each]));
    this.destroyed = new Set(saved.destroyed);
  }

  verdictOn(part: Part, item: Item): Verdict {
    if (this.isSettled(part, item)) return 'present';
    if (typeof item === 'string') return this.onDestroyed(item);
    if ('path' in item) return this.onClaim(item);
    if (part === 'namespaces') return this.onNamespace(nameOfItem(item));
    const home = homeOfItem(part, item);
    if (home !== undefined && this.isLeft(home)) return HOME_IS_LEFT;
    if (!('metadata' in item))
      return this.forest.tenant(item.name) || this.forest.hasLeft(item.name) ? 'present' : 'missing';
    if (part === 'controlPlanes') return this.onControlPlane(item as ControlPlane);
    if (this.liveObject(part, item.metadata)) return 'present';
    if (part === 'members') return this.namesStranger(subjectsOf(item as RoleBinding)) ?? 'missing';
    if (part === 'organisations') return this.onOrganisation(item as Organisation);
    if (part !== 'registrations') return 'missing';
    const target = this.savedControlPlane(targetOf(item as Item<'registrations'>));
    const isOrphan = target && typeof this.verdictOn('controlPlanes', target) === 'object';
    return isOrphan ? { left: 'Its control plane is not brought back.' } : 'missing';
  }

  missing<P extends Part>(part: P): Item<P>[] {
    return (this.saved[part] as Item<P>[]).filter((item) => this.verdictOn(part, item) === 'missing');
  }

  /** The namespace of this name, if it is the one that was saved. */
  ownNamespace(name: string): KubeObject | undefined {
    const [saved, live] = [this.namespaces.get(name), this.fleet.namespaces.get({ name })];
    if (!saved || !live || live.metadata.deletionTimestamp) return undefined;
    return originOf(live) === originOf(saved) && !this.isAdoptedDefault(name) ? live : undefined;
  }

  /** The saved control plane as it is in the cluster now, if it is there and holds its old path. */
  ownControlPlane(saved: ControlPlane): ControlPlane | undefined {
    const { metadata } = saved;
    const live = this.fleet.controlPlanes.get(metadata);
    const holder = this.fleet.claims.holderFor(metadata);
    const isOwn =
      this.ownNamespace(holder.namespace) &&
      this.heldPath(saved) &&
      isHeldBy(this.fleet.claims.of(pathOf(saved)), holder);
    return live && isOwn && pathOf(live) === pathOf(saved) && !live.metadata.deletionTimestamp ? live : undefined;
  }

  /** Who is to hold a claim. Unless its namespace has come back, that is the lost one, so that only an admin reaches it. */
  holderOf({ holder }: SavedClaim): Holder | undefined {
    const uid = holder && this.isOfSavedNamespace(holder) && this.ownNamespace(holder.namespace)?.metadata.uid;
    return uid ? { ...holder, namespaceUid: uid } : holder;
  }

  savedControlPlane(ref: Ref): ControlPlane | undefined {
    return this.controlPlanes.get(keyOf(ref));
  }

  /** The saved claim, if it was this control plane's. */
  heldPath(saved: ControlPlane): SavedClaim | undefined {
    const claim = this.claims.get(pathOf(saved));
    return claim?.holder && isSameRef(claim.holder, saved.metadata) && this.isOfSavedNamespace(claim.holder)
      ? claim
      : undefined;
  }

  /** The control plane that held a claim when it was saved. */
  userOf({ holder, path }: SavedClaim): ControlPlane | undefined {
    const user = holder && this.controlPlanes.get(keyOf(holder));
    return user && pathOf(user) === path && this.heldPath(user) ? user : undefined;
  }

  /** A control plane as it is to be created. Neither the outage nor a class that has changed may erase its data. */
  revived(saved: ControlPlane, now: number): ControlPlane {
    const savedClass = this.saved.classes.find(({ metadata }) => metadata.name === saved.spec.classRef?.name);
    const [was, would] = [savedClass, this.fleet.classOf(saved) ?? savedClass].map(
      (each) => effectivePolicy(saved, each).policy,
    );
    const object = mergePatched(saved, {
      spec: { deletionPolicy: was === 'Retain' && would !== was ? was : undefined },
    });
    if (isProtected(saved) || !((expiryOf(saved) ?? Infinity) < now + DUE_WITHIN_MS)) return object;
    const annotations = {
      [EXPIRY_ANNOTATION]: expiryAfter(DAYS_AFTER_OUTAGE * 86_400, now),
      // A manifest that writes the old expiry again then gets a day's grace, and does not delete at once.
      [HELD_ANNOTATION]: saved.metadata.annotations?.[EXPIRY_ANNOTATION],
    };
    return mergePatched(object, { metadata: { annotations } });
  }

  /** The objects that exist with other settings than were saved, and keep those. */
  differing(part: Part): string[] {
    if (this.leftEarlier) return [];
    const settingsOf = (object: KubeObject): string => {
      const { spec = {}, metadata } = savedForm(object) as KubeObject & { spec?: unknown };
      // A class keeps its lifetimes, its schedule and its other rules in annotations.
      const rules = Object.entries((part === 'classes' && metadata.annotations) || {});
      return sortedJson({ spec, rules: Object.fromEntries(rules.filter(([key]) => key.startsWith('planedeck.dev/'))) });
    };
    return (this.saved[part] as KubeObject[]).flatMap((saved) => {
      const live = this.liveObject(part, saved.metadata);
      return live && settingsOf(live) !== settingsOf(saved) ? keyOf(saved.metadata) : [];
    });
  }

  /** The schedules of the saved classes that exist here without one, as a class that an installation brings does. */
  lostSchedules(): { name: string; schedule: Schedule }[] {
    return this.saved.classes.flatMap((saved) => {
      const [schedule, live] = [scheduleOf(saved), this.fleet.classes.get(saved.metadata)];
      return schedule && live && !scheduleOf(live) ? { name: saved.metadata.name, schedule } : [];
    });
  }

  effects(now: number): Effect[] {
    const members = this.missing('members').map((binding) => {
      const home = binding.metadata.namespace ?? '';
      const projects = this.tree.subtree(home).slice(1);
      return { binding, home, projects: projects.map(({ name }) => name).filter((name) => !this.isLeft(name)) };
    });
    const isTooMany = members.reduce((sum, { projects }) => sum + projects.length, 0) > MOST_INHERITED;
    const access = members.flatMap(({ binding, home, projects }) =>
      subjectsOf(binding).flatMap((subject) => {
        const gain = { who: whoIs(subject), access: `the role ${roleNameOf(binding)}` };
        const note = isTooMany && projects.length > 0 ? 'Projects inherit the role.' : undefined;
        const what = this.tree.get(home) ? 'tenant' : 'namespace';
        return [home, ...(isTooMany ? [] : projects)].map((name): Effect => ({
          type: 'access-gained',
          what,
          name,
          ...gain,
          note,
        }));
      }),
    );
    const life = this.missing('controlPlanes').flatMap((saved): Effect[] => {
      const object = this.revived(saved, now);
      const path: Effect = {
        type: 'taken-over',
        what: 'cluster path',
        name: pathOf(saved),
        pin: keyOf(saved.metadata),
      };
      const expiry = expiryOf(object);
      if (!expiry || isProtected(object)) return [path];
      const itsClass =
        this.fleet.classOf(object) ??
        this.saved.classes.find(({ metadata }) => metadata.name === object.spec.classRef?.name);
      const fate = effectivePolicy(object, itsClass).policy === 'Destroy' ? 'erased' : 'kept';
      const note =
        expiry === expiryOf(saved)
          ? undefined
          : `The old expiry has passed or is about to, so it is put off by ${DAYS_AFTER_OUTAGE} days.`;
      const subject = { what: 'control plane', name: keyOf(saved.metadata), isNew: true };
      return [path, { type: 'expires', ...subject, at: new Date(expiry).toISOString(), fate, note }];
    });
    const jobs = this.missing('pipelines').map(({ metadata, pipeline }) => returnEffect(metadata.namespace, pipeline));
    return [...access, ...jobs, ...life];
  }

  isSettled(part: Part, item: Item): boolean {
    return this.leftEarlier !== undefined && !this.leftEarlier.has(markOf(part, item));
  }

  private isAdoptedDefault(name: string): boolean {
    return name === 'default' && !this.tree.get(name) && this.forest.tenant(name) !== undefined;
  }

  private isOfSavedNamespace({ namespace, namespaceUid }: Holder): boolean {
    const saved = this.namespaces.get(namespace);
    return saved !== undefined && originOf(saved) === namespaceUid;
  }

  private liveObject(part: Part, ref: Ref): KubeObject | undefined {
    const { fleet, forest } = this;
    if (part === 'addonFiles') return this.files.has(ref.name) ? { metadata: ref } : undefined;
    if (part === 'pipelines')
      return this.pipelinesOf(ref.namespace ?? '').some(({ name }) => name === ref.name)
        ? { metadata: ref }
        : undefined;
    if (part === 'members') return forest.bindings.get(ref);
    if (part === 'organisations') return forest.organisations.get(ref);
    return part === 'destroyed' || part === 'claims' || part === 'tenants' ? undefined : fleet[part].get(ref);
  }

  private isLeft(namespace: string): boolean {
    return typeof this.onNamespace(namespace) === 'object';
  }

  /** A project is left with its parent, since whoever has the parent's name now would inherit it. */
  private onNamespace(name: string): Verdict {
    const [, ...above] = this.tree.line(name);
    const isBelowLeft =
      !this.forest.tenant(name) && above.some((each) => typeof this.onOwnName(each.name) === 'object');
    return isBelowLeft ? { left: 'A tenant above it is not brought back.' } : this.onOwnName(name);
  }

  private onOwnName(name: string): Verdict {
    const [saved, live] = [this.namespaces.get(name), this.fleet.namespaces.get({ name })];
    if (!saved) return { left: 'It was not saved.' };
    if (live?.metadata.deletionTimestamp)
      return { left: 'A namespace of this name is being deleted. Recover again once it has gone.' };
    if (this.forest.tree.get(name) && !this.forest.tenant(name))
      return {
        left: 'The tree has another tenant of this name, without a namespace. Forget that one on the Status page, and recover again.',
      };
    if (!live)
      return this.isSettled('namespaces', saved) ? { left: 'It has been deleted since it was recovered.' } : 'missing';
    if (this.ownNamespace(name)) return 'present';
    if (this.isAdoptedDefault(name))
      return { left: 'It has been made a tenant in this cluster. Take it out of the tree, and recover again.' };
    return {
      left: `Another namespace has this name. If it is the same team's, run "kubectl annotate --overwrite namespace ${name} ${ORIGIN_ANNOTATION}=${originOf(saved)}", and recover again. Otherwise adopt its snapshots into another tenant.`,
    };
  }

  private onDestroyed(path: string): Verdict {
    const live = this.fleet.claims.of(path);
    if (live?.destroyed) return 'present';
    const isTaken = live !== undefined || this.fleet.usersOfPath(path).length > 0;
    return isTaken ? { left: 'A control plane has taken this path in this cluster, and keeps it.' } : 'missing';
  }

  private onClaim(claim: SavedClaim): Verdict {
    const { path, holder } = claim;
    const live = this.fleet.claims.of(path);
    if (live?.destroyed || this.destroyed.has(path)) return 'present';
    const taken = { left: 'Another control plane has taken this path in this cluster, and keeps it.' };
    if (!live) return this.fleet.usersOfPath(path).length > 0 ? taken : 'missing';
    const wanted = this.holderOf(claim);
    if (!holder || !wanted) return live.holder ? taken : 'present';
    if (!isHeldBy(live, wanted)) return isHeldBy(live, holder) ? 'missing' : taken;
    if (wanted !== holder || !this.isOfSavedNamespace(holder)) return 'present';
    // An earlier run has closed the path, and its namespace is still to come.
    return this.isLeft(holder.namespace)
      ? { left: 'It stays closed, since its namespace is not brought back.' }
      : 'missing';
  }

  private onControlPlane(saved: ControlPlane): Verdict {
    const path = pathOf(saved);
    if (this.ownControlPlane(saved)) return 'present';
    if (this.fleet.controlPlanes.get(saved.metadata)) return { left: `Another control plane has its name. ${ADOPT}` };
    if (this.destroyed.has(path) || this.fleet.claims.of(path)?.destroyed)
      return { left: `Its cluster path was destroyed, and is never reused. ${ADOPT}` };
    const claim = this.heldPath(saved);
    if (!claim)
      return {
        left: 'It did not hold the claim on its cluster path. Create it again, which gives it a path of its own.',
      };
    return typeof this.onClaim(claim) === 'object'
      ? { left: `Another control plane has taken its cluster path. ${ADOPT}` }
      : 'missing';
  }

  private onOrganisation(organisation: Organisation): Verdict {
    const tenants = listedTenants(organisation);
    const isTaken = ({ name }: { name: string }): boolean =>
      this.namespaces.has(name) ? this.isLeft(name) : this.fleet.namespaces.get({ name }) !== undefined;
    if (tenants.some(isTaken))
      return {
        left: 'It declares a tenant that is not brought back, and could take over the namespace that has that name now.',
      };
    return this.namesStranger(tenants.flatMap(({ members }) => members)) ?? 'missing';
  }

  private namesStranger(subjects: { kind: string; namespace?: string }[]): Verdict | undefined {
    const isStranger = subjects.some(
      ({ kind, namespace = '' }) =>
        kind === 'ServiceAccount' && this.namespaces.has(namespace) && this.isLeft(namespace),
    );
    return isStranger
      ? { left: "It names a service account in a namespace that is not brought back, and may be another team's now." }
      : undefined;
  }
}
