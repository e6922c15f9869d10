import type { Role, RoleBinding } from '@/lib/kube/core';
import type { KubeObject } from '@/lib/kube/object';
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES } from '@/lib/kube/resources';
import { Index, Store } from '@/lib/kube/store';
import { identityKeysOf, subjectKeysOf, type Identity } from '@/lib/rbac/subjects';
import type { Manager } from './manager';

/** Watches RBAC to know which namespaces are worth a review, and when answers go out of date. It grants nothing. */
export class RbacWatch {
  readonly bindings = new Store<RoleBinding>();
  readonly roles = new Store<Role>();
  /** Of the two stores above, which the tenants' rules read too. */
  readonly namespacedWatches;
  private readonly bySubject = new Index(this.bindings, subjectKeysOf);
  private readonly changedAt = new Map<string, number>();
  private readonly reflectors;

  /** Only copying Roles to projects needs their rules. */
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
      watches.add(ROLES, noteChanges(this.roles), { feature, metadataOnly: !inheritRbac }),
    ];
    this.reflectors = [
      ...this.namespacedWatches,
      watches.add(CLUSTER_ROLES, noteChanges(new Store()), { feature, metadataOnly: true }),
      watches.add(CLUSTER_ROLE_BINDINGS, noteChanges(new Store()), { feature, metadataOnly: true }),
    ];
  }

  get isCurrent(): boolean {
    return this.reflectors.every(({ isCurrent }) => isCurrent);
  }

  /** When RBAC last changed in a way that could bear on this namespace, on the clock of `performance.now()`. */
  lastChange(namespace = ''): number {
    return Math.max(this.changedAt.get('') ?? -Infinity, this.changedAt.get(namespace) ?? -Infinity);
  }

  namespacesBinding(identity: Identity): string[] {
    const bindings = identityKeysOf(identity).flatMap((key) => this.bySubject.get(key));
    return [...new Set(bindings.flatMap(({ metadata }) => metadata.namespace ?? []))];
  }
}
