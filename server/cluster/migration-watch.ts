import { orUndefined } from '@/lib/errors';
import type { ConfigMap } from '@/lib/kube/core';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { Listeners } from '@/lib/listeners';
import type { MigrationNotice } from '@/lib/migration/api';
import { holdsPath, JOURNAL_FORMAT, readJournal, type Journal } from '@/lib/migration/journal';
import { isUnderWay, isUnfinished } from '@/lib/migration/phase';
import { recordSelector, STATE_NAMESPACE } from '@/lib/state';
import type { Watches } from './watches';

/** Which migrations are unfinished, whichever process is driving them. */
export class MigrationWatch {
  unfinished: (MigrationNotice & Pick<Journal, 'from' | 'to' | 'paths'>)[] = [];
  /** The names of the journals that this release cannot read. */
  unreadable: string[] = [];
  readonly phaseChanges = new Listeners();

  private activity: Read[] = [];
  private readonly journals = new Store<ConfigMap>();
  private readonly watch;

  constructor(watches: Watches) {
    const { journals } = this;
    this.watch = watches.add(CONFIG_MAPS, journals, {
      feature: 'Following migrations',
      guards: true,
      namespace: STATE_NAMESPACE,
      labelSelector: recordSelector(JOURNAL_FORMAT),
    });
    journals.subscribe(() => {
      const read = [...journals.values()].map(summaryOf);
      const all = read.map(({ summary }) => summary);
      this.activity = read;
      this.unreadable = all.flatMap(({ unreadable }) => unreadable ?? []);
      const unfinished = all.filter(isUnfinished);
      if (JSON.stringify(unfinished) === JSON.stringify(this.unfinished)) return;
      this.unfinished = unfinished;
      this.phaseChanges.emit();
    });
  }

  /** Every journal, or undefined while the watch is behind. */
  get records(): ConfigMap[] | undefined {
    return this.watch.isCurrent ? [...this.journals.values()] : undefined;
  }

  /** When a migration last worked on a cluster path, if one has. */
  lastMoved(place: Parameters<typeof holdsPath>[1]): string | undefined {
    const times = this.activity.flatMap(({ summary, at }) => (at && holdsPath(summary, place) ? at : []));
    return times.sort().at(-1);
  }

  /** The freeze exempts one user, who may be the service identity too. So Planedeck has to hold its own writes. */
  get isFreezing(): boolean {
    return this.unfinished.some((migration) => migration.kind === 'scope' && isUnderWay(migration));
  }
}

interface Read {
  summary: MigrationWatch['unfinished'][number] & { unreadable?: string };
  /** When it last did something. */
  at?: string;
}

function summaryOf(record: ConfigMap): Read {
  const { name } = record.metadata;
  const journal = orUndefined(() => readJournal(record));
  // One that this release cannot read may be halfway through anything.
  if (!journal)
    return { summary: { id: name.replace(/^migration-/, ''), kind: 'scope', phase: 'Interrupted', unreadable: name } };
  const { id, kind, phase, from, to, paths } = journal;
  const times = [
    ...journal.history.map(({ at }) => at),
    ...journal.steps.map((step) => step.finishedAt ?? step.startedAt ?? ''),
  ];
  return { summary: { id, kind, phase, from, to, paths }, at: times.sort().at(-1) };
}
