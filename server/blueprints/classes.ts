import type { z } from 'zod';
import { writeEvents } from '@/lib/activity/changes';
import { choiceViews, isBrokenByClass } from '@/lib/blueprints/views';
import type { classCreate, classEdit, ClassList, ClassView, ClassWritten } from '@/lib/classes/api';
import { classImpact, type ClassImpact } from '@/lib/classes/rules';
import { formatDuration } from '@/lib/duration';
import { AppError } from '@/lib/errors';
import { missingAddons } from '@/lib/findings/rules/addons';
import { classChoiceIn } from '@/lib/fleet/class-choice';
import { isVisible } from '@/lib/fleet/query';
import { usageOf, visibleAmong } from '@/lib/fleet/usage';
import { manifestYaml } from '@/lib/kube/manifest';
import { mergePatched } from '@/lib/kube/merge-patch';
import type { KubeObject, Ref } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import type { Plan, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { permission } from '@/lib/rbac/permissions';
import { formatQuantity, isDefaultClass, maxIdleOf, usageLimitsOf } from '@/lib/schemas/class-limits';
import { CLASSES } from '@/lib/schemas/kinds';
import type { ControlPlaneClass } from '@/lib/schemas/kplane';
import { CLASS_ANNOTATIONS, limitsOf, scheduleAnnotations, scheduleOf, sleepAfterOf } from '@/lib/schemas/lifetime';
import { catalogOf, visibleClasses } from './access';
import { effectsOfClass } from './effects';
import type { Context, WriteContext } from '../cluster/cluster';
import { enforce, refuseOn, requireVersion } from '../cluster/guarded';
import { seenIn } from '../cluster/seen';
import { retryOnConflict } from '../kube/errors';

export async function listClasses(context: Context, { namespace }: { namespace?: string } = {}): Promise<ClassList> {
  const { cluster, actor } = context;
  const denial = (verb: string): Promise<string | null> => cluster.writeDenial(actor, permission(verb, CLASSES));
  const opened = await cluster.openList(actor, { named: namespace });
  const [classes, { fleet, entries }, readable, create, edit, remove] = await Promise.all([
    visibleClasses(opened),
    catalogOf(context),
    actor.can(permission('list', CLASSES)),
    denial('create'),
    denial('update'),
    denial('delete'),
  ]);
  const offers = entries.map(({ blueprint }) => ({ ref: refTo(blueprint), choices: choiceViews(blueprint, fleet) }));
  // A stranger is not told what a tenant is held to.
  const hasFooting =
    namespace &&
    (isVisible(opened.visibility, namespace) || isVisible(await actor.visibility('create', namespace), namespace));
  const { offered, defaultClass, requiredBy } = classChoiceIn(hasFooting ? namespace : undefined, fleet);
  const shown = classes.filter(({ metadata }) => offered.includes(metadata.name));
  const items = shown.map(({ metadata, metadata: { name, resourceVersion = '' }, spec }) => ({
    name,
    ...readableLimits({ metadata }),
    default: isDefaultClass({ metadata }),
    deletionPolicy: spec.deletionPolicy ?? 'Retain',
    hostnameTemplate: spec.gateway?.hostnameTemplate,
    resourceVersion,
    sleepAfter: sleepAfterOf({ metadata }),
    snapshotSchedule: scheduleOf({ metadata }) ?? undefined,
    spec: { ...spec, gateway: readable ? spec.gateway : undefined },
    missingAddons: opened.judge((all) => missingAddons(spec, all)),
    users: usageOf(opened.fleet.usersOfClass(name)),
    blueprints: offers
      .filter(({ choices }) =>
        choices.some((each) => (each.controlPlane.spec.classRef?.name ?? each.defaultClass) === name),
      )
      .map(({ ref }) => ref),
  }));
  return {
    items,
    defaultClass: shown.length > 0 ? defaultClass : undefined,
    required: requiredBy !== undefined,
    denied: { create, edit, delete: remove },
  };
}

const refTo = ({ metadata: { namespace, name } }: KubeObject): Ref => ({ namespace, name });

function readableLimits(itsClass: KubeObject): Omit<ClassView, 'name' | 'deletionPolicy' | 'default'> {
  const { allowDestroy, ...lifetimes } = limitsOf(itsClass);
  const limits = Object.entries({ ...lifetimes, maxIdle: maxIdleOf(itsClass), ...usageLimitsOf(itsClass) });
  return { ...Object.fromEntries(limits.filter(([, limit]) => limit)), allowDestroy };
}

function patchOf(fields: z.infer<typeof classEdit>): object {
  const { defaultLifetime, maxLifetime, allowDestroy, sleepAfter, snapshotSchedule, ...rest } = fields;
  const { default: isDefault, maxIdle, maxObjects, maxBytes, maxRequestRate, ...spec } = rest;
  const annotations = Object.entries({
    [CLASS_ANNOTATIONS.defaultLifetime]: defaultLifetime && formatDuration(defaultLifetime),
    [CLASS_ANNOTATIONS.maxLifetime]: maxLifetime && formatDuration(maxLifetime),
    [CLASS_ANNOTATIONS.allowDestroy]: allowDestroy ? null : allowDestroy?.toString(),
    [CLASS_ANNOTATIONS.sleepAfter]: typeof sleepAfter === 'number' ? formatDuration(sleepAfter) : sleepAfter,
    ...scheduleAnnotations(snapshotSchedule),
    [CLASS_ANNOTATIONS.default]: isDefault === false ? null : isDefault?.toString(),
    [CLASS_ANNOTATIONS.maxIdle]: maxIdle && formatDuration(maxIdle),
    [CLASS_ANNOTATIONS.maxObjects]: maxObjects && String(maxObjects),
    [CLASS_ANNOTATIONS.maxBytes]: maxBytes && formatQuantity(maxBytes),
    [CLASS_ANNOTATIONS.maxRequestRate]: maxRequestRate && String(maxRequestRate),
  }).filter(([, value]) => value !== undefined);
  return { metadata: { annotations: Object.fromEntries(annotations) }, spec };
}

export async function createClass(
  { cluster, actor }: Context,
  { name, confirmDestroy, ...fields }: z.infer<typeof classCreate>,
  options: PlanQuery,
): Promise<ClassWritten> {
  const opened = await cluster.open(actor, permission('create', CLASSES), { write: true });
  const object = mergePatched({ metadata: { name }, spec: {} }, patchOf(fields));
  return written(opened, await saveClass(opened, object, undefined, { ...options, confirmDestroy }));
}

export async function editClass(
  { cluster, actor }: Context,
  ref: Ref,
  { resourceVersion, confirmDestroy, ...fields }: z.infer<typeof classEdit>,
  options: PlanQuery,
): Promise<ClassWritten> {
  const opened = await cluster.open(actor, permission('update', CLASSES, ref), { write: true });
  const saved = await retryOnConflict(async () => {
    const previous = await read(opened, ref.name);
    requireVersion(previous, resourceVersion);
    return saveClass(opened, mergePatched(previous, patchOf(fields)), previous, { ...options, confirmDestroy });
  });
  return written(opened, saved);
}

export async function deleteClass({ cluster, actor }: Context, ref: Ref): Promise<Ref> {
  const opened = await cluster.open(actor, permission('delete', CLASSES, ref), { write: true });
  const previous = await read(opened, ref.name);
  enforce({ action: 'deleteClass', object: previous }, opened.fleet);
  await actor.client.delete(CLASSES, previous.metadata);
  actor.record(...writeEvents(CLASSES, previous, undefined));
  await seenIn(opened.fleet.classes, previous, { deleted: true });
  return ref;
}

type Saved = ClassImpact & { saved: ControlPlaneClass; previous?: ControlPlaneClass; plan: Plan };

/**
 * Writes as the actor, and records that. A new class can turn control planes to Destroy too,
 * if they named it before it was there.
 */
export async function saveClass(
  opened: WriteContext,
  object: ControlPlaneClass,
  previous: ControlPlaneClass | undefined,
  { dryRun, confirm, confirmDestroy }: PlanQuery & { confirmDestroy?: number },
): Promise<Saved> {
  const { actor, fleet } = opened;
  const impact = classImpact(previous, object, fleet);
  refuseOn(impact.problems);
  const effects = effectsOfClass(opened, previous, object, await actor.visibility());
  const plan = confirmPlan(effects, { confirm }, object.metadata.name);
  const count = impact.turnedToDestroy.length;
  if (!dryRun && confirm === undefined && count > 0 && confirmDestroy !== count) {
    const message = `This would turn ${plural(count, 'control plane')} to Destroy, so nothing was saved. Confirm it with confirmDestroy: ${count}.`;
    throw new AppError('ConfirmationRequired', message, { field: 'confirmDestroy' });
  }
  const saved = await actor.client[previous ? 'update' : 'create'](CLASSES, object, { dryRun });
  if (!dryRun) {
    actor.record(...writeEvents(CLASSES, previous, saved));
    await seenIn(fleet.classes, saved);
  }
  return { ...impact, saved, previous, plan };
}

async function read(opened: WriteContext, name: string): Promise<ControlPlaneClass> {
  const found = await opened.read(CLASSES, { name });
  if (!found) throw new AppError('NotFound', `There is no class named "${name}".`);
  return found;
}

async function written(
  context: Context,
  { saved, previous, plan, turnedToDestroy, rehosted }: Saved,
): Promise<ClassWritten> {
  const { fleet, visibility, entries } = await catalogOf(context);
  const broken = entries.filter(({ blueprint }) => isBrokenByClass(blueprint, previous, saved, fleet));
  return {
    name: saved.metadata.name,
    turnsToDestroy: { ...usageOf(visibleAmong(turnedToDestroy, visibility)), count: turnedToDestroy.length },
    changesHostnames: rehosted.length,
    breaksBlueprints: broken.map(({ blueprint }) => refTo(blueprint)),
    manifest: manifestYaml(saved),
    plan,
  };
}
