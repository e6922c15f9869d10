import type { RoleBinding } from '../kube/core';
import { MANAGED_BY } from '../kube/object';
import { Store } from '../kube/store';
import { Forest } from './forest';
import type { Tree } from './tree';

/** A forest as it would be after a change. It shows the live one wherever nothing else is set, and never writes to it. */
export class TrialForest extends Forest {
  private readonly changed = new Map<string, RoleBinding[]>();

  constructor(
    private readonly live: Forest,
    private readonly trialTree: Tree = live.tree,
  ) {
    super(new Store(), live.options, live.roles, live.bindings, live.quotas);
    this.namespaces.under = live.namespaces;
    this.organisations.under = live.organisations;
  }

  override get tree(): Tree {
    return this.trialTree;
  }

  override bindingsIn(namespace: string): RoleBinding[] {
    return this.changed.get(namespace) ?? this.live.bindingsIn(namespace);
  }

  setBindings(namespace: string, bindings: RoleBinding[]): void {
    this.changed.set(namespace, bindings);
  }

  /** Its UID is empty, as that of a tenant's entry is until the namespace has been made. */
  addNamespace(name: string): void {
    const labels = { ...MANAGED_BY, 'kubernetes.io/metadata.name': name };
    this.namespaces.set({ metadata: { name, uid: '', labels } });
    this.setBindings(name, []);
  }

  override hncParentOf(namespace: string): string | undefined {
    return this.live.hncParentOf(namespace);
  }

  override hncChildrenOf(namespace: string): string[] {
    return this.live.hncChildrenOf(namespace);
  }

  override has(name: string): boolean {
    return this.tenant(name) !== undefined || this.live.has(name);
  }
}
