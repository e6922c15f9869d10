import { digest } from '../digest';
import { groupBy } from '../group-by';
import { isMap, isTree, sortedJson } from '../json';
import { WAKE_ANNOTATION } from '../kube/manifest';
import { mergePatched } from '../kube/merge-patch';
import { compareText, type KubeObject } from '../kube/object';
import { HELD_ANNOTATION } from '../schemas/lifetime';
import { byId, idOf, isRoute, portable, type Transition } from './layout';
import { withNamespacesSpelledOut } from './relocate';

/** The paths at which two JSON values differ. A field that is undefined is one that is absent. */
export function differences(expected: unknown, actual: unknown, path = ''): string[] {
  if (!isTree(expected) || !isTree(actual) || Array.isArray(expected) !== Array.isArray(actual)) {
    return expected === actual ? [] : [path];
  }
  const own = (record: Record<string, unknown>, field: string): unknown =>
    Object.hasOwn(record, field) ? record[field] : undefined;
  return [...new Set([...Object.keys(expected), ...Object.keys(actual)])].flatMap((field) =>
    differences(own(expected, field), own(actual, field), path ? `${path}.${field}` : field),
  );
}

export function isSameData(a: unknown, b: unknown): boolean {
  return differences(a, b).length === 0;
}

/** What an object's author wrote. Controllers keep changing the rest: its status, its finalizers and two annotations. */
function authored(object: KubeObject): object {
  const { labels = {}, annotations: all, ownerReferences } = portable(object).metadata;
  const annotations = { ...all, [WAKE_ANNOTATION]: undefined, [HELD_ANNOTATION]: undefined };
  return { ...object, status: undefined, metadata: { labels, annotations, ownerReferences } };
}

export function fingerprint(objects: KubeObject[]): string {
  const entries = [...byId(objects)].sort(([a], [b]) => compareText(a, b));
  const content = entries.map(([id, object]) => [id, object.metadata.uid, authored(object)]);
  return digest(sortedJson(content));
}

interface DriftRules {
  /** Whether all of `to` has to be there. Halfway through, either side may be incomplete. */
  complete: boolean;
  /** A move that is under way has pinned the deletion policy. */
  pinned?: boolean;
}

/** How live objects depart from both sides of a transition: what has been made, changed or deleted since. */
export function drift(live: KubeObject[], { from, to }: Transition, { complete, pinned }: DriftRules): string[] {
  const known = byId([...(complete ? [] : from.objects), ...to.objects]);
  const present = byId(live);
  const changes = [...present].flatMap(([id, object]) => {
    const expected = known.get(id);
    if (!expected) return `${id} was made`;
    if (object.metadata.deletionTimestamp && complete) return `${id} is being deleted`;
    const changed = edits(expected, object, pinned);
    return changed.length > 0 ? `${id} was changed (${changed.join(', ')})` : [];
  });
  const missing = complete ? to.objects.map(idOf).filter((id) => !present.has(id)) : [];
  return [...changes, ...missing.map((id) => `${id} was deleted`)];
}

export function edits(expected: KubeObject, actual: KubeObject, pinned = false): string[] {
  return differences(authored(expected), authored(actual)).filter((path) => !pinned || path !== 'spec.deletionPolicy');
}

/** The same edits as a JSON merge patch, or undefined if there are none. */
export function editPatch(expected: KubeObject, actual: KubeObject, pinned = false): object | undefined {
  const view = (object: KubeObject & { spec?: object }): object =>
    pinned ? { ...authored(object), spec: { ...object.spec, deletionPolicy: undefined } } : authored(object);
  return patchBetween(view(expected), view(actual)) as object | undefined;
}

function patchBetween(before: unknown, after: unknown): unknown {
  if (isSameData(before, after)) return undefined;
  if (!isMap(before) || !isMap(after)) return after ?? null;
  const [was, now] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const fields = [...new Set([...was.keys(), ...now.keys()])];
  const changes = fields.map((field) => [field, patchBetween(was.get(field), now.get(field))]);
  return Object.fromEntries(changes.filter(([, change]) => change !== undefined));
}

/** An object as the backup has it, and as it is now. */
export type Edited = [saved: KubeObject, live: KubeObject];

/** The same for an object and for each of its copies, since only the namespace ever changes. */
export const lineageOf = ({ kind, metadata }: KubeObject): string => `${kind} ${metadata.name}`;

/** Makes on `target` the edits that were made to its copies elsewhere. */
export function carryEdits<T extends KubeObject>(target: T, copies: Edited[], pinned = false): T {
  const portableForm = (object: KubeObject): KubeObject =>
    isRoute(object) ? withNamespacesSpelledOut(object) : object;
  return copies.reduce(
    (result, [saved, live]) => mergePatched(result, editPatch(portableForm(saved), portableForm(live), pinned) ?? {}),
    target,
  );
}

/** The departing objects whose edits none of the arriving ones has. */
export function lostEdits(departing: Edited[], arriving: KubeObject[], pinned = false): KubeObject[] {
  const successors = groupBy(arriving, lineageOf);
  return departing
    .filter(([saved, live]) => edits(saved, live, pinned).length > 0)
    .filter((edited) => {
      const hasThem = (each: KubeObject): boolean => edits(each, carryEdits(each, [edited], pinned)).length === 0;
      return !successors.get(lineageOf(edited[1]))?.some(hasThem);
    })
    .map(([, live]) => live);
}
