import { keyOf, type Ref } from '../kube/object';
import type { Effect } from '../plan/api';
import type { Follower, LiveObject } from './cascade';
import type { Grant } from './contents';
import { isRestore, phaseOf, type ContentsJournal, type SnapshotJournal } from './journal';
import { pushedOutByUndo, UNDO_SNAPSHOTS_KEPT } from './retention';
import { CLAIMS } from './volumes';

/** What deleting these snapshots does. `others` are the jobs on their path. A snapshot that failed holds nothing. */
export function snapshotErasures(snapshots: SnapshotJournal[], others: ContentsJournal[]): Effect[] {
  return snapshots
    .filter((snapshot) => phaseOf(snapshot) !== 'Failed')
    .map(({ id, storedAs }): Effect => {
      const isForUndo = others.some((each) => isRestore(each) && each.undo === id);
      const notes = [
        isForUndo && 'The restore that came after it can then no longer be undone.',
        storedAs && 'It is a copy of a file that was found in the store, and only a platform admin can erase that one.',
      ];
      return { type: 'erased', what: 'snapshot', name: id, note: notes.filter(Boolean).join(' ') || undefined };
    });
}

/** What a restore that takes no snapshot first does, given what it would otherwise do. It pushes out no older undo. */
export function effectsWithoutUndo(effects: Effect[], controlPlane: Ref): Effect[] {
  const note = 'No snapshot is taken first, so this restore cannot be undone.';
  return [
    { type: 'erased', what: 'control plane', part: 'way back to the present state', name: keyOf(controlPlane), note },
    ...effects.filter(({ what }) => what !== 'snapshot'),
  ];
}

/** What a comparison of a snapshot with a control plane finds that a restore would do. */
export interface Differences {
  /** Their contents differ. An object that differs only in its status or its owners is not among them. */
  overwritten: LiveObject[];
  removed: LiveObject[];
  followers: Follower[];
  /** Of each binding that is created or overwritten. */
  rebound: { before: Grant[]; after: Grant[] }[];
}

const GOES_WITH = {
  crd: 'Removing a CRD removes all its objects.',
  namespace: 'Removing a namespace removes everything in it.',
  owner: 'A garbage collector removes what has lost its owners.',
};

const WRITTEN_BACK = 'It writes back what the snapshot holds.';
const CONVERTED = 'Its CRD goes back to another stored version, which keeps only the fields that it knows.';
const RECLAIMED =
  "If a claim's volume has the reclaim policy Delete, its disk goes too, and an undo cannot bring that back.";

/** What a restore of this control plane does. `jobs` are those on its path, without the restore's own undo snapshot. */
export function restoreEffects(differences: Differences, controlPlane: Ref, jobs: ContentsJournal[]): Effect[] {
  const { overwritten, removed, followers, rebound } = differences;
  const erasure = (object: LiveObject, more?: Partial<Effect>): Effect => ({
    type: 'erased',
    what: `${object.kind} object`,
    name: keyOf(object),
    pin: object.uid,
    ...more,
  });
  const beyond = (type: Effect['type'], these: Grant[], those: Grant[]): Effect[] => {
    const known = new Set(those.map((grant) => JSON.stringify(grant)));
    return these
      .filter((grant) => !known.has(JSON.stringify(grant)))
      .map((grant) => ({ type, what: 'control plane', name: keyOf(controlPlane), ...grant }));
  };
  const unbound = [...removed, ...followers.map(({ object }) => object)].flatMap(({ grants = [] }) => grants);
  return [
    ...pushedOutByUndo(jobs).map(({ id }): Effect => ({
      type: 'erased',
      what: 'snapshot',
      name: id,
      note: `Only the latest ${UNDO_SNAPSHOTS_KEPT} snapshots from before a restore are kept.`,
    })),
    ...removed.map((object) => erasure(object, object.type === CLAIMS.plural ? { note: RECLAIMED } : {})),
    ...followers.map(({ object, goesWith }) =>
      erasure(object, { note: GOES_WITH[goesWith] + (object.isUnsaved ? ' An undo cannot bring this back.' : '') }),
    ),
    ...overwritten.map((object) =>
      erasure(object, { part: 'current contents', note: object.isConverted ? CONVERTED : WRITTEN_BACK }),
    ),
    ...rebound.flatMap(({ before, after }) => [
      ...beyond('access-gained', after, before),
      ...beyond('access-lost', before, after),
    ]),
    ...beyond('access-lost', unbound, []),
  ];
}
