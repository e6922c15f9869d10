import { z } from 'zod';
import { writeEvents } from '@/lib/activity/changes';
import { isFromBlueprint } from '@/lib/blueprints/instance';
import { deletedQuery, type BroughtBack, type DeletedEntry, type DeletedPage } from '@/lib/deleted/api';
import type { DeletionOutcome } from '@/lib/deleted/outcome';
import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import type { FleetView } from '@/lib/fleet/view';
import { DEFAULT_PAGE_SIZE, isEmpty, isVisible } from '@/lib/fleet/query';
import { rowOf } from '@/lib/fleet/row';
import { judgeCreate } from '@/lib/import/judge';
import { withoutPruningMarks } from '@/lib/kube/gitops';
import { mergePatched } from '@/lib/kube/merge-patch';
import { keyOf } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { policyOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane, Registration } from '@/lib/schemas/kplane';
import { EXPIRY_ANNOTATION, expiryOf } from '@/lib/schemas/lifetime';
import { wordsOf } from '@/lib/text';
import type { Context, WriteContext } from '../cluster/cluster';
import { seenIn } from '../cluster/seen';
import { toAppError } from '../kube/app-error';
import { create } from './create';
import { addRegistration, checkRegistration } from './from-blueprint';

const NOT_RETAINED = {
  deleting: 'It is still being deleted. Try again when it is gone.',
  erased: 'Its data was erased. If it has left a snapshot, clone that.',
  reused: 'Its data has been given to a control plane since.',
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
    const { id, holder, clusterPath, className, deletedAt, deletedBy, expired } = outcome.record;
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
  const notes = manifests ? [] : ['Its labels, annotations and Registrations were too large to be remembered.'];
  const bare = { metadata: { namespace, name: holder.name }, spec: { classRef: { name: className } } };
  const object = revived(
    mergePatched(manifests?.controlPlane ?? bare, { spec: { virtual: { clusterPath } } }),
    fleet,
    notes,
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
  if (object.spec.classRef?.name && !fleet.classOf(object))
    change({ spec: { classRef: null } }, `The class ${object.spec.classRef.name} is gone, so it has none.`);
  if (policyOf(object, fleet) === 'Destroy')
    change(
      { spec: { deletionPolicy: 'Retain' } },
      'Its class has turned to Destroy since, so its own policy is now Retain.',
    );
  return object;
}

async function restoreRegistration(opened: WriteContext, object: Registration, owner: ControlPlane): Promise<void> {
  const isOwned = isFromBlueprint(object, owner.metadata);
  if (!isOwned && (await opened.read(REGISTRATIONS, object.metadata))) return;
  await checkRegistration(opened, object);
  await (isOwned ? addRegistration(opened, object, owner) : opened.actor.client.create(REGISTRATIONS, object));
  opened.actor.record(...writeEvents(REGISTRATIONS, undefined, object));
}
