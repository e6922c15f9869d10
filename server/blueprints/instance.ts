import { instantiate, isFromBlueprint, newRegistrationProblems, type Instance } from '@/lib/blueprints/instance';
import type { DraftInput } from '@/lib/control-planes/draft';
import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { permission } from '@/lib/rbac/permissions';
import type { BlueprintChoice } from '@/lib/schemas/blueprint';
import { ownerReferenceTo } from '@/lib/schemas/control-plane';
import { REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane, Registration } from '@/lib/schemas/kplane';
import { seenIn } from '../cluster/seen';
import { errorReply } from '../http/errors';
import type { Context } from '../http/operation';
import { ignoring } from '../kube/errors';
import { refuseOn } from '../writes';
import { offeredBlueprint } from './access';

/** What a create request comes to, with its blueprint if it names one. */
export async function instanceFor(
  context: Context,
  fleet: Fleet,
  { blueprint: choice, ...input }: DraftInput & { blueprint?: BlueprintChoice },
): Promise<Instance> {
  if (!choice) return { input, steps: [] };
  return instantiate(await offeredBlueprint(context, fleet, choice, input.namespace), choice.variant, input);
}

/** Refuses a rendered Registration that could not be written, before anything else is. */
export async function checkRegistration({ caller }: Context, fleet: Fleet, object: Registration): Promise<void> {
  await caller.require(permission('create', REGISTRATIONS, { namespace: object.metadata.namespace }), { now: true });
  refuseOn(newRegistrationProblems(object, fleet));
  await caller.client.create(REGISTRATIONS, object, { dryRun: true }).catch(ignoring(409));
}

/** The control plane owns it, so that it goes when that does. */
export async function addRegistration(
  { runtime, caller }: Context,
  fleet: Fleet,
  object: Registration,
  owner: ControlPlane,
): Promise<void> {
  // An earlier control plane of this name may have left its own, which the garbage collector has yet to remove.
  const left = await runtime.cluster.service.get(REGISTRATIONS, object.metadata);
  if (left && isFromBlueprint(left, owner.metadata))
    await caller.client.delete(REGISTRATIONS, { ...object.metadata, uid: left.metadata.uid });
  const metadata = { ...object.metadata, ownerReferences: [ownerReferenceTo(owner)] };
  await seenIn(fleet.registrations, await caller.client.create(REGISTRATIONS, { ...object, metadata }));
}

/** Runs a plain create between the check and the write of the blueprint's Registration. */
export async function createInstance(
  context: Context,
  fleet: Fleet,
  { registration }: Instance,
  create: () => Promise<ControlPlane>,
): Promise<ControlPlane> {
  if (registration) await checkRegistration(context, fleet, registration);
  const created = await create();
  // From here on its class and its blueprint count as in use.
  await seenIn(fleet.controlPlanes, created);
  if (!registration) return created;
  await addRegistration(context, fleet, registration, created).catch((error: unknown) => {
    const { code, message } = errorReply(error).body.error;
    const outcome = `"${created.metadata.name}" was created without its Registration. Update it from its blueprint to add that.`;
    throw new AppError(code, `${outcome} ${message}`);
  });
  return created;
}
