import { groupBy } from '../group-by';
import { compareText, keyOf } from '../kube/object';
import { plural } from '../numbers';
import { pathOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { CLONE_FAILED, CLONING_ANNOTATION, cloningOf, describeSchedule } from '../schemas/lifetime';
import { isComplete, phaseOf, type RestoreJournal } from '../snapshots/journal';
import { listSome } from '../text';
import { RECOVERY_STATES, type Recovered, type RecoveryView } from './api';
import type { Candidate } from './head';
import { markOf, PART_NAMES, type RecoveryPlan, type Verdict } from './plan';
import { nameOfItem, PARTS, type Item, type Part } from './state';

/** What is known of one saved control plane's contents. */
export interface Filling {
  snapshot?: Candidate;
  /** The latest job that a recovery has given it. */
  job?: RestoreJournal;
}

/** By an item's mark, why this run could not bring it back. */
export type Refusals = ReadonlyMap<string, string>;

const NO_SNAPSHOT = 'It has no snapshot, so it is empty unless the shared API server still has its data.';
const PARTIAL_SNAPSHOT = 'It has only a partial snapshot.';

function progressOf(live: ControlPlane, { snapshot, job }: Filling): Pick<Recovered, 'state' | 'note'> {
  const mark = cloningOf(live);
  if (job && phaseOf(job) === 'Running') return { state: 'Filling' };
  if (mark && !snapshot)
    return {
      state: 'Failed',
      note: 'It had not been filled when it was lost, and has no snapshot. Restore another snapshot into it, or delete it.',
    };
  if (mark === CLONE_FAILED) {
    const keep = `To try again, repeat the recovery. To keep it as it is, remove its annotation ${CLONING_ANNOTATION}.`;
    return { state: 'Failed', note: `${job?.error ?? 'It has not been filled.'} ${keep}` };
  }
  // A job's end and the removal of its mark reach the caches separately.
  if (mark)
    return mark === job?.id ? { state: 'Filling' } : { state: 'Missing', note: 'It has been created, but not filled.' };
  if (!snapshot) return { state: 'Present', note: NO_SNAPSHOT };
  if (job?.phase !== 'Succeeded')
    return {
      state: 'Present',
      note: 'It exists, so a recovery writes nothing into it. If it lacks its contents, adopt its snapshot and restore that.',
    };
  if (job.recovery?.hasSurvived)
    return { state: 'Kept', note: 'Its data was still in the shared API server, so nothing was written.' };
  if (isComplete(job)) return { state: 'Filled' };
  const cause = snapshot.isComplete ? 'Some objects could not be restored.' : PARTIAL_SNAPSHOT;
  return { state: 'Partial', note: `${cause} Its Snapshots tab lists what is missing.` };
}

export function reportOn(
  plan: RecoveryPlan,
  fillingOf: (saved: ControlPlane) => Filling,
  refusals: Refusals = new Map(),
): Pick<RecoveryView, 'parts' | 'controlPlanes' | 'left' | 'notes'> {
  const { saved } = plan;
  const refusalOf = (part: Part, item: Item): string | undefined =>
    refusals.size > 0 ? refusals.get(markOf(part, item)) : undefined;
  const verdictOn = (part: Part, item: Item): Verdict => {
    const verdict = plan.verdictOn(part, item);
    const left = verdict === 'missing' && refusalOf(part, item);
    return left ? { left } : verdict;
  };

  const left: RecoveryView['left'] = [];
  const parts = PARTS.filter((part) => saved[part].length > 0).map((part) => {
    const what = PART_NAMES[part];
    const byVerdict = groupBy<Item, string>(saved[part], (item) => {
      const verdict = verdictOn(part, item);
      return typeof verdict === 'object' ? verdict.left : verdict;
    });
    const [missing = 0, present = 0] = ['missing', 'present'].map((verdict) => byVerdict.get(verdict)?.length);
    for (const [reason, items] of byVerdict)
      if (part !== 'controlPlanes' && !['missing', 'present'].includes(reason))
        left.push({ what, names: items.map(nameOfItem), reason });
    return { what, missing, present, left: saved[part].length - missing - present };
  });

  const controlPlanes = saved.controlPlanes.flatMap((each): Recovered | [] => {
    const { namespace = '', name } = each.metadata;
    const filling = fillingOf(each);
    const { id, takenAt = '', isComplete = false } = filling.snapshot ?? {};
    const row = { namespace, name, clusterPath: pathOf(each), snapshot: id ? { id, takenAt, isComplete } : undefined };
    const verdict = verdictOn('controlPlanes', each);
    if (typeof verdict === 'object') return { ...row, state: 'Left', note: verdict.left };
    if (verdict === 'missing')
      return { ...row, state: 'Missing', note: id ? (isComplete ? undefined : PARTIAL_SNAPSHOT) : NO_SNAPSHOT };
    const live = plan.ownControlPlane(each);
    // It has been deleted or moved since it was recovered.
    if (!live) return [];
    const [progress, refusal] = [progressOf(live, filling), refusalOf('controlPlanes', each)];
    return { ...row, ...progress, ...(refusal && { state: 'Failed', note: refusal }) };
  });
  const rankOf = ({ state }: Recovered): number => RECOVERY_STATES.indexOf(state);
  controlPlanes.sort((a, b) => rankOf(a) - rankOf(b) || compareText(keyOf(a), keyOf(b)));
  return { parts, controlPlanes, left, notes: notesOn(plan) };
}

function notesOn(plan: RecoveryPlan): string[] {
  const notes = (['classes', 'clusterBlueprints', 'blueprints', 'addons', 'organisations'] as const).flatMap((part) => {
    const names = plan.differing(part);
    return names.length > 0
      ? `${PART_NAMES[part]} that exist with other settings than were saved stay as they are: ${listSome(names)}.`
      : [];
  });
  for (const { name, schedule } of plan.lostSchedules())
    notes.push(
      `The class ${name} required snapshots, but the class of that name here requires none, and a recovery does not change it. Set its schedule again on the Classes page: ${describeSchedule(schedule).toLowerCase()}.`,
    );
  const retained = plan.saved.claims
    .filter((claim) => !claim.underDestroy && !plan.userOf(claim))
    .map(({ path }) => path);
  if (retained.length > 0)
    notes.push(
      `The retained data at ${plural(retained.length, 'cluster path')} (${listSome(retained)}) is there only if the shared API server's etcd has survived. Otherwise adopt its snapshots.`,
    );
  const endpoints = plan.saved.endpoints.map(({ metadata }) => keyOf(metadata));
  if (endpoints.length > 0)
    notes.push(
      `Endpoints that Planedeck does not manage keep their old URLs: ${listSome(endpoints)}. Correct them if the shared API server has a new address.`,
    );
  return notes;
}
