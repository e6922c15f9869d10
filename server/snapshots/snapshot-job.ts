import type { SnapshotJournal } from '@/lib/snapshots/journal';
import { emptyReport } from '@/lib/snapshots/report';
import type { StepList } from '../cluster/jobs/job';
import { ContentsJob, discardFile } from './job';
import type { Snapshots } from './snapshots';
import { takeSnapshot } from './take';

export class SnapshotJob extends ContentsJob<SnapshotJournal> {
  readonly procedure: StepList<this> = {
    steps: {
      async save(job) {
        // An earlier leader may have been cut off while it wrote.
        if (job.journal.history.length > 2) await discardFile(job.snapshots, job.journal, job.journal.id);
        await takeSnapshot(job, job.journal);
        job.journal.standing = 'after';
      },
    },
    closing: { tidy: (job) => tidySnapshot(job.snapshots, job.journal) },
  };

  /** The step `save` is stored as it begins, and the outcome at the end. A write just before either would add nothing. */
  override async save(): Promise<void> {
    const { phase, steps } = this.journal;
    if (phase !== 'Running' || steps.some(({ name, state }) => name === 'save' && state === 'running'))
      await super.save();
  }
}

/** Removes what the job leaves behind. It is the last step, and is also taken after a failure. */
export async function tidySnapshot(snapshots: Snapshots, journal: SnapshotJournal): Promise<void> {
  journal.finishedAt = new Date().toISOString();
  if (journal.standing === 'after') return;
  Object.assign(journal, emptyReport(), { file: undefined });
  await discardFile(snapshots, journal, journal.id);
}
