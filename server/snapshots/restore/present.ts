import { createHash } from 'node:crypto';
import type { OwnerReference } from '@/lib/kube/object';
import { qualifiedName } from '@/lib/kube/resources';
import { isKeptByAddon } from '@/lib/schemas/addon';
import type { LiveObject } from '@/lib/snapshots/cascade';
import { LEFT_OUT, reasonToLeave } from '@/lib/snapshots/contents';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { ruleOf } from '@/lib/snapshots/kinds';
import { contentText, fitted, isHeld, released, statusText } from '@/lib/snapshots/objects';
import { toolsText } from '@/lib/snapshots/ownership';
import { canonicalText, type Content } from '@/lib/snapshots/values';
import type { SavedType } from '../file';
import { isNewerThanPlan, liveObject } from './comparison';
import type { Requests } from './requests';

interface Digests {
  content: string;
  /** Of its status, its owners, and who owns its fields. */
  rest: string;
}

/** What is kept of an object that the control plane has now. */
export interface Present {
  object: LiveObject;
  resourceVersion?: string;
  /** Undefined for what a restore leaves alone. */
  digests?: Digests;
  /** It may have changed since the plan was made. */
  isNewer: boolean;
  /** An earlier try of a restore has left it unfinished. */
  isHeld: boolean;
  owners?: OwnerReference[];
  isGoing: boolean;
  /** A restore leaves it alone, for this reason. */
  left?: string;
}

const hash = (text: string): string => createHash('sha256').update(text).digest('base64');

export const digestsOf = (type: string, object: Content): Digests => ({
  content: hash(contentText(type, object)),
  rest: hash(statusText(type, object) + canonicalText(object.metadata.ownerReferences ?? []) + toolsText(object)),
});

/** Close to its size as JSON. `JSON.stringify` would throw on an object that is nested thousands deep. */
export const sizeOf = (object: Content): number => Buffer.byteLength(canonicalText(object));

export function presentOf(journal: RestoreJournal, type: SavedType, live: Content): Present {
  const name = qualifiedName(type);
  const { ownerReferences: owners, deletionTimestamp, resourceVersion } = live.metadata;
  const left =
    reasonToLeave(name, live) ?? (isKeptByAddon(live.metadata) && !deletionTimestamp ? LEFT_OUT.addon : undefined);
  return {
    object: { ...liveObject(type, live), bytes: sizeOf(live) },
    resourceVersion,
    digests: left ? undefined : digestsOf(name, live),
    isNewer: isNewerThanPlan(journal, live.metadata) && !isHeld(live),
    isHeld: isHeld(live),
    owners,
    isGoing: deletionTimestamp !== undefined,
    left,
  };
}

/** Which part of a present object is not as a restore wants it. Its contents come first, since a plan must show those. */
export async function gapOf(
  requests: Requests,
  type: SavedType,
  saved: Content,
  present: Present,
): Promise<keyof Digests | undefined> {
  const name = qualifiedName(type);
  const between = (a: Digests, b?: Digests): keyof Digests | undefined =>
    a.content !== b?.content ? 'content' : a.rest !== b.rest || present.isHeld ? 'rest' : undefined;
  const gap = between(digestsOf(name, saved), present.digests);
  const { fit, restoresStatus } = ruleOf(name);
  // The gap may lie in values that are the server's or a controller's to set, which only the whole object can tell.
  const found = gap && (fit || restoresStatus) && (await requests.get(type, saved.metadata));
  if (!found) return gap;
  const live = released(name, saved, found);
  return between(digestsOf(name, fitted(name, saved, live)), digestsOf(name, live));
}
