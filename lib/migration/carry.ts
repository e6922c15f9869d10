import { groupBy } from '../group-by';
import { mergePatched } from '../kube/merge-patch';
import type { KubeObject } from '../kube/object';
import { editPatch, edits } from './compare';
import { isRoute } from './layout';
import { withNamespacesSpelledOut } from './relocate';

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
