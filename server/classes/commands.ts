import { choiceViews } from '@/lib/blueprints/views';
import { classCreate, classEdit, classParams, type ClassList, type ClassWritten } from '@/lib/classes/api';
import { classImpact, type ClassImpact } from '@/lib/classes/rules';
import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { controlPlanesOf, usageOf, visibleAmong } from '@/lib/fleet/usage';
import { guard } from '@/lib/guards/guard';
import { manifestYaml } from '@/lib/kube/manifest';
import { mergePatched } from '@/lib/kube/merge-patch';
import { permission } from '@/lib/rbac/permissions';
import { dryRunQuery } from '@/lib/schemas/fields';
import { CLASSES } from '@/lib/schemas/kinds';
import type { ControlPlaneClass } from '@/lib/schemas/kplane';
import { catalogOf } from '../blueprints/access';
import { seenIn } from '../cluster/seen';
import { operation, type Context } from '../http/operation';
import { retryOnConflict } from '../kube/errors';
import { openForWrite, refuseOn, requireVersion, writeDenial } from '../writes';

export const listClasses = operation({
  async run(context): Promise<ClassList> {
    const { runtime, caller } = context;
    const denial = (verb: string): Promise<string | null> => writeDenial(context, permission(verb, CLASSES));
    const [views, { fleet, visibility, entries }, readable, create, edit, remove] = await Promise.all([
      runtime.cache.classes(caller),
      catalogOf(context),
      caller.can(permission('list', CLASSES)),
      denial('create'),
      denial('update'),
      denial('delete'),
    ]);
    const blueprints = entries.map(({ blueprint }) => ({
      ...blueprint.metadata,
      choices: choiceViews(blueprint, fleet),
    }));
    const visible = visibility === 'all' ? undefined : controlPlanesOf(fleet, visibility);
    const items = views.map((view) => {
      const { metadata, spec } = fleet.classes.get(view) ?? {};
      return {
        ...view,
        resourceVersion: metadata?.resourceVersion ?? '',
        spec: { ...spec, gateway: readable ? spec?.gateway : undefined },
        users: usageOf(
          visible?.filter((each) => each.spec.classRef?.name === view.name) ?? fleet.usersOfClass(view.name),
        ),
        blueprints: blueprints
          .filter(({ choices }) => choices.some(({ controlPlane }) => controlPlane.spec.classRef?.name === view.name))
          .map(({ namespace, name }) => ({ namespace, name })),
      };
    });
    return { items, denied: { create, edit, delete: remove } };
  },
});

export const createClass = operation({
  query: dryRunQuery,
  body: classCreate,
  status: 201,
  async run(context) {
    const { name, confirmDestroy, ...spec } = context.body;
    const fleet = await openForWrite(context, permission('create', CLASSES));
    const object = { metadata: { name }, spec: mergePatched({}, spec) };
    return written(context, await saveClass(context, fleet, object, undefined, { ...context.query, confirmDestroy }));
  },
});

export const editClass = operation({
  params: classParams,
  query: dryRunQuery,
  body: classEdit,
  async run(context) {
    const { params, query, body } = context;
    const { resourceVersion, confirmDestroy, ...spec } = body;
    const fleet = await openForWrite(context, permission('update', CLASSES, params));
    const saved = await retryOnConflict(async () => {
      const previous = await read(context, params.name);
      requireVersion(previous, resourceVersion);
      return saveClass(context, fleet, mergePatched(previous, { spec }), previous, { ...query, confirmDestroy });
    });
    return written(context, saved);
  },
});

export const deleteClass = operation({
  params: classParams,
  async run(context) {
    const { caller, params } = context;
    const fleet = await openForWrite(context, permission('delete', CLASSES, params));
    const previous = await read(context, params.name);
    refuseOn(guard({ action: 'deleteClass', object: previous }, fleet.claims, fleet));
    await caller.client.delete(CLASSES, previous.metadata);
    await seenIn(fleet.classes, previous, { deleted: true });
    return params;
  },
});

type Saved = ClassImpact & { saved: ControlPlaneClass };

/**
 * Writes as the caller, who must already have been authorized. A new class can turn control planes to Destroy too,
 * if they named it before it was there.
 */
export async function saveClass(
  { caller: { client } }: Context,
  fleet: Fleet,
  object: ControlPlaneClass,
  previous: ControlPlaneClass | undefined,
  { dryRun, confirmDestroy }: { dryRun?: boolean; confirmDestroy?: number },
): Promise<Saved> {
  const impact = classImpact(previous, object, fleet);
  refuseOn(impact.problems);
  const count = impact.turnedToDestroy.length;
  if (!dryRun && count > 0 && confirmDestroy !== count) {
    const subject = count === 1 ? '1 control plane' : `${count} control planes`;
    const message = `This would turn ${subject} to Destroy, so nothing was saved. Confirm it with confirmDestroy: ${count}.`;
    throw new AppError('ConfirmationRequired', message, { field: 'confirmDestroy' });
  }
  const saved = await client[previous ? 'update' : 'create'](CLASSES, object, { dryRun });
  if (!dryRun) await seenIn(fleet.classes, saved);
  return { ...impact, saved };
}

async function read({ runtime }: Context, name: string): Promise<ControlPlaneClass> {
  const found = await runtime.cluster.service.get(CLASSES, { name });
  if (!found) throw new AppError('NotFound', `There is no class named "${name}".`);
  return found;
}

async function written({ caller }: Context, { saved, turnedToDestroy, rehosted }: Saved): Promise<ClassWritten> {
  return {
    name: saved.metadata.name,
    turnsToDestroy: {
      ...usageOf(visibleAmong(turnedToDestroy, await caller.visibility())),
      count: turnedToDestroy.length,
    },
    changesHostnames: rehosted.length,
    manifest: manifestYaml(saved),
  };
}
