import { foundOf, isEmpty, dataSince, type Contents } from '@/lib/controller-work/contents';
import { qualifiedName } from '@/lib/kube/resources';
import { isWrittenByHand, verdictOn, type Seen } from '@/lib/recovery/found';
import { CRD_TYPE, savedTypes } from '@/lib/snapshots/contents';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import type { Step } from '../cluster/jobs/job';
import { mapAtOnce } from '../process/timing';
import type { Visit } from '../shared-server/explorer';
import type { Running } from './job';
import type { RestoreJob } from './restore-job';
import { snapshotFailure } from './storage/store';

const LISTS_AT_ONCE = 8;
const PAGE_SIZE = 500;

/** Has a restore that fills a recovered control plane look inside first, and leave live data alone. */
export function guardLiveData({ journal, procedure }: RestoreJob): void {
  if (!journal.recovery) return;
  const guarded = Object.entries(procedure.steps).map(([name, step]): [string, Step<RestoreJob>] => [
    name,
    async (job) => (job.journal.recovery?.hasSurvived ? undefined : step?.(job)),
  ]);
  procedure.steps = { look, ...Object.fromEntries(guarded) };
}

async function look(job: Running<RestoreJournal>): Promise<void> {
  const { journal } = job;
  const { recovery } = journal;
  // What is there by now is this recovery's own. The restore keeps to its plan, and so overwrites nothing that is newer.
  if (!recovery || journal.standing === 'between') return;
  await job.visit(async (inside) => {
    const verdict = verdictOn(await seenIn(inside), recovery);
    if (verdict === 'used')
      throw snapshotFailure(
        'The control plane holds objects that were written after it was lost, so the recovery did not fill it. Preview and restore the whole snapshot on its Snapshots tab, which also makes it Ready.',
      );
    if (verdict === 'empty') return;
    recovery.hasSurvived = true;
    journal.standing = 'after';
    job.note('Its data was still in the shared API server, so nothing was written.');
  });
}

async function seenIn({ client, mapper }: Visit): Promise<Seen> {
  // Any other type has a CRD or an APIService, which shows by itself that the control plane has been used.
  const kinds = savedTypes((await mapper()).preferred()).filter(({ origin }) => origin === 'builtin');
  const everywhere = new Set(kinds.map(qualifiedName));
  const contents: Contents = { kinds, objects: [], unlisted: [] };
  let isUsed = false;
  await mapAtOnce(LISTS_AT_ONCE, kinds, async (type) => {
    const name = qualifiedName(type);
    if (isUsed && name !== 'namespaces') return;
    const { items } = await client.list(type, { metadataOnly: true }, { pageSize: PAGE_SIZE });
    const own = items.filter(({ metadata }) => name !== CRD_TYPE || !everywhere.has(metadata.name));
    for (const item of own) contents.objects.push(foundOf(type, item));
    isUsed ||= own.some(isWrittenByHand) || !isEmpty(contents);
  });
  return { dataSince: dataSince(contents), isUsed };
}
