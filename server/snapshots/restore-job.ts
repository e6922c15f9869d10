import { isAppError } from '@/lib/errors';
import { sumOf, type Amount } from '@/lib/limits/cost';
import { limitsOn } from '@/lib/limits/limits-on';
import { restoreRefusal } from '@/lib/limits/snapshots';
import { isShownBy, planOf } from '@/lib/plan/plan';
import { frozenMessage } from '@/lib/schemas/freeze';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { CLONE_FAILED, CLONING_ANNOTATION, cloningOf } from '@/lib/schemas/lifetime';
import { effectsWithoutUndo, restoreEffects } from '@/lib/snapshots/effects';
import { newJournal, SNAPSHOT_FORMAT, type RestoreJournal } from '@/lib/snapshots/journal';
import { emptyReport, noChanges } from '@/lib/snapshots/report';
import { Chooser } from '@/lib/snapshots/selection';
import { storedPlan } from '@/lib/snapshots/stored-plan';
import { listSome } from '@/lib/text';
import type { StepList } from '../cluster/jobs/job';
import type { Manager } from '../cluster/manager';
import { ignoring } from '../kube/errors';
import type { Visit } from '../shared-server/explorer';
import { ContentsJob, discardFile } from './job';
import { measureInside } from './measure';
import { latestVersion } from './pages';
import { endExemptions, hasExemptions } from './restore/admission';
import { emptyComparison, netGrowthOf, undoesOf } from './restore/comparison';
import { Restoration } from './restore/restoration';
import { Source } from './restore/source';
import type { Snapshots } from './snapshots';
import { snapshotFailure } from './storage/store';
import { takeSnapshot } from './take';

const TIDY_WITHIN_MS = 5_000;

/** Restores in place, previews that, or fills a clone. */
export class RestoreJob extends ContentsJob<RestoreJournal> {
  readonly procedure: StepList<this> = {
    steps: {
      check: (job) => job.check(),
      ...(this.journal.kind !== 'clone' && { compare: (job) => job.compare() }),
      ...(this.journal.undo && { 'save-undo': (job) => job.saveUndo() }),
      ...(this.journal.kind !== 'preview' && { restore: (job) => job.restore() }),
    },
    closing: { tidy: (job) => tidyRestore(job.manager, job.snapshots, job.journal) },
  };
  private surveyed?: Source;
  private comparison = emptyComparison();

  private get source(): Source {
    if (!this.surveyed) throw new Error('The snapshot has not been checked.');
    return this.surveyed;
  }

  override drive(): Promise<RestoreJournal> {
    return super.drive().finally(() => this.surveyed?.close());
  }

  /** A freeze stops it as a cancellation would. A recovery is let through, since it brings the frozen data back. */
  override async proceed(): Promise<void> {
    await super.proceed();
    const { kind, recovery, standing, clusterPath, holder } = this.journal;
    const freeze = kind !== 'preview' && !recovery && standing !== 'after' && this.manager.fleet.freezeAt(clusterPath);
    if (freeze) throw snapshotFailure(frozenMessage(holder.name, freeze, `the ${kind} was stopped`));
  }

  private async check(): Promise<void> {
    const { journal } = this;
    const snapshot = await this.snapshots.read(SNAPSHOT_FORMAT, journal.snapshot);
    if (!snapshot) throw snapshotFailure('The snapshot has been deleted meanwhile.');
    this.surveyed?.close();
    const source = (this.surveyed = new Source(await this.snapshots.archive(), snapshot, journal, true));
    // Comparing reads the whole file too, and writes nothing. Only a choice has to know beforehand what it needs.
    if (journal.kind === 'clone' || !source.chooser.isWhole)
      await source.survey((objects) => this.proceed().then(() => this.advance(objects)));
    const { chooser } = source;
    const form = journal.chosen.objects
      ? ' Give each type in full, such as statefulsets or StatefulSet, and give the namespace of each namespaced object.'
      : '';
    const lacking = `The snapshot does not hold ${listSome(chooser.unmatched)}.`;
    // With prune, that may be the very reason for choosing it.
    if (chooser.unmatched.length > 0 && !journal.prune) throw snapshotFailure(lacking + form);
    if (chooser.unmatched.length > 0)
      this.note(`Prune removes what the snapshot does not hold: ${listSome(chooser.unmatched)}.`);
    journal.objects = source.chosenObjects;
    for (const step of journal.steps)
      if (['compare', 'restore'].includes(step.name)) step.total = source.snapshot.objects;
  }

  /** Works out the plan. A restore goes on only if the plan that was confirmed showed all of it. */
  private async compare(): Promise<void> {
    const { journal, source } = this;
    const comparison = (this.comparison = emptyComparison());
    const moment = { resourceVersion: '', at: new Date().toISOString() };
    await this.visit(async (inside) => {
      moment.resourceVersion = await latestVersion(inside.client);
      this.clearReport();
      await new Restoration(this, source, inside, await inside.mapper(), comparison, 'compare').run();
      journal.objects = source.chosenObjects;
      if (!journal.checked && !journal.recovery) await this.requireRoom(inside);
    }).finally(() => journal.kind === 'restore' && this.clearReport());
    // An earlier leader has made the plan, and this comparison has kept within it.
    if (journal.checked) return;

    const others = this.snapshots.on(journal.clusterPath).filter(({ id }) => id !== journal.undo);
    const usual = restoreEffects(comparison, journal.holder, others);
    const effects = journal.withoutUndo ? effectsWithoutUndo(usual, journal.holder) : usual;
    journal.plan = storedPlan(planOf(effects, journal.holder.name));
    if (journal.kind === 'preview') return void (journal.standing = 'after');
    if (journal.confirm !== undefined && !isShownBy(journal.confirm, effects)) {
      journal.planChanged = true;
      throw snapshotFailure('The restore would now do something that its plan did not show.');
    }
    journal.checked = moment;
  }

  /** It measures anew, since the last measurement may be from before the restore that ran just now. */
  private async requireRoom(inside: Visit): Promise<void> {
    const measure = async (): Promise<Amount> =>
      sumOf((await measureInside(inside)).map(({ objects, bytes }) => ({ objects: objects ?? 0, bytes: bytes ?? 0 })));
    const limits = limitsOn(this.manager.fleet, this.target());
    const refusal = await restoreRefusal(limits, netGrowthOf(this.comparison), measure);
    if (refusal) throw snapshotFailure(refusal);
  }

  private clearReport(): void {
    Object.assign(this.journal, emptyReport(), noChanges(), { objects: this.source.chosenObjects });
  }

  /** Once only: after an interruption the control plane is half restored, and no longer what is to be gone back to. */
  private async saveUndo(): Promise<void> {
    const { journal } = this;
    const { undo: id = '', history } = journal;
    let undo = await this.snapshots.read(SNAPSHOT_FORMAT, id);
    if (!undo && journal.standing === 'before') {
      undo = { ...newJournal(journal, history[0]?.by ?? ''), id, purpose: 'undo' };
      if (history.length > 2) await discardFile(this.snapshots, journal, id);
      await takeSnapshot(this, undo, undoesOf(this.comparison, journal.chosen, this.source.types)).catch(
        (error: unknown) => {
          if (!isAppError(error, 'SnapshotFailed', 'SnapshotsOff')) throw error;
          journal.undoFailed = true;
          throw snapshotFailure(`The snapshot for undoing this restore could not be taken. ${error.message}`);
        },
      );
      await this.snapshots.add({
        ...undo,
        phase: 'Succeeded',
        standing: 'after',
        finishedAt: new Date().toISOString(),
      });
    }
    if (undo?.skippedCount) this.note(`The snapshot ${id} is partial, so it may not undo all of this.`);
  }

  private async restore(): Promise<void> {
    const { journal, source } = this;
    await this.visit(async (inside) => {
      const live = await inside.mapper();
      await this.proceed();
      // What an earlier try has written is found unchanged by this one.
      if (journal.standing === 'between')
        this.note('It was interrupted and resumed, so the counts leave out what was done before.');
      journal.standing = 'between';
      this.clearReport();
      await this.save();
      await new Restoration(this, source, inside, live, this.comparison, 'restore').run();
    }).finally(() => this.closeWebhooks());
    journal.standing = 'after';
  }

  /** This has its own time, since it must also follow a cancellation. If it fails, the job's note about it stays. */
  private async closeWebhooks(): Promise<void> {
    if (!hasExemptions(this.journal)) return;
    const stop = AbortSignal.timeout(TIDY_WITHIN_MS);
    await this.visit(({ client }) => endExemptions(this, client), stop).catch(() => undefined);
  }
}

/** Removes what the job leaves behind. It is the last step, and is also taken after a failure. */
export async function tidyRestore(manager: Manager, snapshots: Snapshots, journal: RestoreJournal): Promise<void> {
  const { id, kind, standing, undo, chosen } = journal;
  journal.finishedAt = new Date().toISOString();
  if (undo && standing === 'before' && !(await snapshots.read(SNAPSHOT_FORMAT, undo)))
    await discardFile(snapshots, journal, undo);

  // A whole restore is also the way to fill a clone that failed.
  const isFilled = standing === 'after' && kind !== 'preview' && new Chooser(chosen).isWhole;
  for (const user of manager.fleet.usersOfPath(journal.clusterPath)) {
    const isConcerned = cloningOf(user) === id || (isFilled && cloningOf(user) !== undefined);
    const annotations = { [CLONING_ANNOTATION]: isFilled ? null : CLONE_FAILED };
    if (isConcerned)
      await manager.service.patch(CONTROL_PLANES, user.metadata, { metadata: { annotations } }).catch(ignoring(404));
  }
}
