import { AppError } from '../errors';
import type { ResourceQuota } from '../kube/quota';
import { listSome } from '../text';
import { narrowed, type Entry, type Tree } from './tree';

/*
 * A tenant may use the classes that every list in its line holds. So a project's own list can only narrow, whatever
 * later happens to the lists above it. Throughout, undefined stands for any class.
 */

/** On a tenant's ResourceQuota, which no tenant can write: its list, for when the record of tenants is lost. */
export const ALLOWED_CLASSES_ANNOTATION = 'planedeck.dev/allowed-classes';

const commonTo = (line: Entry[]): string[] | undefined =>
  line.reduce<string[] | undefined>((list, { allowedClasses }) => narrowed(list, allowedClasses), undefined);

export const allowedClassesOf = (tree: Tree, name: string | undefined): string[] | undefined =>
  commonTo(tree.line(name));

export function classesNotedOn(quota: ResourceQuota | undefined): string[] | undefined {
  return quota?.metadata.annotations?.[ALLOWED_CLASSES_ANNOTATION]?.split(',').filter(Boolean);
}

/** What holds a namespace. A record that is missing or unreadable lifts nothing. */
export function allowedClassesIn(tree: Tree, name: string, quota: ResourceQuota | undefined): string[] | undefined {
  if (tree.get(name)) return allowedClassesOf(tree, name);
  return tree.formerOf(name) ? undefined : classesNotedOn(quota);
}

export function isWithin(list: string[] | undefined, bound: string[] | undefined): boolean {
  return bound === undefined || (list?.every((name) => bound.includes(name)) ?? false);
}

export const tidyClasses = (list: string[]): string[] => [...new Set(list)].sort();

export function describeClasses(list: string[] | undefined): string {
  if (!list) return 'any class';
  return list.length === 0 ? 'no class' : `only the ${list.length === 1 ? 'class' : 'classes'} ${listSome(list)}`;
}

/** The tree once someone who may set it has given a tenant this list. It throws if that would widen what is not theirs. */
export function withAllowedClasses(tree: Tree, entry: Entry, asked: string[] | undefined, isPlatform: boolean): Tree {
  const list = asked && tidyClasses(asked);
  const inherited = allowedClassesOf(tree, entry.parent);
  if (list && !isWithin(list, inherited)) {
    const message = `A project can only narrow its parent's list, and that allows ${describeClasses(inherited)}. Choose among those, or have the parent's list widened first.`;
    throw new AppError('ClassNotAllowed', message, { field: 'classes' });
  }
  if (!isPlatform && entry.classesSetBy && !isWithin(list, entry.allowedClasses)) {
    const message = `A platform admin has limited ${entry.name} to ${describeClasses(entry.allowedClasses)}. You can narrow that, and only a platform admin can widen it.`;
    throw new AppError('Forbidden', message, { field: 'classes' });
  }
  const classesSetBy = list && (isPlatform || entry.classesSetBy) ? 'platform' : undefined;
  return tree.with({ ...entry, allowedClasses: list, classesSetBy });
}

/**
 * Whether a move takes a tenant out from under a list that the platform has set. Whoever may move it could lift any
 * other list that it leaves.
 */
export function escapesPlatform(before: Tree, after: Tree, name: string): boolean {
  const boundIn = (tree: Tree): string[] | undefined => commonTo(tree.line(name).filter((each) => each.classesSetBy));
  return !isWithin(boundIn(after), boundIn(before));
}

/** How many control planes of a tenant and its projects keep to the lists of `before`, and not to those of `after`. */
export function newlyOutside(
  before: Tree,
  after: Tree,
  name: string,
  classesUsedIn: (namespace: string) => (string | undefined)[],
): number {
  return after.subtree(name).reduce((sum, { name: namespace }) => {
    const used = classesUsedIn(namespace);
    if (used.length === 0) return sum;
    const [was, now] = [before, after].map((tree) => allowedClassesOf(tree, namespace));
    return sum + used.filter((each = '') => isWithin([each], was) && !isWithin([each], now)).length;
  }, 0);
}

/** How many projects under a tenant can get no new control plane in `after`, because their own lists hold none of its classes. */
export function newlyWithoutClass(before: Tree, after: Tree, name: string): number {
  const hasNone = (tree: Tree, tenant: string): boolean => allowedClassesOf(tree, tenant)?.length === 0;
  if (hasNone(after, name)) return 0;
  return after.subtree(name).filter((each) => hasNone(after, each.name) && !hasNone(before, each.name)).length;
}
