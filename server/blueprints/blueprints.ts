import { writeEvents } from '@/lib/activity/changes';
import type { BlueprintDetail, BlueprintList, BlueprintView } from '@/lib/blueprints/api';
import { blueprintProblems } from '@/lib/blueprints/check';
import { kindOfBlueprint, resourceOfBlueprint } from '@/lib/blueprints/kinds';
import { viewOf } from '@/lib/blueprints/views';
import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { guard } from '@/lib/guards/guard';
import { prunedField } from '@/lib/import/judge';
import { manifestYaml } from '@/lib/kube/manifest';
import { keyOf, type Ref } from '@/lib/kube/object';
import type { ReadonlyStore } from '@/lib/kube/store';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { permission } from '@/lib/rbac/permissions';
import type { AnyBlueprint, BlueprintSpec } from '@/lib/schemas/blueprint';
import type { Written } from '@/lib/schemas/replies';
import type { Context, WriteContext } from '../cluster/cluster';
import { enforce, refuseOn, requireVersion } from '../cluster/guarded';
import { seenIn } from '../cluster/seen';
import type { DryRun } from '../kube/client';
import { retryOnConflict } from '../kube/errors';
import { blueprintsUnavailable, catalogOf, requireBlueprints } from './access';
import { effectsOfBlueprint } from './effects';

function noSuchBlueprint(ref: Ref): AppError {
  return new AppError('NotFound', `There is no ${kindOfBlueprint(ref)} ${keyOf(ref)} that you can see.`);
}

export async function listBlueprints(context: Context, filter: { namespace?: string }): Promise<BlueprintList> {
  const { fleet, visibility, entries, tenant } = await catalogOf(context, filter);
  const unavailable = blueprintsUnavailable(context.cluster);
  const items = entries.map(({ blueprint, readable }) => viewOf(blueprint, fleet, visibility, readable, tenant));
  return { items: unavailable ? [] : items, unavailable };
}

export async function getBlueprint(context: Context, ref: Ref): Promise<BlueprintDetail> {
  const { cluster, actor } = context;
  const { fleet, visibility, entries } = await catalogOf(context, { only: ref });
  requireBlueprints(cluster);
  if (!entries[0]) throw noSuchBlueprint(ref);
  const { blueprint, readable } = entries[0];
  const view = viewOf(blueprint, fleet, visibility, readable);
  // Its metadata is not part of the offer.
  const shown = readable ? blueprint : { ...blueprint, metadata: ref, spec: view.spec };
  const denial = (verb: string): Promise<string | null> =>
    cluster.writeDenial(actor, permission(verb, resourceOfBlueprint(ref), ref));
  const [edit, remove] = await Promise.all([denial('update'), denial('delete')]);
  return {
    ...view,
    readable,
    manifest: manifestYaml(shown),
    deleteProblems: remove ? [] : guard({ action: 'changeBlueprint', previous: blueprint }, fleet),
    denied: { edit, delete: remove },
  };
}

export const getClusterBlueprint = getBlueprint;

type Reply = Promise<Planned<Written<BlueprintView>>>;
type New = { name: string; spec: BlueprintSpec };

export async function createBlueprint(
  context: Context,
  { namespace }: Partial<Ref>,
  { name, spec }: New,
  options: PlanQuery,
): Reply {
  const opened = await open(context, 'create', { namespace });
  return save(opened, { metadata: { name, namespace }, spec }, undefined, options);
}

export async function replaceBlueprint(
  context: Context,
  ref: Ref,
  { resourceVersion, spec }: { resourceVersion?: string; spec: BlueprintSpec },
  options: PlanQuery,
): Reply {
  const opened = await open(context, 'update', ref);
  return retryOnConflict(async () => {
    const previous = await read(opened, ref);
    requireVersion(previous, resourceVersion);
    return save(opened, { ...previous, spec }, previous, options);
  });
}

export async function deleteBlueprint(context: Context, ref: Ref): Promise<Ref> {
  const opened = await open(context, 'delete', ref);
  const { actor, fleet } = opened;
  const blueprint = await read(opened, ref);
  enforce({ action: 'changeBlueprint', previous: blueprint }, fleet);
  await actor.client.delete(resourceOfBlueprint(ref), blueprint.metadata);
  actor.record(...writeEvents(resourceOfBlueprint(ref), blueprint, undefined));
  await seenIn(storeOf(fleet, ref), blueprint, { deleted: true });
  return ref;
}

export const createClusterBlueprint = (context: Context, blueprint: New, options: PlanQuery): Reply =>
  createBlueprint(context, {}, blueprint, options);
export const replaceClusterBlueprint = replaceBlueprint;
export const deleteClusterBlueprint = deleteBlueprint;

/** Writes as the actor, and records that. A replacement carries `previous`'s resourceVersion. */
export async function saveBlueprint(
  { actor, fleet }: WriteContext,
  object: AnyBlueprint,
  previous: AnyBlueprint | undefined,
  { dryRun }: DryRun,
): Promise<AnyBlueprint> {
  refuseOn([...blueprintProblems(object), ...guard({ action: 'changeBlueprint', object, previous }, fleet)]);
  const resource = resourceOfBlueprint(object.metadata);
  const write = (options: DryRun): Promise<AnyBlueprint> =>
    actor.client[previous ? 'update' : 'create'](resource, object, options);
  const tried = await write({ dryRun: true });
  const pruned = prunedField(object.spec, tried.spec, 'spec');
  if (pruned)
    throw new AppError(
      'Invalid',
      `The cluster's CRD for blueprints is too old to hold ${pruned}. A platform admin can run "planedeck install".`,
    );
  if (dryRun) return tried;
  const saved = await write({});
  actor.record(...writeEvents(resource, previous, saved));
  await seenIn(storeOf(fleet, saved.metadata), saved);
  return saved;
}

function storeOf(fleet: Fleet, { namespace }: Ref): ReadonlyStore<AnyBlueprint> {
  return (namespace ? fleet.blueprints : fleet.clusterBlueprints) as ReadonlyStore<AnyBlueprint>;
}

async function open({ cluster, actor }: Context, verb: string, at: Partial<Ref>): Promise<WriteContext> {
  const opened = await cluster.open(actor, permission(verb, resourceOfBlueprint(at), at), { write: true });
  requireBlueprints(cluster);
  return opened;
}

async function read(opened: WriteContext, ref: Ref): Promise<AnyBlueprint> {
  const found = await opened.read(resourceOfBlueprint(ref), ref);
  if (!found) throw noSuchBlueprint(ref);
  return found;
}

async function save(
  opened: WriteContext,
  object: AnyBlueprint,
  previous: AnyBlueprint | undefined,
  query: PlanQuery,
): Reply {
  const { actor, fleet } = opened;
  const visibility = await actor.visibility();
  const plan = confirmPlan(effectsOfBlueprint(opened, previous, object, visibility), query, object.metadata.name);
  const saved = await saveBlueprint(opened, object, previous, query);
  return { ...viewOf(saved, fleet, visibility, true), manifest: manifestYaml(saved), plan };
}
