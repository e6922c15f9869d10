import { DELETION_FORMAT, deletionOf, deletionsShownBy, type DeletionRecord } from '@/lib/deleted/record';
import { outdatedDeletions, outcomesOf, type DeletionOutcome } from '@/lib/deleted/outcome';
import { messageOf } from '@/lib/errors';
import { others } from '@/lib/guards/problem';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { SnapshotJournal } from '@/lib/snapshots/journal';
import { STATE_NAMESPACE } from '@/lib/state';
import { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import { RecordStore } from '../cluster/record-store';
import { DEFAULT_TIMEOUT_MS } from '../kube/transport';
import { log } from '../process/log';

/** Remembers who deleted which control plane, and what is needed to bring it back. */
export class DeletionLog {
  private readonly records: RecordStore<DeletionRecord>;

  constructor(
    private readonly manager: Manager,
    notices: NoticeHub,
  ) {
    const { fleet, migrations } = manager;
    this.records = new RecordStore(manager, DELETION_FORMAT, {
      feature: 'Recently deleted',
      keep: (deletion) => ({ ...deletion, manifests: undefined }),
    });
    this.records.announce(notices, ({ holder }) => holder);
    this.records.sweep(() =>
      migrations.isFreezing
        ? []
        : outdatedDeletions(this.outcomes(), Date.now()).flatMap(({ id }) => this.records.cached(id) ?? []),
    );
    // Without the webhook, this is the only way to hear of a deletion by kubectl.
    manager.lead((term) =>
      fleet.controlPlanes.subscribe((next, previous) => {
        const isGoing = previous && !previous.metadata.deletionTimestamp && (!next || next.metadata.deletionTimestamp);
        if (!isGoing || migrations.isFreezing || this.records.cached(previous.metadata.uid ?? '')) return;
        // A move leaves a copy on the same path.
        if (others(fleet.usersOfPath(pathOf(previous)), previous).length > 0) return;
        this.note(previous).catch((error: unknown) =>
          log.warn('cannot record a deletion', { cause: messageOf(error) }),
        );
      }, term),
    );
  }

  /** Call before the delete, while the Registrations that go with it are still there. */
  async note(controlPlane: ControlPlane, deletedBy?: string): Promise<void> {
    const { uid = '', namespace, deletionTimestamp } = controlPlane.metadata;
    if (deletionTimestamp || !namespace || namespace === STATE_NAMESPACE) return;
    const deletion = deletionOf(controlPlane, this.manager.fleet, deletedBy, Date.now());
    await this.records.change(uid, (known) => {
      // A delete through Planedeck passes the webhook next, which may know its user by another name.
      const isEcho = known?.deletedBy && Date.now() - Date.parse(known.deletedAt) < DEFAULT_TIMEOUT_MS;
      return isEcho || (known && !deletedBy) ? undefined : deletion;
    });
  }

  /** `leftBehind` are snapshots whose destroyed control planes are to be listed even without a record. */
  outcomes(
    isWanted: (record: DeletionRecord) => boolean = () => true,
    leftBehind: SnapshotJournal[] = [],
  ): DeletionOutcome[] {
    const records = this.records.readable().map(({ content }) => content);
    return outcomesOf([...records, ...deletionsShownBy(leftBehind, records)].filter(isWanted), this.manager.fleet);
  }

  /** With its manifests. */
  read(id: string): Promise<DeletionRecord | undefined> {
    return this.records.read(id);
  }
}
