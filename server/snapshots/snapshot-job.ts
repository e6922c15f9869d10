import type { SnapshotJournal } from '@/lib/snapshots/journal';
import { emptyReport } from '@/lib/snapshots/report';
import type { StepList } from '../cluster/jobs/job';
import { ContentsJob } from './job';
import { takeSnapshot } from './take';

export class SnapshotJob extends ContentsJob<SnapshotJournal> {
  readonly procedure: StepList<this> = {
    steps: {
      async save(job) {
        // An earlier leader may have been cut off while it wrote.
        if (job.journal.history.length > 2) await job.discard(job.journal.id);
        await takeSnapshot(job, job.journal);
        job.journal.standing = 'after';
      },
    },
    closing: { tidy: (job) => job.tidy() },
  };

  protected totalOf(): number {
    return 0;
  }

  async tidy(): Promise<void> {
    const { journal } = this;
    journal.finishedAt = new Date().toISOString();
    if (journal.standing === 'after') return;
    Object.assign(journal, emptyReport(), { file: undefined });
    await this.discard(journal.id);
  }
}
