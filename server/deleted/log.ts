import { DELETION_FORMAT, deletionOf, deletionRef, deletionsShownBy, type DeletionRecord } from '@/lib/deleted/record';
import { outdatedDeletions, standingsOf, type DeletionStanding } from '@/lib/deleted/standing';
import { messageOf } from '@/lib/errors';
import { others } from '@/lib/guards/problem';
import type { KubeObject } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { SnapshotJournal } from '@/lib/snapshots/journal';
import { readRecord, recordsOf, STATE_NAMESPACE } from '@/lib/state';
import { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import { changeRecord } from '../cluster/records';
import { DEFAULT_TIMEOUT_MS } from '../kube/transport';
import { log } from '../process/log';

interface Stored extends KubeObject {
  /** Without its manifests. Undefined if this release cannot read it. */
  deletion?: DeletionRecord;
}

/** Remembers who deleted which control plane, and what is needed to bring it back. */
export class DeletionLog {
  private readonly records = new Store<Stored>();

  constructor(
    private readonly manager: Manager,
    notices: NoticeHub,
  ) {
    const { fleet, watches, migrations } = manager;
    watches.add<Stored>(CONFIG_MAPS, this.records, {
      feature: 'Recently deleted',
      ...recordsOf(DELETION_FORMAT),
      keep(record) {
        const deletion = readRecord(DELETION_FORMAT, record);
        return {
          metadata: { ...record.metadata, managedFields: undefined },
          deletion: deletion && { ...deletion, manifests: undefined },
        };
      },
    });
    this.records.subscribe((next, previous) => {
      const { namespace, name } = (next ?? previous)?.deletion?.holder ?? {};
      if (name) notices.publish({ topic: 'control-plane', namespace, name });
    });
    // Without the webhook, this is the only way to hear of a deletion by kubectl.
    manager.lead((term) =>
      fleet.controlPlanes.subscribe((next, previous) => {
        const isGoing = previous && !previous.metadata.deletionTimestamp && (!next || next.metadata.deletionTimestamp);
        if (!isGoing || migrations.isFreezing || this.records.get(deletionRef(previous.metadata.uid ?? ''))) return;
        // A move leaves a copy on the same path.
        if (others(fleet.usersOfPath(pathOf(previous)), previous).length > 0) return;
        this.note(previous).catch((error: unknown) =>
          log.warn('cannot record a deletion', { cause: messageOf(error) }),
        );
      }, term),
    );
    manager.sweep(() => this.sweep());
  }

  /** Call before the delete, while the Registrations that go with it are still there. */
  async note(controlPlane: ControlPlane, deletedBy?: string): Promise<void> {
    const { service, fleet } = this.manager;
    const { uid = '', namespace, deletionTimestamp } = controlPlane.metadata;
    if (deletionTimestamp || !namespace || namespace === STATE_NAMESPACE) return;
    const deletion = deletionOf(controlPlane, fleet, deletedBy, Date.now());
    await changeRecord(service, DELETION_FORMAT, deletionRef(uid), (known) => {
      // A delete through Planedeck passes the webhook next, which may know its user by another name.
      const isEcho = known?.deletedBy && Date.now() - Date.parse(known.deletedAt) < DEFAULT_TIMEOUT_MS;
      return isEcho || (known && !deletedBy) ? undefined : deletion;
    });
  }

  /** `leftBehind` are snapshots whose destroyed control planes are to be listed even without a record. */
  standings(
    isWanted: (record: DeletionRecord) => boolean = () => true,
    leftBehind: SnapshotJournal[] = [],
  ): DeletionStanding[] {
    const records = [...this.records.values()].flatMap(({ deletion }) => deletion ?? []);
    return standingsOf([...records, ...deletionsShownBy(leftBehind, records)].filter(isWanted), this.manager.fleet);
  }

  /** With its manifests. */
  async read(id: string): Promise<DeletionRecord | undefined> {
    const record = await this.manager.service.get(CONFIG_MAPS, deletionRef(id));
    return record && readRecord(DELETION_FORMAT, record);
  }

  private async sweep(): Promise<void> {
    const { service, watches, migrations } = this.manager;
    if (!watches.guardsAreCurrent || migrations.isFreezing) return;
    for (const { id } of outdatedDeletions(this.standings(), Date.now()))
      await service.delete(CONFIG_MAPS, deletionRef(id));
  }
}
