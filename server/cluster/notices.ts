import { readClaim } from '@/lib/claims/claim';
import { usersOfBlueprint } from '@/lib/fleet/blueprints';
import type { Notice } from '@/lib/fleet/notices';
import type { Ref } from '@/lib/kube/object';
import { Listeners } from '@/lib/listeners';
import { frozenPathOf } from '@/lib/schemas/freeze';
import { observe } from '../kube/observe';
import type { Manager } from './manager';

/** One change brings a few notices, which leave together. A busy fleet's leave no more often than a page refetches. */
const GATHER_MS = 10;
const BATCH_EVERY_MS = 100;

/** Turns changes in the cache into batches of notices. They are unfiltered: each stream passes on only its user's. */
export class NoticeHub {
  readonly streams = new Listeners<[batch: Notice[]]>();
  private readonly batch = new Map<string, Notice>();
  private flushedAt = 0;

  constructor({ fleet, watches, migrations, signal }: Manager) {
    const touch = ({ namespace, name }: Ref): void => this.publish({ topic: 'control-plane', namespace, name });
    observe(fleet.controlPlanes, signal, ({ metadata }) => touch(metadata));
    observe(fleet.registrations, signal, ({ metadata, spec }) =>
      touch({ ...metadata, name: spec.controlPlaneRef.name ?? '' }),
    );
    observe(fleet.endpoints, signal, ({ metadata }) =>
      fleet.usersOfEndpoint(metadata).forEach((user) => touch(user.metadata)),
    );
    observe(fleet.claimRecords, signal, (record) =>
      fleet.usersOfPath(readClaim(record).path).forEach((user) => touch(user.metadata)),
    );
    observe(fleet.freezeRecords, signal, (record) =>
      fleet.usersOfPath(frozenPathOf(record)).forEach((user) => touch(user.metadata)),
    );
    observe(fleet.classes, signal, () => this.publish({ topic: 'fleet' }));
    observe(fleet.clusterBlueprints, signal, () => this.publish({ topic: 'fleet' }));
    observe(fleet.blueprints, signal, ({ metadata }) => {
      this.publish({ topic: 'control-plane', namespace: metadata.namespace });
      usersOfBlueprint(metadata, fleet).forEach((user) => touch(user.metadata));
    });
    migrations.phaseChanges.add(() => this.publish({ topic: 'session' }));
    watches.stateChanges.add(() => this.publish({ topic: 'session' }));
  }

  publish(notice: Notice): void {
    if (this.streams.size === 0) return;
    if (this.batch.size === 0)
      setTimeout(() => this.flush(), Math.max(GATHER_MS, this.flushedAt + BATCH_EVERY_MS - performance.now()));
    this.batch.set(JSON.stringify(notice), notice);
  }

  private flush(): void {
    const batch = [...this.batch.values()];
    this.batch.clear();
    this.flushedAt = performance.now();
    this.streams.emit(batch);
  }
}
