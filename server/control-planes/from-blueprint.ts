import { instantiate, isFromBlueprint, newRegistrationProblems, type Instance } from '@/lib/blueprints/instance';
import type { DraftInput } from '@/lib/control-planes/draft';
import { permission } from '@/lib/rbac/permissions';
import type { BlueprintChoice } from '@/lib/schemas/blueprint';
import { ownerReferenceTo } from '@/lib/schemas/control-plane';
import { REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane, Registration } from '@/lib/schemas/kplane';
import { offeredBlueprint } from '../blueprints/access';
import type { WriteContext, ReadContext } from '../cluster/cluster';
import { refuseOn } from '../cluster/guarded';
import { seenIn } from '../cluster/seen';
import { ignoring } from '../kube/errors';

/** What a create request comes to, with its blueprint if it names one. */
export async function instanceFor(
  opened: ReadContext,
  { blueprint: choice, ...input }: DraftInput & { blueprint?: BlueprintChoice },
): Promise<Instance> {
  if (!choice) return { input, steps: [] };
  return instantiate(await offeredBlueprint(opened, choice, input.namespace), choice.variant, input);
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
  if (left && isFromBlueprint(left, owner.metadata))
    await actor.client.delete(REGISTRATIONS, { ...object.metadata, uid: left.metadata.uid });
  const metadata = { ...object.metadata, ownerReferences: [ownerReferenceTo(owner)] };
  await seenIn(fleet.registrations, await actor.client.create(REGISTRATIONS, { ...object, metadata }));
}
