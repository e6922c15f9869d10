import type { Notice } from '@/lib/api/responses';
import { usersOfBlueprint } from '@/lib/blueprints/use';
import { readClaim } from '@/lib/claims/claim';
import type { Ref } from '@/lib/kube/object';
import type { FleetWatch } from '../cache/fleet-watch';
import { observe } from '../kube/observe';

/** Turns changes in the cache into notices. They are unfiltered: each stream passes on only its user's. */
export class NoticeHub {
  private readonly listeners = new Set<(notice: Notice) => void>();

  constructor({ fleet, watches, migrations }: FleetWatch, signal: AbortSignal) {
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
    observe(fleet.classes, signal, () => this.publish({ topic: 'fleet' }));
    observe(fleet.clusterBlueprints, signal, () => this.publish({ topic: 'fleet' }));
    observe(fleet.blueprints, signal, ({ metadata }) => {
      this.publish({ topic: 'control-plane', namespace: metadata.namespace });
      usersOfBlueprint(metadata, fleet).forEach((user) => touch(user.metadata));
    });
    migrations.onPhaseChange(() => this.publish({ topic: 'session' }));
    watches.onStateChange(() => this.publish({ topic: 'session' }));
  }

  get subscribers(): number {
    return this.listeners.size;
  }

  publish(notice: Notice): void {
    for (const listener of this.listeners) listener(notice);
  }

  subscribe(listener: (notice: Notice) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}
