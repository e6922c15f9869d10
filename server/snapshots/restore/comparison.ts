import { refOf, type ObjectMeta } from '@/lib/kube/object';
import { qualifiedName } from '@/lib/kube/resources';
import { sumOf, type Amount } from '@/lib/limits/cost';
import type { LiveObject } from '@/lib/snapshots/cascade';
import { grantsOf, type Content } from '@/lib/snapshots/contents';
import type { Differences } from '@/lib/snapshots/effects';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { ruleOf } from '@/lib/snapshots/kinds';
import type { Item } from '@/lib/snapshots/report';
import { Chooser, type Chosen, type Undoes } from '@/lib/snapshots/selection';
import { describeItem } from '@/lib/snapshots/item';
import type { SavedType } from '../file';

/** What comparing a snapshot with a control plane has found. The restore that follows does no more than this. */
export interface Comparison extends Differences {
  /** The objects to create or overwrite, as `describeItem` gives them. */
  written: Set<string>;
  /** What those add to the control plane. */
  added: Amount;
  /** The types of the objects to remove, by their qualified names. */
  types: Map<string, SavedType>;
  /** What could not be read or may not be removed, which the restore reports. */
  skipped: [item: Item, reason: string][];
}

export function emptyComparison(): Comparison {
  return {
    overwritten: [],
    removed: [],
    followers: [],
    rebound: [],
    written: new Set(),
    added: { objects: 0, bytes: 0 },
    types: new Map(),
    skipped: [],
  };
}

/** By how much the restore makes the control plane larger, which is negative if it makes it smaller. */
export const netGrowthOf = ({ added, removed }: Comparison): Amount =>
  sumOf([added, ...removed.map(({ bytes = 0 }) => ({ objects: -1, bytes: -bytes }))]);

/** What the restore's undo must take in, besides what was chosen: what the choice needs, and what goes with it. */
export function undoesOf(
  { written, removed, followers, types }: Comparison,
  chosen: Chosen,
  savedTypes: SavedType[],
): Undoes {
  const chooser = new Chooser(chosen);
  const byName = new Map([...savedTypes, ...types.values()].map((type) => [qualifiedName(type), type]));
  const all = [...written, ...[...removed, ...followers.map(({ object }) => object)].map(describeItem)];
  const isChosen = (item: string): boolean => {
    const space = item.indexOf(' ');
    const type = byName.get(item.slice(0, space));
    return type !== undefined && chooser.has(type, refOf(item.slice(space + 1)));
  };
  return { chosen, beyond: chooser.isWhole ? [] : all.filter((item) => !isChosen(item)) };
}

export function liveObject(type: SavedType, object: Content): LiveObject {
  const { namespace, name, uid = '', ownerReferences = [] } = object.metadata;
  const owners = ownerReferences.map((owner) => owner.uid);
  const qualified = qualifiedName(type);
  const rule = ruleOf(qualified);
  const isRemade = rule.isDerived?.(object) || rule.isRemade?.(object);
  return {
    type: qualified,
    kind: type.kind,
    namespace,
    name,
    uid,
    owners,
    isRemade,
    grants: grantsOf(qualified, object),
  };
}

export const CHANGED_SINCE_CHECK =
  'It was created or changed after the restore had checked its plan, so it was left as it is. Restore again to include it.';

/**
 * Whether an object may differ from what the restore's plan was made from. A leader that takes a restore up again has
 * to compare anew, and must then leave such an object alone. The time is for extension servers, which count their own
 * resourceVersions.
 */
export function isNewerThanPlan({ checked }: RestoreJournal, metadata: ObjectMeta): boolean {
  if (!checked) return false;
  const isAsChecked = Number(metadata.resourceVersion) <= Number(checked.resourceVersion);
  return !isAsChecked || Date.parse(metadata.creationTimestamp ?? '') > Date.parse(checked.at);
}
