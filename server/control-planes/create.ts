import { createRequest, namespaceParams } from '@/lib/api/requests';
import { pathOf } from '@/lib/control-planes/control-plane';
import { draftControlPlane, isNameCollision, suggestName, type DraftInput } from '@/lib/control-planes/draft';
import { AppError, isAppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { rowOf } from '@/lib/fleet/row';
import { CONTROL_PLANES } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { liveClaims } from '../claims/live';
import { CREATE_DEADLINE_MS, takeLock, type Lock } from '../claims/locks';
import { takeClaim, type TakenClaim } from '../claims/take';
import { operation, type Context } from '../http/operation';
import { isKubeError, isOutage } from '../kube/errors';
import { enforce, openForWrite, refuseOn } from '../writes';
import { gatewayApiProblems } from './gateway-api';

export const createControlPlane = operation({
  params: namespaceParams,
  body: createRequest,
  status: 201,
  async run(context) {
    const { caller, params, body } = context;
    const fleet = await openForWrite(context, permission('create', CONTROL_PLANES, params));
    const input = { ...body, ...params, platformAdmin: await caller.isPlatformAdmin() };
    return rowOf(await create(context, fleet, input), fleet);
  },
});

/** Creates a control plane as the caller, who must already have been authorized. */
export async function create(context: Context, fleet: Fleet, input: DraftInput): Promise<ControlPlane> {
  try {
    const { object, problems } = draftControlPlane(input, fleet.claims, fleet);
    refuseOn([...problems, ...gatewayApiProblems(context.runtime, fleet, input.className)]);
    // Whatever the API server would refuse, such as a missing namespace or a full quota, is refused before any write.
    await context.caller.client.create(CONTROL_PLANES, object, { dryRun: true });
    return await claimAndWrite(context, fleet, object, input);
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
  const { service } = runtime.cluster;
  const { platformAdmin, reattach } = input;
  const path = pathOf(object);
  const deadline = AbortSignal.timeout(CREATE_DEADLINE_MS);
  const locks: Lock[] = [];
  let claim: TakenClaim | undefined;

  try {
    for (const { subject, refusal } of namesToLock(object, fleet, input)) {
      const lock = await takeLock(service, subject, object.metadata);
      if (!lock) throw refusal;
      locks.push(lock);
    }
    const claims = await liveClaims(service, fleet.claims, object.metadata, path);
    enforce({ action: 'create', object, platformAdmin, reattach }, claims, fleet);
    claim = await takeClaim(service, path, claims.holderFor(object.metadata), platformAdmin && reattach);
    if (!claim) throw pathTaken(path);
  } catch (error) {
    await Promise.allSettled(locks.map((lock) => lock.release()));
    throw error;
  }

  // Whatever fails in the tidying below, the background loops finish.
  try {
    const created = await caller.client.create(CONTROL_PLANES, object, { signal: deadline });
    await Promise.allSettled([claim.confirm(), ...locks.map((lock) => lock.settle())]);
    return created;
  } catch (error) {
    // Without a clear refusal the object may exist after all, so its claim and locks must stand.
    if (!isOutage(error)) await Promise.allSettled([claim.undo(), ...locks.map((lock) => lock.release())]);
    throw error;
  }
}

function pathTaken(path: string): AppError {
  return new AppError(
    'ClusterPathClaimed',
    `The cluster path "${path}" has just been claimed by another control plane.`,
    { field: 'clusterPath' },
  );
}

function namesToLock(
  object: ControlPlane,
  fleet: Fleet,
  { reattach }: DraftInput,
): { subject: string; refusal: AppError }[] {
  const namespace = fleet.managementNamespaceOf(object);
  const hostname = fleet.hostnameOf(object);
  const inUse = (code: 'ManagementNamespaceShared' | 'HostnameShared', what: string): AppError =>
    new AppError(code, `The ${what} is already in use.`, { field: 'name' });

  const names = [
    {
      subject: `namespace/${namespace}`,
      refusal: inUse('ManagementNamespaceShared', `management namespace "${namespace}"`),
    },
  ];
  if (hostname && 'value' in hostname) {
    names.push({
      subject: `hostname/${hostname.value}`,
      refusal: inUse('HostnameShared', `hostname "${hostname.value}"`),
    });
  }
  // Retained data has a claim already, so creating that cannot be what decides between two who reattach it.
  if (reattach || fleet.claims.of(pathOf(object)))
    names.push({ subject: `path/${pathOf(object)}`, refusal: pathTaken(pathOf(object)) });
  return names;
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
