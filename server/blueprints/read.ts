import type { BlueprintDetail, BlueprintList } from '@/lib/blueprints/api';
import { kindOfBlueprint, resourceOfBlueprint } from '@/lib/blueprints/kinds';
import { viewOf } from '@/lib/blueprints/views';
import { AppError } from '@/lib/errors';
import { guard } from '@/lib/guards/guard';
import { manifestYaml } from '@/lib/kube/manifest';
import { keyOf, type Ref } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import type { Context } from '../cluster/cluster';
import { blueprintsUnavailable, catalogOf, requireBlueprints } from './access';

export function noSuchBlueprint(ref: Ref): AppError {
  return new AppError('NotFound', `There is no ${kindOfBlueprint(ref)} ${keyOf(ref)} that you can see.`);
}

export async function listBlueprints(context: Context, filter: { namespace?: string }): Promise<BlueprintList> {
  const { fleet, visibility, entries } = await catalogOf(context, filter);
  const unavailable = blueprintsUnavailable(context.cluster);
  const items = entries.map(({ blueprint, readable }) => viewOf(blueprint, fleet, visibility, readable));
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
