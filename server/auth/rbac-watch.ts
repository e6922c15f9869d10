import type { RoleBinding } from '@/lib/kube/core';
import type { KubeObject } from '@/lib/kube/object';
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, ROLE_BINDINGS, ROLES, type Resource } from '@/lib/kube/resources';
import { Index, Store } from '@/lib/kube/store';
import { identityKeysOf, subjectKeysOf, type Identity } from '@/lib/rbac/subjects';
import type { Watches } from '../cache/watches';

/** Watches RBAC to know which namespaces are worth a review, and when answers go out of date. It grants nothing. */
export class RbacWatch {
  private readonly bindings = new Store<RoleBinding>();
  private readonly bySubject = new Index(this.bindings, subjectKeysOf);
  private readonly changedAt = new Map<string, number>();
  private readonly reflectors;

  constructor(watches: Watches) {
    const feature = "Finding each tenant's namespaces";
    const noteChanges = <T extends KubeObject>(store: Store<T>): Store<T> => {
      store.subscribe((next, previous) =>
        this.changedAt.set((next ?? previous)?.metadata.namespace ?? '', performance.now()),
      );
      return store;
    };
    const others: Resource[] = [ROLES, CLUSTER_ROLES, CLUSTER_ROLE_BINDINGS];
    this.reflectors = [
      watches.add(ROLE_BINDINGS, noteChanges(this.bindings), { feature }),
      ...others.map((resource) =>
        watches.add(resource, noteChanges(new Store()), { feature: 'Remembering access reviews', metadataOnly: true }),
      ),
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
