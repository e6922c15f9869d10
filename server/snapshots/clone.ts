import type { DraftInput } from '@/lib/control-planes/draft';
import { requireRoomForClone } from '@/lib/limits/snapshots';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { CLONING_ANNOTATION } from '@/lib/schemas/lifetime';
import { newJournal, type RestoreJournal } from '@/lib/snapshots/journal';
import { noChanges } from '@/lib/snapshots/report';
import type { WriteContext } from '../cluster/cluster';
import { isOutage } from '../kube/errors';
import { KeyedLimit } from '../process/keyed-limit';
import { usableSnapshot } from './find';
import { surveySource } from './restore/source';

/** Reading a whole file is work for the replica that was asked. */
const checks = new KeyedLimit(2);

/**
 * Creates a control plane through `create`, and has the leader fill it. The job is stored first and the control plane
 * is marked with its id, so that no crash leaves an empty control plane that passes for a clone.
 */
export async function createClone(
  opened: WriteContext,
  input: DraftInput,
  create: (input: DraftInput, dryRun?: boolean) => Promise<ControlPlane>,
  { dryRun = false, withinLimits = false } = {},
): Promise<ControlPlane> {
  const { actor, services } = opened;
  const snapshots = services.snapshots;
  const { snapshot, home } = await usableSnapshot(opened, input.fromSnapshot ?? '', 'fromSnapshot');
  await snapshots.requireCloning();
  const draft = await create(input, true);
  const whole = { clusterPath: pathOf(draft), prune: false, chosen: {} };
  const source = await checks.run(actor.identity.username, async () =>
    surveySource(await snapshots.archive(), snapshot, whole),
  );
  const size = { objects: source.chosenObjects, bytes: source.characters };
  if (withinLimits) requireRoomForClone(opened.fleet.classOf(draft), size);
  if (dryRun) return draft;

  const { clusterPath } = whole;
  const holder = (await services.claims.live(draft)).holderFor(draft.metadata);
  const journal: RestoreJournal = {
    ...newJournal({ clusterPath, holder }, actor.identity.username),
    ...noChanges(),
    kind: 'clone',
    snapshot: snapshot.id,
    ...whole,
  };
  await snapshots.ask(journal);
  const created = await create({
    ...input,
    clusterPath,
    annotations: { ...input.annotations, [CLONING_ANNOTATION]: journal.id },
  }).catch(async (error: unknown) => {
    // Without a clear refusal the control plane may exist after all.
    if (!isOutage(error)) await snapshots.remove(journal).catch(() => undefined);
    throw error;
  });
  // The other namespace's name is not for this one's readers.
  const target = home.namespace === holder.namespace ? holder.name : 'another namespace';
  actor.record({
    namespace: home.namespace,
    controlPlane: home.name,
    action: `cloned the snapshot ${snapshot.id} into ${target}`,
  });
  return created;
}
