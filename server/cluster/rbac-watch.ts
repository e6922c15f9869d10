import type { PolicyRule, Role, RoleBinding } from '@/lib/kube/core';
import { keyOf, type KubeObject, type Ref } from '@/lib/kube/object';
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from '@/lib/kube/resources';
import { Index, Store } from '@/lib/kube/store';
import { PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import { identityKeysOf, subjectKeysOf, type Identity } from '@/lib/rbac/subjects';
import { KPLANE_GROUP } from '@/lib/schemas/kinds';
import type { Manager } from './manager';

/** `ownRules` are those that can bear on control planes or on Planedeck. They must not pass for all of its `rules`. */
type CachedRole = Role & { ownRules?: PolicyRule[] };

const OWN_GROUPS = ['*', KPLANE_GROUP, PLATFORM_ADMIN.group];

function withOwnRules({ metadata, rules }: CachedRole): CachedRole {
  const ownRules = rules?.filter(({ apiGroups }) => apiGroups?.some((group) => OWN_GROUPS.includes(group)));
  return { metadata: { ...metadata, managedFields: undefined }, ownRules };
}

const roleOf = ({ metadata, roleRef }: RoleBinding): Ref => ({
  namespace: roleRef.kind === 'Role' ? metadata.namespace : undefined,
  name: roleRef.name,
});

/** Watches RBAC to know which namespaces are worth a review, and when answers go out of date. It grants nothing. */
export class RbacWatch {
  readonly bindings = new Store<RoleBinding>();
  readonly roles = new Store<CachedRole>();
  /** Of the two stores above, which the tenants' rules read too. */
  readonly namespacedWatches;
  readonly clusterBindings = new Store<RoleBinding>();
  readonly clusterRoles = new Store<CachedRole>();
  private readonly byRole = [this.bindings, this.clusterBindings].map(
    (store) => new Index(store, (binding) => keyOf(roleOf(binding))),
  );
  private readonly bySubject = new Index(this.bindings, subjectKeysOf);
  private readonly clusterBySubject = new Index(this.clusterBindings, subjectKeysOf);
  private readonly changedAt = new Map<string, number>();
  private readonly reflectors;

  /** Only copying Roles to projects needs all their rules. */
  constructor({ watches, config: { inheritRbac } }: Manager) {
    const noteChanges = <T extends KubeObject>(store: Store<T>): Store<T> => {
      store.subscribe((next, previous) =>
        this.changedAt.set((next ?? previous)?.metadata.namespace ?? '', performance.now()),
      );
      return store;
    };
    const feature = 'Remembering access reviews';
    this.namespacedWatches = [
      watches.add(ROLE_BINDINGS, noteChanges(this.bindings), { feature: "Finding each tenant's namespaces" }),
      watches.add<CachedRole>(ROLES, noteChanges(this.roles), {
        feature,
        keep: inheritRbac ? undefined : withOwnRules,
      }),
    ];
    this.reflectors = [
      ...this.namespacedWatches,
      watches.add<CachedRole>(CLUSTER_ROLES, noteChanges(this.clusterRoles), { feature, keep: withOwnRules }),
      watches.add(CLUSTER_ROLE_BINDINGS, noteChanges(this.clusterBindings), { feature }),
    ];
  }

  get isCurrent(): boolean {
    return this.reflectors.every(({ isCurrent }) => isCurrent);
  }

  /** Stricter than `isCurrent`, for whoever would take empty stores to mean that nobody has a role. */
  get isLive(): boolean {
    return this.reflectors.every(({ state }) => state === 'live');
  }

  /** Of a Role, or without a namespace of a ClusterRole. */
  bindingsTo(role: Ref): RoleBinding[] {
    return this.byRole.flatMap((index) => index.get(keyOf(role)));
  }

  /** At least the rules that can bear on control planes or on Planedeck. */
  rulesBoundBy(binding: RoleBinding): PolicyRule[] | undefined {
    const role = this.roleBoundBy(binding);
    return role?.ownRules ?? role?.rules;
  }

  /** When RBAC last changed in a way that could bear on this namespace, on the clock of `performance.now()`. */
  lastChange(namespace = ''): number {
    return Math.max(this.changedAt.get('') ?? -Infinity, this.changedAt.get(namespace) ?? -Infinity);
  }

  /** Differs whenever a binding that names this user comes or goes, or its role changes. Nobody else's bindings count. */
  stampOf(identity: Identity): Set<string> {
    const bindings = identityKeysOf(identity).flatMap((key) => [
      ...this.bySubject.get(key),
      ...this.clusterBySubject.get(key),
    ]);
    return new Set(
      bindings.map((binding) => `${binding.metadata.uid} ${this.roleBoundBy(binding)?.metadata.resourceVersion}`),
    );
  }

  private roleBoundBy(binding: RoleBinding): CachedRole | undefined {
    const ref = roleOf(binding);
    return (ref.namespace ? this.roles : this.clusterRoles).get(ref);
  }

  namespacesBinding(identity: Identity): string[] {
    const bindings = identityKeysOf(identity).flatMap((key) => this.bySubject.get(key));
    return [...new Set(bindings.flatMap(({ metadata }) => metadata.namespace ?? []))];
  }
}
