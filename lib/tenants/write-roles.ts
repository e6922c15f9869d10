import { AppError } from '../errors';
import type { PolicyRule, RoleBinding, Subject } from '../kube/core';
import { KPLANE_GROUP } from '../schemas/kinds';
import { exclusionOf, sourceOf } from './copies';
import type { Forest } from './forest';
import { inheritanceOf } from './inherit';
import { outranks } from './kinds';
import { DECLARED_BY_LABEL, declaredBindings, declaredTenants, type Organisation } from './organisation';
import type { TenantDraft } from './requests';
import { describeSubject, memberBinding, memberRoleOf, roleNameOf, subjectsOf } from './subjects';
import type { Tree } from './tree';

/*
 * Without the admission webhook, whoever can write a control plane can name another tenant's cluster path with kubectl,
 * and destroy its data. So while the webhook is missing, nobody is given a role that can write.
 */

/** Why roles that can write are not given just now. */
export interface WebhookGap {
  /** `unknown` if Planedeck may not read whether the webhook is registered. */
  state: 'off' | 'unknown';
  /** The API server knows nobody under this prefix, so those users and groups cannot use kubectl. */
  impersonationPrefix?: string;
}

/** One subject's role that can write, through one binding. */
export interface WriteRole {
  subject: Subject;
  binding: RoleBinding;
}

const WRITE_VERBS = ['*', 'create', 'update', 'patch', 'delete', 'deletecollection'];

const allowsWrites = ({ apiGroups, verbs }: PolicyRule): boolean =>
  apiGroups.some((group) => group === '*' || group === KPLANE_GROUP) &&
  verbs.some((verb) => WRITE_VERBS.includes(verb));

/** The rules of ClusterRoles are not cached, so any but Kubernetes' own `view` counts as one that can write. */
function canWrite(forest: Forest, binding: RoleBinding): boolean {
  const member = memberRoleOf(binding);
  if (member) return outranks(member, 'reader');
  const { kind, name } = binding.roleRef;
  if (kind !== 'Role') return name !== 'view';
  const namespace = sourceOf(binding) ?? binding.metadata.namespace ?? '';
  const role = forest.lineOf(namespace).flatMap((each) => forest.roles.get({ namespace: each, name }) ?? [])[0];
  return role === undefined || (role.rules ?? []).some((rule) => rule.apiGroups && allowsWrites(rule));
}

/** The roles that can write which these bindings give to subjects who can use kubectl. */
export function writeRolesIn(forest: Forest, gap: WebhookGap, bindings: RoleBinding[]): WriteRole[] {
  const { impersonationPrefix: prefix } = gap;
  const isImpersonated = ({ kind, name }: Subject): boolean =>
    prefix !== undefined && kind !== 'ServiceAccount' && name.startsWith(prefix);
  return bindings
    .filter((binding) => canWrite(forest, binding))
    .flatMap((binding) =>
      subjectsOf(binding).flatMap((subject) => (isImpersonated(subject) ? [] : { subject, binding })),
    );
}

/** Those of `given` that are more than their subjects have through `held`. So lowering a role is never among them. */
export function newWriteRoles(forest: Forest, gap: WebhookGap, given: RoleBinding[], held: RoleBinding[]): WriteRole[] {
  const keyOf = (subject: Subject, role: string): string => `${role} ${describeSubject(subject)}`;
  const had = new Set(held.flatMap((binding) => subjectsOf(binding).map((each) => keyOf(each, roleNameOf(binding)))));
  return writeRolesIn(forest, gap, given).filter(({ subject, binding }) => {
    const role = roleNameOf(binding);
    return !had.has(keyOf(subject, role)) && !(role === 'editor' && had.has(keyOf(subject, 'owner')));
  });
}

/** Those of the ancestors' bindings that would be copied into `line[0]`, a namespace that may not exist yet. */
export function inheritedInto(
  forest: Forest,
  line: string[],
  from: Pick<Forest, 'bindingsIn'> = forest,
): RoleBinding[] {
  const { labels } = forest.namespaces.get({ name: line[0] ?? '' })?.metadata ?? {};
  const above = line.slice(1).flatMap((name) => from.bindingsIn(name));
  return above.filter(
    (binding) =>
      (memberRoleOf(binding) !== undefined || forest.options.inheritRbac) &&
      !forest.isCopy(binding) &&
      !forest.managerOf(binding) &&
      !exclusionOf(binding, { line, labels }),
  );
}

/** What a new tenant's first owner would be given, and those who would inherit a role in it. */
export function writeRolesOfTenant(forest: Forest, gap: WebhookGap, { name, parent, owner }: TenantDraft): WriteRole[] {
  const above = parent ? forest.lineOf(parent) : [];
  const first = owner ? [memberBinding(name, owner, 'owner')] : [];
  return newWriteRoles(forest, gap, [...first, ...inheritedInto(forest, [name, ...above])], []);
}

/** What a tenant and its projects would newly inherit when the tree `before` becomes `after`. */
export function writeRolesOfMove(
  forest: Forest,
  gap: WebhookGap,
  [before, after]: [Tree, Tree],
  name: string,
): WriteRole[] {
  return after.subtree(name).flatMap(({ name: namespace }) => {
    const inherited = (tree: Tree): RoleBinding[] => inheritanceOf(forest, namespace, tree).bindings;
    return newWriteRoles(forest, gap, inherited(after), [...forest.ownBindingsIn(namespace), ...inherited(before)]);
  });
}

/** What would newly be inherited, from the bindings that exist now, in every tenant whose ancestors differ in `after`. */
export function writeRolesOfTree(forest: Forest, gap: WebhookGap, before: Tree, after: Tree): WriteRole[] {
  const lineIn = (tree: Tree, name: string): string[] => tree.line(name).map((entry) => entry.name);
  return after.entries.flatMap(({ name }) => {
    const line = lineIn(after, name);
    if (line.join() === lineIn(before, name).join()) return [];
    return newWriteRoles(forest, gap, inheritedInto(forest, line), forest.bindingsIn(name));
  });
}

/** What applying an Organisation would newly give: to the members that it names, and in the tenants that it places. */
export function writeRolesOfOrganisation(forest: Forest, gap: WebhookGap, organisation: Organisation): WriteRole[] {
  const tenants = declaredTenants(organisation);
  const declaredIn = (name: string): RoleBinding[] => {
    const tenant = tenants.get(name);
    return tenant ? declaredBindings(organisation.metadata.name, tenant) : [];
  };
  const lineOf = (name: string | undefined): string[] => (name ? [name, ...lineOf(tenants.get(name)?.parent)] : []);
  // Declared bindings that the object no longer lists are removed before any tenant is placed.
  const bindingsIn = (name: string): RoleBinding[] => [
    ...declaredIn(name),
    ...forest.bindingsIn(name).filter(({ metadata }) => !metadata.labels?.[DECLARED_BY_LABEL]),
  ];
  return [...tenants.keys()].flatMap((name) => {
    const line = lineOf(name);
    const isInPlace = line.join() === forest.lineOf(name).join();
    const inherited = isInPlace ? [] : inheritedInto(forest, line, { bindingsIn });
    return newWriteRoles(forest, gap, [...declaredIn(name), ...inherited], forest.bindingsIn(name));
  });
}

const WAYS_ON =
  'A platform admin can turn the webhook on (webhook.enabled in the Helm chart, or --webhook-port), or accept the risk by starting Planedeck with --without-webhook.';

/** It names only the first subject, and no namespace: the reader may not be allowed to know where a role comes from. */
export function writeRoleRefusal(gap: WebhookGap, roles: WriteRole[], field?: string): AppError | undefined {
  const [first] = roles;
  if (!first) return undefined;
  const others = new Set(roles.map(({ subject }) => describeSubject(subject))).size - 1;
  const more = others > 0 ? `, and ${others} more a role that can write` : '';
  const cause =
    gap.state === 'off'
      ? 'The admission webhook is off'
      : 'Planedeck cannot read whether the admission webhook is on (Status names the permission that it lacks)';
  return new AppError(
    'WebhookMissing',
    `This would give the ${describeSubject(first.subject)} the role ${roleNameOf(first.binding)}${more}. ${cause}, and without it whoever can write could destroy another tenant's data with kubectl. ${WAYS_ON} Until then, only the roles reader and viewer can be given.`,
    { field },
  );
}
