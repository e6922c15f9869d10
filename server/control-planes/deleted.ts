import { z } from 'zod';
import { writeEvents } from '@/lib/activity/changes';
import { goesWith } from '@/lib/control-planes/services';
import { deletedQuery, type BroughtBack, type DeletedEntry, type DeletedPage } from '@/lib/deleted/api';
import { outcomesOf, outdatedDeletions, type DeletionOutcome } from '@/lib/deleted/outcome';
import { DELETION_FORMAT, deletionOf, deletionsShownBy, type DeletionRecord } from '@/lib/deleted/record';
import { AppError, messageOf } from '@/lib/errors';
import { classChoiceIn } from '@/lib/fleet/class-choice';
import type { Fleet } from '@/lib/fleet/fleet';
import { DEFAULT_PAGE_SIZE, isEmpty, isVisible } from '@/lib/fleet/query';
import { rowOf } from '@/lib/fleet/row';
import type { FleetView } from '@/lib/fleet/view';
import { guard } from '@/lib/guards/guard';
import { others } from '@/lib/guards/problem';
import { judgeCreate } from '@/lib/import/judge';
import { withoutPruningMarks } from '@/lib/kube/gitops';
import { mergePatched } from '@/lib/kube/merge-patch';
import { keyOf } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { pathOf, policyOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane, Registration } from '@/lib/schemas/kplane';
import { EXPIRY_ANNOTATION, expiryOf } from '@/lib/schemas/lifetime';
import type { SnapshotJournal } from '@/lib/snapshots/journal';
import { STATE_NAMESPACE } from '@/lib/state';
import { wordsOf } from '@/lib/text';
import { SYSTEM } from '../cluster/actor';
import type { Context, WriteContext } from '../cluster/cluster';
import { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import { RecordStore } from '../cluster/record-store';
import { seenIn } from '../cluster/seen';
import { toAppError } from '../kube/app-error';
import { DEFAULT_TIMEOUT_MS } from '../kube/transport';
import { log } from '../process/log';
import { addRegistration, checkRegistration } from './blueprint';
import { create } from './create';

const NOT_RETAINED = {
  deleting: 'It is still being deleted. Try again when it is gone.',
  erased: 'Its data was erased. If it has left a snapshot, clone that.',
  reused: 'Another control plane has been given its data since then.',
};

export async function listDeleted(
  { cluster, actor }: Context,
  query: z.infer<typeof deletedQuery>,
): Promise<DeletedPage> {
  const { namespace, name, q = '', offset = 0, limit = DEFAULT_PAGE_SIZE } = query;
  const opened = await cluster.openList(actor, { filter: namespace });
  const { visibility } = opened;
  const words = wordsOf(q);
  const matching = opened.services.deletions
    .outcomes(
      ({ holder }) => isVisible(visibility, holder.namespace) && (namespace ?? holder.namespace) === holder.namespace,
      opened.services.snapshots.leftBehind(),
    )
    .flatMap(({ data, ...outcome }) => (data && (outcome.isHome || visibility === 'all') ? { ...outcome, data } : []))
    .filter(
      ({ record: { holder, deletedBy } }) =>
        (name ?? holder.name) === holder.name &&
        words.every((word) => `${keyOf(holder)} ${deletedBy ?? ''}`.toLowerCase().includes(word)),
    );
  const items = matching.slice(offset, offset + limit).map(async (outcome): Promise<DeletedEntry> => {
    const { id, holder, clusterPath, className, deletedAt, deletedBy } = outcome.record;
    // Something may hold a control plane past its expiry, until a person deletes it.
    const expired = outcome.record.expired && deletedBy === SYSTEM;
    const place = { namespace: holder.namespace, name: holder.name };
    const denied =
      obstacleTo(outcome, opened.fleet) ??
      (await cluster.writeDenial(actor, permission('create', CONTROL_PLANES, { namespace: holder.namespace })));
    return { id, ...place, clusterPath, className, deletedAt, deletedBy, expired, data: outcome.data, denied };
  });
  return { items: await Promise.all(items), total: matching.length, forbidden: isEmpty(visibility) };
}

function obstacleTo({ record, data = 'deleting', isHome }: DeletionOutcome, fleet: FleetView): string | undefined {
  if (data !== 'retained') return NOT_RETAINED[data];
  if (!isHome) return 'Its namespace is gone. A platform admin can reattach the data elsewhere, under Retained data.';
  if (fleet.controlPlanes.get(record.holder))
    return 'Another control plane has its name now. Reattach the data under another name, under Retained data.';
  return undefined;
}

/** Creates it again as the actor, on its old path. */
export async function bringBack(
  { cluster, actor }: Context,
  { namespace, id }: { namespace: string; id: string },
): Promise<BroughtBack> {
  const opened = await cluster.open(actor, permission('create', CONTROL_PLANES, { namespace }), { write: true });
  const { fleet } = opened;
  const deletions = opened.services.deletions;
  const outcome = deletions
    .outcomes(({ holder }) => holder.namespace === namespace)
    .find(({ record }) => record.id === id);
  if (!outcome?.data || !outcome.isHome)
    throw new AppError('NotFound', `${namespace} has no such deleted control plane.`);
  const obstacle = obstacleTo(outcome, fleet);
  if (obstacle) throw new AppError('Conflict', obstacle);

  const { holder, clusterPath, className } = outcome.record;
  const { manifests } = (await deletions.read(id)) ?? {};
  const notes = manifests ? [] : ['Its labels, annotations and Registrations were too large to be kept.'];
  const bare = { metadata: { namespace, name: holder.name }, spec: { classRef: { name: className } } };
  const object = revived(
    mergePatched(manifests?.controlPlane ?? bare, { spec: { virtual: { clusterPath } } }),
    fleet,
    notes,
  );
  const [breach] = guard({ action: 'place', object }, fleet);
  if (breach)
    throw new AppError(
      breach.code,
      `It cannot come back as it was. ${breach.message} To get its data back, reattach it under Retained data.`,
    );
  const created = await create(opened, judgeCreate(object, fleet, { platformAdmin: false }).input);
  actor.record({ namespace, controlPlane: holder.name, action: `brought the control plane ${holder.name} back` });
  await seenIn(fleet.controlPlanes, created);
  if (expiryOf(created) !== expiryOf(object)) notes.push('Its class has given it a new expiry.');

  for (const registration of manifests?.registrations ?? [])
    await restoreRegistration(opened, withoutPruningMarks(registration).object, created).catch((error: unknown) =>
      notes.push(
        `The Registration ${registration.metadata.name} could not be brought back. ${toAppError(error).message}`,
      ),
    );
  return { ...rowOf(created, fleet), notes };
}

/** Without what would have it deleted again, refused, or erased the next time. */
function revived(given: ControlPlane, fleet: Fleet, notes: string[]): ControlPlane {
  const { object: unmarked, marks } = withoutPruningMarks(given);
  if (marks.length > 0)
    notes.push(
      `It no longer has ${marks.join(' or ')}, so the tool that applied it will not prune it again. Put it back in Git to have that tool manage it.`,
    );
  let object = unmarked;
  const change = (patch: object, note: string): void => {
    object = mergePatched(object, patch);
    notes.push(note);
  };
  if (expiryOf(object) !== undefined)
    change({ metadata: { annotations: { [EXPIRY_ANNOTATION]: null } } }, 'Its earlier expiry no longer applies.');
  const own = object.spec.classRef?.name;
  const { offered, defaultClass } = classChoiceIn(object.metadata.namespace, fleet);
  if (defaultClass && !offered.includes(own ?? '')) {
    const cause = own
      ? `The class ${own} is ${fleet.classOf(object) ? 'no longer allowed' : 'gone'}`
      : 'It had no class';
    change({ spec: { classRef: { name: defaultClass } } }, `${cause}, so it has the default, ${defaultClass}.`);
  } else if (own && !fleet.classOf(object))
    change({ spec: { classRef: null } }, `The class ${own} is gone, so it has none.`);
  if (policyOf(object, fleet) === 'Destroy')
    change(
      { spec: { deletionPolicy: 'Retain' } },
      'Its class has turned to Destroy since, so its own policy is now Retain.',
    );
  return object;
}

async function restoreRegistration(opened: WriteContext, object: Registration, owner: ControlPlane): Promise<void> {
  const isOwned = goesWith(object, owner.metadata);
  if (!isOwned && (await opened.read(REGISTRATIONS, object.metadata))) return;
  await checkRegistration(opened, object);
  await (isOwned ? addRegistration(opened, object, owner) : opened.actor.client.create(REGISTRATIONS, object));
  opened.actor.record(...writeEvents(REGISTRATIONS, undefined, object));
}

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
