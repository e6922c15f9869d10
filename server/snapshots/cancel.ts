import { holderKey } from '@/lib/claims/claim';
import { kubeconfigPermission } from '@/lib/rbac/permissions';
import { phaseOf, type ContentsJournal } from '@/lib/snapshots/journal';
import type { ReadContext } from '../cluster/cluster';
import type { ListedJob } from '../cluster/jobs/supervisor';
import { requireRightToCancel } from './required';
import { summaryOf } from './runner';

/** The unfinished snapshots, restores, previews and clones of the control planes that the actor may take snapshots of. */
export async function contentsJobs(opened: ReadContext): Promise<ListedJob[]> {
  const { actor, fleet } = opened;
  const listed: ListedJob[] = [];
  for (const journal of opened.services.snapshotRunner.unfinished()) {
    const wanted = kubeconfigPermission(journal.holder);
    // A namespace that was made again under the same name is another tenant.
    const isOwn = holderKey(journal.holder) === holderKey(fleet.claims.holderFor(journal.holder));
    if (!isOwn || !(await actor.can(wanted))) continue;
    const cancel = async (): Promise<string> => {
      await actor.require(wanted, { now: true });
      await requireRightToCancel(actor, journal);
      const { phase, error = '' } = await cancelContentsJob(opened, journal);
      return phase === 'Succeeded' ? 'It had already done all its work, and nothing was undone.' : error;
    };
    listed.push({ ...summaryOf(journal), cancel });
  }
  return listed;
}

/** The caller has reviewed the actor. */
export async function cancelContentsJob<J extends ContentsJournal>(opened: ReadContext, journal: J): Promise<J> {
  const { actor } = opened;
  if (phaseOf(journal) !== 'Running') return journal;
  const ended = await opened.services.snapshotRunner.cancel(journal, actor.identity.username);
  const { kind, id, namespace, controlPlane } = summaryOf(ended);
  if (ended.phase !== 'Succeeded') actor.record({ namespace, controlPlane, action: `cancelled the ${kind} ${id}` });
  return ended;
}
