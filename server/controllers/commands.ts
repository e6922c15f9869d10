import { writeEvents } from '@/lib/activity/changes';
import { controllersRegistration, goesWith } from '@/lib/control-planes/services';
import type { ControllersView } from '@/lib/controllers/api';
import { startEffects, type Contents } from '@/lib/controller-work/contents';
import { isConfirmed, servicesAskedBy } from '@/lib/controllers/rules';
import { AppError } from '@/lib/errors';
import { frozenProblems } from '@/lib/guards/freeze';
import type { Ref } from '@/lib/kube/object';
import type { Effect, Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { controllersPermission, kubeconfigPermission } from '@/lib/rbac/permissions';
import { REGISTRATIONS } from '@/lib/schemas/kinds';
import type { Registration } from '@/lib/schemas/kplane';
import { listSome } from '@/lib/text';
import type { Context, WriteContext } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { refuseOn } from '../cluster/guarded';
import { cannotCheck } from '../cluster/watches';
import { addRegistration, checkRegistration } from '../control-planes/blueprint';
import { checkedAccess } from '../shared-server/access';
import { MOST_OBJECTS, survey } from './inside';

/** Adds a Registration if none asks for controllers, confirms their first start, and wakes them. */
export async function startControllers(
  { cluster, actor, signal }: Context,
  ref: Ref,
  query: PlanQuery = {},
): Promise<Planned<ControllersView>> {
  const opened = await cluster.open(actor, controllersPermission(ref), { write: true });
  // The plan names objects inside, Secrets among them.
  await actor.require(kubeconfigPermission(ref));
  const { controllers } = opened.services;
  const controlPlane = await readControlPlane(opened, ref);
  const obstacle = controllers.obstacleFor(controlPlane);
  if (obstacle) throw new AppError('Conflict', obstacle);
  if (!controllers.areCurrent) throw cannotCheck();
  if (controlPlane.metadata.deletionTimestamp) throw new AppError('Conflict', `"${ref.name}" is being deleted.`);
  refuseOn(frozenProblems(controlPlane, opened.fleet, 'its controllers cannot be started'));
  const situation = controllers.situationOf(controlPlane);
  if (situation.heldOffBy === 'move')
    throw new AppError('MigrationInProgress', 'This control plane is being moved. Try again when that has ended.');
  if (situation.heldOffBy)
    throw new AppError(
      'JobRunning',
      'A restore or a clone is writing this control plane. Try again when that has ended.',
    );

  const isAskedFor = servicesAskedBy(situation.registrations).includes('Controllers');
  const registration = isAskedFor ? undefined : await newRegistration(opened, ref);
  const isFirstStart = !isAskedFor || !isConfirmed(situation);
  const effects = isFirstStart
    ? effectsOn(await survey(await checkedAccess(opened.services, controlPlane), signal))
    : [];
  const plan = confirmPlan(effects, query, ref.name);
  if (query.dryRun) return { ...controllers.viewOf(controlPlane), plan };

  if (registration) {
    await addRegistration(opened, registration, controlPlane);
    actor.record(...writeEvents(REGISTRATIONS, undefined, registration));
  }
  await controllers.confirm(controlPlane);
  const action = isFirstStart ? 'started the controllers' : 'woke the controllers';
  actor.record({ namespace: ref.namespace, controlPlane: ref.name, action });
  return { ...controllers.viewOf(controlPlane), plan };
}

async function newRegistration(opened: WriteContext, ref: Ref): Promise<Registration> {
  const registration = controllersRegistration(ref);
  const existing = opened.fleet.registrations.get(registration.metadata);
  if (existing && !goesWith(existing, ref)) {
    const message = `There is a Registration named "${existing.metadata.name}" already. Add a Registration of another name that asks for Controllers, and then start them.`;
    throw new AppError('AlreadyExists', message);
  }
  await checkRegistration(opened, registration);
  return registration;
}

function effectsOn(contents: Contents): Effect[] {
  if (contents.objects.length >= MOST_OBJECTS) {
    const message = `Planedeck cannot tell what the controllers would erase, because the control plane holds ${MOST_OBJECTS.toLocaleString('en')} objects or more. Remove some, and try again.`;
    throw new AppError('TooLarge', message);
  }
  if (contents.unlisted.length > 0) {
    const message = `Planedeck cannot tell what the controllers would erase, because it cannot list ${listSome(contents.unlisted)}. Repair or remove the APIService or the conversion webhook behind that, and try again.`;
    throw new AppError('Unavailable', message);
  }
  return startEffects(contents);
}
