import type { z } from 'zod';
import { writeEvents } from '@/lib/activity/changes';
import type { LineageReply, updateRequest } from '@/lib/blueprints/api';
import {
  instantiate,
  isOutOfDate,
  newRegistrationProblems,
  planUpdate,
  renderChecked,
  withOwnRegistration,
  type Instance,
  type UpdatePlan,
} from '@/lib/blueprints/instance';
import { kindOfBlueprint } from '@/lib/blueprints/kinds';
import { updateView } from '@/lib/blueprints/views';
import type { DraftInput } from '@/lib/control-planes/draft';
import { goesWith } from '@/lib/control-planes/services';
import { AppError, isAppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import type { PlanQuery } from '@/lib/plan/api';
import { permission } from '@/lib/rbac/permissions';
import type { BlueprintChoice } from '@/lib/schemas/blueprint';
import { BLUEPRINT_ANNOTATION, recordOf, type BlueprintRecord } from '@/lib/schemas/blueprint-record';
import { ownerReferenceTo } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane, Registration } from '@/lib/schemas/kplane';
import { offeredBlueprint } from '../blueprints/access';
import type { Context, ReadContext, WriteContext } from '../cluster/cluster';
import { findControlPlane, readControlPlane } from '../cluster/find';
import { patchGuarded, refuseOn } from '../cluster/guarded';
import { seenIn } from '../cluster/seen';
import { ignoring } from '../kube/errors';
import { patchControlPlane, patchPlanned } from './edit';
import { effectsOfEdit } from './effects';
import { gatewayApiProblems } from './gateway-api';

/** What a create request comes to, with its blueprint if it names one. */
export async function instanceFor(
  opened: ReadContext,
  { blueprint: choice, ...input }: DraftInput & { blueprint?: BlueprintChoice },
): Promise<Instance> {
  const instance = choice
    ? instantiate(await offeredBlueprint(opened, choice, input.namespace), choice.variant, input)
    : { input, steps: [] };
  return withOwnRegistration(instance, opened.fleet);
}

/** Refuses a rendered Registration that could not be written, before anything else is. */
export async function checkRegistration({ actor, fleet }: WriteContext, object: Registration): Promise<void> {
  await actor.require(permission('create', REGISTRATIONS, { namespace: object.metadata.namespace }), { now: true });
  refuseOn(newRegistrationProblems(object, fleet));
  await actor.client.create(REGISTRATIONS, object, { dryRun: true }).catch(ignoring(409));
}

/** The control plane owns it, so that it goes when that does. */
export async function addRegistration(
  { actor, fleet, read }: WriteContext,
  object: Registration,
  owner: ControlPlane,
): Promise<void> {
  // An earlier control plane of this name may have left its own, which the garbage collector has yet to remove.
  const left = await read(REGISTRATIONS, object.metadata);
  if (left && goesWith(left, owner.metadata))
    await actor.client.delete(REGISTRATIONS, { ...object.metadata, uid: left.metadata.uid });
  const metadata = { ...object.metadata, ownerReferences: [ownerReferenceTo(owner)] };
  await seenIn(fleet.registrations, await actor.client.create(REGISTRATIONS, { ...object, metadata }));
}

export async function getLineage({ cluster, actor }: Context, ref: Ref): Promise<LineageReply> {
  const opened = await cluster.open(actor, permission('get', CONTROL_PLANES, ref), { trial: true });
  return lineageOf(opened, await findControlPlane(opened, ref));
}

export async function updateFromBlueprint(
  { cluster, actor }: Context,
  ref: Ref,
  approval: z.infer<typeof updateRequest>,
  { confirm }: PlanQuery = {},
): Promise<LineageReply> {
  const opened = await cluster.open(actor, permission('patch', CONTROL_PLANES, ref), { write: true });

  /** Planned again from each read, so that what is written is what the user was shown, or nothing. */
  async function approvedPlan(): Promise<UpdatePlan> {
    const current = await readControlPlane(opened, ref);
    const record = recordOf(current);
    if (!record) throw new AppError('Invalid', `"${ref.name}" records no blueprint.`);
    const plan = await pendingUpdate(opened, current, record);
    if (plan?.revision !== approval.revision) {
      const message = 'The update from the blueprint has changed since you reviewed it. Review it again.';
      throw new AppError('Conflict', message, { field: 'revision' });
    }
    refuseOn(plan.problems);
    if (plan.turnsToDestroy && !approval.confirmDestroy && confirm === undefined) {
      const message = `After this update, deleting "${ref.name}" would erase its data. Confirm that with confirmDestroy.`;
      throw new AppError('ConfirmationRequired', message, { field: 'confirmDestroy' });
    }
    return plan;
  }

  const plan = await approvedPlan();
  const edit = {
    read: async () => (await approvedPlan()).controlPlane.before,
    patch: plan.controlPlane.changes,
  };
  await patchPlanned(opened, confirm, { ...edit, dryRun: true });
  // The record is written last, so an update that fails halfway still shows as out of date.
  await updateRegistration(opened, plan);
  if (!plan.blueprintChanged) return lineageOf(opened, plan.controlPlane.before);
  const { previous, object: updated } = await patchPlanned(opened, confirm, edit);
  // Less the annotation, which only records the update.
  const [changes] = writeEvents(CONTROL_PLANES, previous, {
    ...updated,
    metadata: { ...updated.metadata, annotations: previous.metadata.annotations },
  });
  const action = `updated the control plane from its blueprint${changes ? `: ${changes.action}` : ''}`;
  actor.record({ namespace: ref.namespace, controlPlane: ref.name, action });
  await seenIn(opened.fleet.controlPlanes, updated);
  return lineageOf(opened, updated);
}

/** Forgets the blueprint, and changes nothing else. */
export async function detachFromBlueprint({ cluster, actor }: Context, ref: Ref): Promise<LineageReply> {
  const opened = await cluster.open(actor, permission('patch', CONTROL_PLANES, ref), { write: true });
  const { previous, object } = await patchControlPlane(opened, {
    read: () => readControlPlane(opened, ref),
    patch: { metadata: { annotations: { [BLUEPRINT_ANNOTATION]: null } }, spec: {} },
  });
  if (object.metadata.resourceVersion !== previous.metadata.resourceVersion)
    actor.record({
      namespace: ref.namespace,
      controlPlane: ref.name,
      action: 'detached the control plane from its blueprint',
    });
  await seenIn(opened.fleet.controlPlanes, object);
  return { blueprint: null };
}

async function pendingUpdate(
  opened: WriteContext,
  controlPlane: ControlPlane,
  record: BlueprintRecord,
): Promise<UpdatePlan | undefined> {
  const { fleet } = opened;
  const { namespace = '' } = controlPlane.metadata;
  const blueprint = await offeredBlueprint(opened, { ...record, kind: kindOfBlueprint(record) }, namespace);
  const { rendering } = renderChecked(blueprint, record.variant);
  if (!isOutOfDate(controlPlane, record.applied, rendering, fleet)) return undefined;

  const plan = planUpdate(controlPlane, record, rendering, fleet);
  // The diff shows the Registration as it is now.
  if (plan.registration.before)
    await opened.actor.require(permission('get', REGISTRATIONS, plan.registration.before.metadata));
  plan.problems.push(...gatewayApiProblems(opened.cluster, fleet, plan.controlPlane.after, controlPlane));
  return plan;
}

async function lineageOf(opened: WriteContext, controlPlane: ControlPlane): Promise<LineageReply> {
  const record = recordOf(controlPlane);
  if (!record) return { blueprint: null };
  const { namespace, name, variant } = record;
  const source = { kind: kindOfBlueprint(record), namespace, name, variant };
  try {
    const plan = await pendingUpdate(opened, controlPlane, record);
    const update = plan && updateView(plan, opened.fleet, effectsOfEdit(opened, controlPlane, plan.controlPlane.after));
    return { blueprint: { ...source, state: plan ? 'out-of-date' : 'current', update } };
  } catch (error) {
    if (!isAppError(error)) throw error;
    return { blueprint: { ...source, state: 'unavailable', reason: error.message } };
  }
}

async function updateRegistration(opened: WriteContext, plan: UpdatePlan): Promise<void> {
  const { actor, fleet } = opened;
  const { before, after, changes } = plan.registration;
  if (before && changes) {
    const read = async (): Promise<typeof before> => (await actor.client.get(REGISTRATIONS, before.metadata)) ?? before;
    const { object } = await patchGuarded(opened, { resource: REGISTRATIONS, read, patch: changes });
    await seenIn(fleet.registrations, object);
  } else if (before) {
    await actor.client.delete(REGISTRATIONS, { ...before.metadata, resourceVersion: undefined });
    await seenIn(fleet.registrations, before, { deleted: true });
  } else if (after) {
    await checkRegistration(opened, after);
    await addRegistration(opened, after, plan.controlPlane.before);
  }
  if (before ?? after) actor.record(...writeEvents(REGISTRATIONS, before, after));
}
