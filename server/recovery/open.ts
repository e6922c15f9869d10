import { AppError } from '@/lib/errors';
import { groupBy } from '@/lib/group-by';
import { plural } from '@/lib/numbers';
import type { RecoveryView } from '@/lib/recovery/api';
import { bestSnapshot, isOfSource, sourcesIn, usualSource, type Candidate, type Source } from '@/lib/recovery/head';
import { RecoveryPlan } from '@/lib/recovery/plan';
import type { Filling } from '@/lib/recovery/report';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { askedAt, isComplete, isRestore, isSnapshot } from '@/lib/snapshots/journal';
import type { WriteContext } from '../cluster/cluster';
import type { StoredSnapshot } from '../snapshots/stored';
import { readHeads, readSource } from './saved-states';

/** One saved state, read from the store, beside the cluster. */
export interface Chosen {
  source: Source;
  plan: RecoveryPlan;
  /** It follows the caches, so it can be asked again and again. `stored` is unset once the snapshot has been adopted. */
  fillingOf(saved: ControlPlane): Filling & { stored?: StoredSnapshot };
}

export interface Opened {
  overview: Pick<RecoveryView, 'saving' | 'states' | 'obstacle' | 'notes'>;
  chosen?: Chosen;
}

/** Reads what the store holds, and the state that is named, or that is being recovered, or that is the only likely one. */
export async function openRecovery(opened: WriteContext, from: string | undefined): Promise<Opened> {
  const { snapshots, storedSnapshots, stateSaver } = opened.services;
  snapshots.requireOn();
  const [documents, own, stored, recoveries = [], obstacle] = await Promise.all([
    snapshots.documents(),
    snapshots.installation(),
    storedSnapshots.list(),
    stateSaver.recoveries.read(''),
    stateSaver.obstacle(),
  ]);
  const { heads, faults } = await readHeads(documents);
  const saving = { savedAt: heads.get(own)?.latest.savedAt, obstacle: obstacle ?? faults.get(own) };
  for (const each of [heads, faults]) each.delete(own);

  const sources = sourcesIn(heads, stored);
  const states = sources.map(({ id, head, version: { savedAt, counts }, passedOver, remark }) => {
    const { tenants = 0, controlPlanes = 0 } = counts;
    return { id, cluster: head.cluster, savedAt, tenants, controlPlanes, remark: passedOver ?? remark };
  });
  const notes = [...faults].map(
    ([installation, fault]) => `The state of the installation ${installation} cannot be read. ${fault}`,
  );
  const wanted = from ?? recoveries.at(-1)?.from;
  // A state that cannot be read may be the very one that was lost.
  const source = wanted
    ? sources.find(({ id }) => id === wanted)
    : faults.size === 0
      ? usualSource(sources)
      : undefined;
  if (from && !source)
    throw new AppError(
      'NotFound',
      [`The store has no saved state ${from} that Planedeck can read.`, ...notes].join(' '),
      { field: 'from' },
    );
  if (!source)
    return { overview: { saving, states, notes, obstacle: whyNone(states.length, faults.size, stored.length) } };

  const saved = await readSource(documents, source, sources);
  const recovery = recoveries.find((each) => each.from === source.id);
  const files = await opened.services.rebuilder.existingFiles(saved.addonFiles);
  const forest = opened.services.tenants.forest({ current: true });
  const plan = new RecoveryPlan(
    saved,
    opened.fleet,
    forest,
    files,
    recovery?.left && new Set(recovery.left),
    (tenant) => opened.services.pipelines.of(tenant),
  );
  const candidates = stored.filter((each) => isOfSource(each, source));
  const fillingOf = fillings(opened, plan, candidates);
  return { overview: { saving, states, notes }, chosen: { source, plan, fillingOf } };
}

function whyNone(states: number, unreadable: number, snapshots: number): string {
  if (states > 0)
    return 'Planedeck cannot tell which of the saved states was lost. Choose one on the Recovery page, or with --from.';
  if (unreadable > 0)
    return 'No saved state in the store can be read. Give the key of the lost installation with --snapshot-key.';
  const none = 'The store holds no state that another installation has saved.';
  return snapshots > 0
    ? `${none} It has ${plural(snapshots, 'snapshot')} that Planedeck has no record of, which is what an earlier release leaves behind. Create the tenants again, adopt each snapshot on the Recovery page, and clone it.`
    : `${none} If a management cluster was lost, check that --snapshot-store names its store.`;
}

function fillings(
  { services: { snapshots } }: WriteContext,
  plan: RecoveryPlan,
  stored: StoredSnapshot[],
): Chosen['fillingOf'] {
  const storedOn = groupBy(stored, ({ clusterPath }) => clusterPath);
  return (saved) => {
    const path = pathOf(saved);
    // The snapshots on a path are those of whoever held its claim.
    if (!plan.heldPath(saved)) return {};
    const journals = plan.ownControlPlane(saved) ? snapshots.on(path) : [];
    const job = journals.filter(isRestore).find((each) => each.recovery);
    // The store does not list what has been adopted. A snapshot that was taken here is of the new control plane.
    const adopted = journals
      .filter(isSnapshot)
      .filter((each) => each.storedAs && each.file)
      .map((each): Candidate => ({
        id: each.id,
        takenAt: askedAt(each),
        isComplete: isComplete(each),
        purpose: each.purpose,
      }));
    const all = [...adopted, ...(storedOn.get(path) ?? [])];
    const snapshot = all.find(({ id }) => id === job?.snapshot) ?? bestSnapshot(all);
    return { job, snapshot, stored: storedOn.get(path)?.find((each) => each === snapshot) };
  };
}
