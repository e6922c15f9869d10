import type { Role, RoleBinding } from '../kube/core';
import { MANAGED_BY, type KubeObject } from '../kube/object';
import { QUOTA_NAME, type ResourceQuota } from '../kube/quota';
import { Index, Store } from '../kube/store';
import { HNC, managerOf, MEMBER_COPY_PREFIX, sourceOf, type ManagerRule } from './copies';
import type { Hierarchy } from './kinds';
import { declaredTenants, isDeclaredBinding, type DeclaredTenant, type Organisation } from './organisation';
import { figuresOf, type QuotaFigures } from './quota';
import { StoredTree } from './record';
import { EMPTY_TREE, Tree, type Entry, type Former } from './tree';

export interface InheritanceOptions {
  /** Roles, and bindings other than members', are copied too. */
  inheritRbac?: boolean;
  managedBy?: ManagerRule[];
}

/**
 * The stored tree together with what the cluster holds: namespaces, roles, bindings, quotas, Organisations and HNC's
 * links. A `Tree` says what should be so, and this says which of it is so. Like the Fleet, it does no I/O.
 */
export class Forest {
  readonly organisations = new Store<Organisation>();

  readonly hncByParent: Index<Hierarchy>;

  constructor(
    readonly namespaces: Store<KubeObject>,
    readonly options: InheritanceOptions = {},
    readonly roles = new Store<Role>(),
    readonly bindings = new Store<RoleBinding>(),
    readonly quotas = new Store<ResourceQuota>(),
    readonly stored = new StoredTree(),
    readonly hierarchies = new Store<Hierarchy>(),
  ) {
    this.hncByParent = new Index(hierarchies, ({ spec }) => spec?.parent || undefined);
  }

  /** It follows the cluster, and is empty while any record cannot be read. */
  get tree(): Tree {
    return this.stored.isReadable ? this.stored : EMPTY_TREE;
  }

  bindingsIn(namespace: string): RoleBinding[] {
    return this.bindings.inNamespace(namespace);
  }

  /** Without the copies of its ancestors' bindings. */
  ownBindingsIn(namespace: string): RoleBinding[] {
    return this.bindingsIn(namespace).filter((binding) => !this.isCopy(binding));
  }

  figuresIn(namespace: string): QuotaFigures {
    return figuresOf(this.quotas.get({ namespace, name: QUOTA_NAME }));
  }

  /** The entry is of the namespace that now has its name. */
  isLiving({ name, uid }: Former): boolean {
    return this.namespaces.get({ name })?.metadata.uid === uid;
  }

  tenant(name: string, tree = this.tree): Entry | undefined {
    const entry = tree.get(name);
    return entry && this.isLiving(entry) ? entry : undefined;
  }

  /** The tree has this name, and its namespace is now another, as after a restore. */
  isReplaced(name: string | undefined, tree = this.tree): boolean {
    const entry = tree.get(name);
    return Boolean(entry?.uid && this.namespaces.get(entry) && !this.isLiving(entry));
  }

  hasLeft(name: string, tree = this.tree): boolean {
    const former = tree.formerOf(name);
    return former !== undefined && this.isLiving(former);
  }

  hncParentOf(namespace: string): string | undefined {
    return this.hierarchies.get({ namespace, name: 'hierarchy' })?.spec?.parent || undefined;
  }

  hncChildrenOf(namespace: string): string[] {
    return this.hncByParent.get(namespace).flatMap(({ metadata }) => metadata.namespace ?? []);
  }

  /** Whether the Tenants page shows it: one of Planedeck's tenants, or part of HNC's tree. */
  has(name: string): boolean {
    const isHnc = this.hncParentOf(name) !== undefined || this.hncByParent.count(name) > 0;
    return this.tenant(name) !== undefined || (isHnc && this.namespaces.get({ name }) !== undefined);
  }

  /** Every name that `has` could be true of. Most namespaces are management namespaces, and are not among them. */
  candidates(): string[] {
    const linked = [...this.hncByParent.keys()].flatMap((parent) => [parent, ...this.hncChildrenOf(parent)]);
    return [...new Set([...this.tree.entries.map(({ name }) => name), ...linked])];
  }

  /** The namespace, then those that Planedeck copies from, nearest first. Across a link of HNC's it copies nothing. */
  lineOf(name: string, tree = this.tree): string[] {
    if (!this.tenant(name, tree)) return [name];
    const line = tree.line(name).flatMap((entry) => (this.isLiving(entry) ? entry.name : []));
    const last = line.findIndex((each) => this.hncParentOf(each));
    return last < 0 ? line : line.slice(0, last + 1);
  }

  /** The parent that is shown, which is HNC's where it has one. */
  parentOf(name: string): string | undefined {
    if (!this.tenant(name)) return this.hncParentOf(name);
    const parent = this.tree.get(this.tree.get(name)?.parent);
    return this.hncParentOf(name) ?? (parent && this.isLiving(parent) ? parent.name : this.lineOf(name)[1]);
  }

  /** The namespace and all that inherit from it, through Planedeck or HNC. */
  reachOf(name: string): string[] {
    const found = new Set([name]);
    for (const each of found) {
      const children = this.tree.get(each) && (each !== name || this.tenant(name)) ? this.tree.children(each) : [];
      for (const child of [...children.map((entry) => entry.name), ...this.hncChildrenOf(each)]) found.add(child);
    }
    return [...found].filter((each) => each === name || this.has(each));
  }

  /** What an Organisation object says of a tenant that it has made or taken over. */
  declarationOf(name: string): (DeclaredTenant & { organisation: Organisation }) | undefined {
    const organisation =
      this.tenant(name)?.declared && this.organisations.get({ name: this.tree.organisationOf(name) });
    const declared = organisation && declaredTenants(organisation).get(name);
    return declared && { ...declared, organisation };
  }

  /** Whoever would put a member's binding back. Unlike another tool's, those of an Organisation are inherited. */
  keeperOf(binding: RoleBinding): string | undefined {
    const { namespace = '' } = binding.metadata;
    const declarer = isDeclaredBinding(binding) && this.declarationOf(namespace)?.organisation.metadata.name;
    return declarer ? `the Organisation ${declarer}` : this.managerOf(binding);
  }

  managerOf(object: KubeObject): string | undefined {
    return managerOf(object, this.options.managedBy);
  }

  /** Whether it is Planedeck's to repair or remove. A member's copy is known by its name, whatever marks it is given. */
  isCopy(object: KubeObject): boolean {
    const { name, namespace = '' } = object.metadata;
    if (name.startsWith(MEMBER_COPY_PREFIX)) return !(this.hncParentOf(namespace) && this.managerOf(object) === HNC);
    return sourceOf(object) !== undefined && this.managerOf(object) === undefined;
  }
}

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
    this.hierarchies.under = live.hierarchies;
    this.hncByParent.under = live.hncByParent;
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

  override has(name: string): boolean {
    return this.tenant(name) !== undefined || this.live.has(name);
  }
}
