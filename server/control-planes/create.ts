import { draftControlPlane, isNameCollision, suggestName, type DraftInput } from '@/lib/control-planes/draft';
import { createQuery, createRequest } from '@/lib/control-planes/requests';
import { AppError, isAppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { rowOf } from '@/lib/fleet/row';
import { permission } from '@/lib/rbac/permissions';
import { effectivePolicy } from '@/lib/schemas/control-plane';
import type { DeletionPolicy } from '@/lib/schemas/enums';
import { namespaceParams } from '@/lib/schemas/fields';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { createInstance, instanceFor } from '../blueprints/instance';
import { CREATE_DEADLINE_MS } from '../claims/locks';
import { reserve } from '../claims/reserve';
import { operation, type Context } from '../http/operation';
import { isKubeError, isOutage } from '../kube/errors';
import { openForWrite, refuseOn } from '../writes';
import { gatewayApiProblems } from './gateway-api';

export const createControlPlane = operation({
  params: namespaceParams,
  query: createQuery,
  body: createRequest,
  status: 201,
  async run(context) {
    const { caller, params, query, body } = context;
    const fleet = await openForWrite(context, permission('create', CONTROL_PLANES, params));
    const input = { ...body, ...params, platformAdmin: await caller.isPlatformAdmin() };
    const instance = await instanceFor(context, fleet, input);
    const created = await createInstance(context, fleet, instance, () => create(context, fleet, instance.input, query));
    return rowOf(created, fleet);
  },
});

/** Creates a control plane as the caller, who must already have been authorized. `policy` is what they expect. */
export async function create(
  context: Context,
  fleet: Fleet,
  input: DraftInput,
  options: { dryRun?: boolean; policy?: DeletionPolicy } = {},
): Promise<ControlPlane> {
  try {
    const { object, problems } = draftControlPlane(input, fleet.claims, fleet);
    refuseOn([...problems, ...gatewayApiProblems(context.runtime, fleet, object)]);
    const { policy } = effectivePolicy(object, fleet.classOf(object));
    if (options.policy && options.policy !== policy) {
      const message = `The deletion policy would now be ${policy}. Nothing was created.`;
      throw new AppError('Conflict', message, { field: 'policy' });
    }
    // Whatever the API server would refuse, such as a missing namespace or a full quota, is refused before any write.
    const tried = await context.caller.client.create(CONTROL_PLANES, object, { dryRun: true });
    return options.dryRun ? tried : await claimAndWrite(context, fleet, object, input);
  } catch (error) {
    throw withFreeName(error, fleet, input);
  }
}

async function claimAndWrite(
  { runtime, caller }: Context,
  fleet: Fleet,
  object: ControlPlane,
  input: DraftInput,
): Promise<ControlPlane> {
  const deadline = AbortSignal.timeout(CREATE_DEADLINE_MS);
  const reservation = await reserve(runtime.cluster.service, fleet, object, input);
  try {
    const created = await caller.client.create(CONTROL_PLANES, object, { signal: deadline });
    await reservation.confirm();
    return created;
  } catch (error) {
    // Without a clear refusal the object may exist after all, so its claim and locks must stand.
    if (!isOutage(error)) await reservation.undo();
    throw error;
  }
}

function withFreeName(error: unknown, fleet: Fleet, input: DraftInput): unknown {
  const refusal =
    isKubeError(error, 409) && error.reason === 'AlreadyExists'
      ? new AppError('AlreadyExists', `A control plane named "${input.name}" already exists in ${input.namespace}.`, {
          field: 'name',
        })
      : error;
  if (!isAppError(refusal) || !isNameCollision(refusal)) return error;
  const suggestedName = suggestName(input, fleet.claims, fleet);
  const offer = suggestedName ? ` The name "${suggestedName}" is free.` : '';
  return new AppError(refusal.code, refusal.message + offer, { ...refusal.details, suggestedName });
}
