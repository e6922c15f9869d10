import type { Role, RoleBinding } from '../kube/core';
import { compareText, type KubeObject } from '../kube/object';
import type { ObjectVerdict } from './api';
import { copyBinding, copyRole, exclusionOf, isFaithful, sourceOf, type Inheritable } from './copies';
import type { Forest } from './forest';
import { memberRoleOf } from './subjects';
import type { Tree } from './tree';

/** What one namespace inherits. The reconciler, the adoption preview and the tenant's page all come from this. */
export interface Inheritance {
  roles: Role[];
  bindings: RoleBinding[];
  /** Its own objects and its ancestors', each with what becomes of it. */
  verdicts: ObjectVerdict[];
}

type Obstacle = Pick<ObjectVerdict, 'managedBy' | 'reason'>;

export function inheritanceOf(forest: Forest, namespace: string, tree: Tree = forest.tree): Inheritance {
  const line = forest.lineOf(namespace, tree);
  const verdicts: ObjectVerdict[] = [];
  const isOriginal = (object: KubeObject): boolean => !forest.isCopy(object);

  /** Why an ancestor's object does not come down to `line[depth]`. */
  function obstacle(object: KubeObject, isMember: boolean, depth = 0): Obstacle | undefined {
    const managedBy = forest.managerOf(object);
    if (managedBy) return { managedBy };
    if (!isMember && !forest.options.inheritRbac)
      return { reason: 'Only members are inherited without --inherit-rbac.' };
    const { labels } = forest.namespaces.get({ name: line[depth] ?? '' })?.metadata ?? {};
    const reason = exclusionOf(object, { line: line.slice(depth), labels });
    return reason ? { reason } : undefined;
  }

  /** The namespace whose Role a binding in `line[depth]` means by this name. */
  function originOf(name: string, depth: number): string | undefined {
    return line.slice(depth).find((each, distance) => {
      const role = forest.roles.get({ namespace: each, name });
      return role && isOriginal(role) && (distance === 0 || !obstacle(role, false, depth));
    });
  }

  function bindingObstacle(binding: RoleBinding, depth: number): Obstacle | undefined {
    const { kind, name } = binding.roleRef;
    const found = obstacle(binding, memberRoleOf(binding) !== undefined);
    if (found || kind !== 'Role') return found;
    const origin = originOf(name, depth);
    if (origin && origin === originOf(name, 0)) return undefined;
    return { reason: `Its Role ${name} is shadowed or not copied, so here it would grant something else.` };
  }

  /** The nearest object of a name wins, beginning with the namespace's own. */
  function resolve<T extends KubeObject>(
    kind: ObjectVerdict['kind'],
    objectsIn: (namespace: string) => T[],
    copy: (object: T, namespace: string) => T,
    obstacleTo: (object: T, depth: number) => Obstacle | undefined,
  ): T[] {
    const taken = new Map<string, ObjectVerdict>();
    const left: ObjectVerdict[] = [];
    const copies: T[] = [];
    for (const object of objectsIn(namespace).filter(isOriginal)) {
      const { name } = object.metadata;
      taken.set(name, { kind, name, namespace, action: 'keep', managedBy: forest.managerOf(object) });
    }
    for (const [depth, source] of [...line.entries()].slice(1)) {
      for (const object of objectsIn(source).filter(isOriginal)) {
        const verdict = { kind, name: object.metadata.name, namespace, source };
        const stopped = obstacleTo(object, depth);
        const wanted = copy(object, namespace);
        const nearer = taken.get(wanted.metadata.name);
        if (stopped) {
          if (!nearer) left.push({ ...verdict, action: 'keep', ...stopped });
        } else if (!nearer) {
          taken.set(wanted.metadata.name, { ...verdict, action: 'inherit' });
          copies.push(wanted);
        } else if (!nearer.source) {
          nearer.shadows ??= source;
          if (!nearer.managedBy) nearer.action = 'conflict';
        }
      }
    }
    verdicts.push(...[...taken.values(), ...left].sort((a, b) => compareText(a.name, b.name)));
    return copies;
  }

  const rolesIn = (each: string): Role[] => forest.roles.inNamespace(each);
  const roles = resolve('Role', rolesIn, copyRole, (role) => obstacle(role, false));
  const bindings = resolve('RoleBinding', (each) => forest.bindingsIn(each), copyBinding, bindingObstacle);
  return { roles, bindings, verdicts };
}

interface Repairs<T> {
  remove: T[];
  /** One with a resourceVersion replaces the object that has it. */
  put: T[];
}

/** The writes that make a namespace's copies right. There are none when they are. */
export function repairsFor(
  forest: Forest,
  namespace: string,
): { roles: Repairs<Role>; bindings: Repairs<RoleBinding> } {
  const { roles, bindings } = inheritanceOf(forest, namespace);
  const isCopy = (object: KubeObject): boolean => forest.isCopy(object);
  // What came from an ancestor that awaits a relink cannot be told right or wrong, so it stays.
  const unknown = forest.tree.line(namespace).flatMap(({ name }) => (forest.isReplaced(name) ? name : []));
  return {
    // Without the option Planedeck may not touch Roles. Copies from before grant nothing once their bindings have gone.
    roles: compare(
      roles,
      forest.options.inheritRbac ? forest.roles.inNamespace(namespace).filter(isCopy) : [],
      unknown,
    ),
    bindings: compare(bindings, forest.bindingsIn(namespace).filter(isCopy), unknown),
  };
}

export const hasItsCopies = (forest: Forest, namespace: string): boolean =>
  Object.values(repairsFor(forest, namespace)).every(({ put, remove }) => put.length + remove.length === 0);

function compare<T extends Inheritable>(wanted: T[], present: T[], unknownSources: string[]): Repairs<T> {
  const unwanted = new Map(present.map((copy) => [copy.metadata.name, copy]));
  const put = wanted.flatMap((copy) => {
    const actual = unwanted.get(copy.metadata.name);
    // A binding's roleRef cannot be changed, so such a copy is removed and made again.
    const isSameRole = actual?.roleRef?.kind === copy.roleRef?.kind && actual?.roleRef?.name === copy.roleRef?.name;
    if (!actual || !isSameRole || actual.metadata.deletionTimestamp) return [copy];
    unwanted.delete(copy.metadata.name);
    const { resourceVersion } = actual.metadata;
    return isFaithful(actual, copy) ? [] : [{ ...copy, metadata: { ...copy.metadata, resourceVersion } }];
  });
  const remade = new Set(put.map(({ metadata }) => metadata.name));
  const mustGo = (copy: T): boolean => remade.has(copy.metadata.name) || !unknownSources.includes(sourceOf(copy) ?? '');
  return { remove: [...unwanted.values()].filter(mustGo), put };
}
