import type { KubeObject } from '../kube/object';
import { QUOTA_NAME } from '../kube/quota';
import { classesNotedOn } from './allowed-classes';
import { copyBinding, isFaithful, MEMBER_COPY_PREFIX, sourceOf } from './copies';
import { Forest } from './forest';
import { PARENT_ANNOTATION } from './kinds';
import { Tree, type Entry } from './tree';

/*
 * What the cluster shows of tenants that the record lacks, as when planedeck-system was deleted. No tenant can write
 * their Namespace or its ResourceQuota. One can forge a copy, so copies never lead under a parent that has a quota.
 */

const parentOn = (object: KubeObject | undefined): string | undefined =>
  object?.metadata.annotations?.[PARENT_ANNOTATION];

/** The namespaces whose members this one holds true copies of. */
function sourcesOf(forest: Forest, name: string): Set<string> {
  const sources = forest.bindingsIn(name).flatMap((copy) => {
    const source = sourceOf(copy) ?? '';
    const prefix = `${MEMBER_COPY_PREFIX}${source}:`;
    if (!copy.metadata.name.startsWith(prefix) || !forest.isCopy(copy) || source === name) return [];
    const original = forest.bindings.get({ namespace: source, name: copy.metadata.name.slice(prefix.length) });
    return original && isFaithful(copy, copyBinding(original, name)) ? source : [];
  });
  return new Set(sources);
}

function parentShownBy(forest: Forest, name: string): string | undefined {
  const stated = parentOn(forest.quotas.get({ namespace: name, name: QUOTA_NAME }));
  if (stated !== undefined) return stated || undefined;
  const isLimited = (each: string): boolean => forest.figuresIn(each).wanted !== undefined;
  const sources = [...sourcesOf(forest, name)].filter((each) => isLimited(name) || !isLimited(each));
  // The parent at its creation stands, unless the copies show that it has been moved since.
  const first = parentOn(forest.namespaces.get({ name }));
  const above = first ? sourcesOf(forest, first).add(first) : undefined;
  if (above && sources.every((each) => above.has(each))) return first;
  return sources.map((each) => ({ each, depth: sourcesOf(forest, each).size })).sort((a, b) => b.depth - a.depth)[0]
    ?.each;
}

function isOutside(forest: Forest, tree: Tree, name: string): boolean {
  const metadata = forest.namespaces.get({ name })?.metadata;
  return Boolean(metadata && !metadata.deletionTimestamp && !tree.get(name) && !forest.hasLeft(name, tree));
}

/** The namespace has been a tenant, and the record says neither that it is one nor that it has left. */
export function isUnrecorded(forest: Forest, tree: Tree, name: string): boolean {
  if (!isOutside(forest, tree, name)) return false;
  const wasMade = parentOn(forest.namespaces.get({ name })) !== undefined;
  const isHeld = classesNotedOn(forest.quotas.get({ namespace: name, name: QUOTA_NAME })) !== undefined;
  return wasMade || isHeld || forest.figuresIn(name).wanted !== undefined || parentShownBy(forest, name) !== undefined;
}

/** Entries for all such namespaces and their parents, parents first. */
export function rebuiltEntries(forest: Forest, tree: Tree): Entry[] {
  const entries = new Map<string, Entry>();
  const begun = new Set<string>();
  function add(name: string): void {
    if (begun.has(name) || !isOutside(forest, tree, name)) return;
    begun.add(name);
    const shown = parentShownBy(forest, name);
    if (shown) add(shown);
    const namespace = forest.namespaces.get({ name }) as KubeObject;
    // One that is begun and not yet added would close a cycle.
    const parent = shown && (entries.has(shown) || tree.get(shown)) ? shown : undefined;
    const { wanted: quota } = forest.figuresIn(name);
    const allowedClasses = classesNotedOn(forest.quotas.get({ namespace: name, name: QUOTA_NAME }));
    entries.set(name, {
      name,
      uid: namespace.metadata.uid ?? '',
      parent,
      quota,
      ...(allowedClasses && { allowedClasses, classesSetBy: 'platform' }),
      adopted: parentOn(namespace) === undefined || undefined,
    });
  }
  for (const { metadata } of forest.namespaces.values())
    if (isUnrecorded(forest, tree, metadata.name)) add(metadata.name);

  // A ResourceQuota holds only what its tenant has not shared out.
  for (const { parent = '', quota = 0 } of [...entries.values()].reverse()) {
    const above = entries.get(parent);
    if (above?.quota !== undefined) above.quota += quota;
  }
  return [...entries.values()];
}
