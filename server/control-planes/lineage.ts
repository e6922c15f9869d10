import { updateRequest, type LineageReply } from '@/lib/blueprints/api';
import { renderChecked } from '@/lib/blueprints/instance';
import { kindOfBlueprint } from '@/lib/blueprints/kinds';
import { isOutOfDate, planUpdate, type UpdatePlan } from '@/lib/blueprints/update';
import { updateView } from '@/lib/blueprints/views';
import { controlPlaneParams } from '@/lib/control-planes/requests';
import { AppError, isAppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { permission } from '@/lib/rbac/permissions';
import { BLUEPRINT_ANNOTATION, recordOf, type BlueprintRecord } from '@/lib/schemas/blueprint-record';
import { CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { offeredBlueprint } from '../blueprints/access';
import { addRegistration, checkRegistration } from '../blueprints/instance';
import { findControlPlane, readControlPlane } from '../cluster/find';
import { patchGuarded } from '../cluster/guarded-patch';
import { seenIn } from '../cluster/seen';
import { gatewayApiProblems } from '../control-planes/gateway-api';
import { patchControlPlane } from '../control-planes/patch';
import { operation, type Context } from '../http/operation';
import { openForWrite, refuseOn } from '../writes';

export const getLineage = operation({
  params: controlPlaneParams,
  async run(context) {
    const { runtime, caller, params } = context;
    const fleet = await runtime.cache.open(caller, permission('get', CONTROL_PLANES, params));
    return lineageOf(context, fleet, await findControlPlane(runtime, fleet, params));
  },
});

export const updateFromBlueprint = operation({
  params: controlPlaneParams,
  body: updateRequest,
  async run(context) {
    const { runtime, params, body } = context;
    const fleet = await openForWrite(context, permission('patch', CONTROL_PLANES, params));

    /** Planned again from each read, so that what is written is what the user was shown, or nothing. */
    async function approvedPlan(): Promise<UpdatePlan> {
      const current = await readControlPlane(runtime, params);
      const record = recordOf(current);
      if (!record) throw new AppError('Invalid', `"${params.name}" records no blueprint.`);
      const plan = await pendingUpdate(context, fleet, current, record);
      if (plan?.revision !== body.revision) {
        const message = 'That is no longer the update that the blueprint gives. Look at it again.';
        throw new AppError('Conflict', message, { field: 'revision' });
      }
      refuseOn(plan.problems);
      if (plan.turnsToDestroy && !body.confirmDestroy) {
        const message = `After this update, deleting "${params.name}" would erase its data. Confirm that with confirmDestroy.`;
        throw new AppError('ConfirmationRequired', message, { field: 'confirmDestroy' });
      }
      return plan;
    }

    const plan = await approvedPlan();
    const edit = {
      read: async () => (await approvedPlan()).controlPlane.before,
      patch: plan.controlPlane.changes,
    };
    await patchControlPlane(context, fleet, { ...edit, dryRun: true });
    // The record is written last, so an update that fails halfway still shows as out of date.
    await updateRegistration(context, fleet, plan);
    const updated = plan.blueprintChanged ? await patchControlPlane(context, fleet, edit) : plan.controlPlane.before;
    await seenIn(fleet.controlPlanes, updated);
    return lineageOf(context, fleet, updated);
  },
});

/** Forgets the blueprint, and changes nothing else. */
export const detachFromBlueprint = operation({
  params: controlPlaneParams,
  async run(context): Promise<LineageReply> {
    const { runtime, params } = context;
    const fleet = await openForWrite(context, permission('patch', CONTROL_PLANES, params));
    const detached = await patchControlPlane(context, fleet, {
      read: () => readControlPlane(runtime, params),
      patch: { metadata: { annotations: { [BLUEPRINT_ANNOTATION]: null } }, spec: {} },
    });
    await seenIn(fleet.controlPlanes, detached);
    return { blueprint: null };
  },
});

async function pendingUpdate(
  context: Context,
  fleet: Fleet,
  controlPlane: ControlPlane,
  record: BlueprintRecord,
): Promise<UpdatePlan | undefined> {
  const { namespace = '' } = controlPlane.metadata;
  const blueprint = await offeredBlueprint(context, fleet, { ...record, kind: kindOfBlueprint(record) }, namespace);
  const { rendering } = renderChecked(blueprint, record.variant);
  if (!isOutOfDate(controlPlane, record.applied, rendering, fleet)) return undefined;

  const plan = planUpdate(controlPlane, record, rendering, fleet);
  // The diff shows the Registration as it is now.
  if (plan.registration.before)
    await context.caller.require(permission('get', REGISTRATIONS, plan.registration.before.metadata));
  plan.problems.push(...gatewayApiProblems(context.runtime, fleet, plan.controlPlane.after, controlPlane));
  return plan;
}

async function lineageOf(context: Context, fleet: Fleet, controlPlane: ControlPlane): Promise<LineageReply> {
  const record = recordOf(controlPlane);
  if (!record) return { blueprint: null };
  const { namespace, name, variant } = record;
  const source = { kind: kindOfBlueprint(record), namespace, name, variant };
  try {
    const plan = await pendingUpdate(context, fleet, controlPlane, record);
    return {
      blueprint: { ...source, state: plan ? 'out-of-date' : 'current', update: plan && updateView(plan, fleet) },
    };
  } catch (error) {
    if (!isAppError(error)) throw error;
    return { blueprint: { ...source, state: 'unavailable', reason: error.message } };
  }
}

async function updateRegistration(context: Context, fleet: Fleet, plan: UpdatePlan): Promise<void> {
  const { caller } = context;
  const { before, after, changes } = plan.registration;
  if (before && changes) {
    const read = async (): Promise<typeof before> =>
      (await caller.client.get(REGISTRATIONS, before.metadata)) ?? before;
    await seenIn(
      fleet.registrations,
      await patchGuarded(caller, fleet, { resource: REGISTRATIONS, read, patch: changes }),
    );
  } else if (before) {
    await caller.client.delete(REGISTRATIONS, { ...before.metadata, resourceVersion: undefined });
    await seenIn(fleet.registrations, before, { deleted: true });
  } else if (after) {
    await checkRegistration(context, fleet, after);
    await addRegistration(context, fleet, after, plan.controlPlane.before);
  }
}
