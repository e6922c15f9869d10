import { BLUEPRINT_PARAMS, blueprintQuery, type BlueprintDetail, type BlueprintList } from '@/lib/blueprints/api';
import { kindOfBlueprint, resourceOfBlueprint } from '@/lib/blueprints/kinds';
import { viewOf } from '@/lib/blueprints/views';
import { AppError } from '@/lib/errors';
import { guard } from '@/lib/guards/guard';
import { manifestYaml } from '@/lib/kube/manifest';
import { keyOf, type Ref } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import type { Scope } from '@/lib/schemas/crd';
import { operation, type RouteHandler } from '../http/operation';
import { writeDenial } from '../writes';
import { blueprintsUnavailable, catalogOf, requireBlueprints } from './access';

export function noSuchBlueprint(ref: Ref): AppError {
  return new AppError('NotFound', `There is no ${kindOfBlueprint(ref)} ${keyOf(ref)} that you can see.`);
}

export const listBlueprints = operation({
  query: blueprintQuery,
  async run(context): Promise<BlueprintList> {
    const { fleet, visibility, entries } = await catalogOf(context, context.query);
    const unavailable = blueprintsUnavailable(context.runtime);
    const items = entries.map(({ blueprint, readable }) => viewOf(blueprint, fleet, visibility, readable));
    return { items: unavailable ? [] : items, unavailable };
  },
});

const getting = (scope: Scope): RouteHandler =>
  operation({
    params: BLUEPRINT_PARAMS[scope],
    async run(context): Promise<BlueprintDetail> {
      const { runtime, params } = context;
      const { fleet, visibility, entries } = await catalogOf(context, { only: params });
      requireBlueprints(runtime);
      if (!entries[0]) throw noSuchBlueprint(params);
      const { blueprint, readable } = entries[0];
      const view = viewOf(blueprint, fleet, visibility, readable);
      // Its metadata is not part of the offer.
      const shown = readable ? blueprint : { ...blueprint, metadata: params, spec: view.spec };
      const denial = (verb: string): Promise<string | null> =>
        writeDenial(context, permission(verb, resourceOfBlueprint(params), params));
      const [edit, remove] = await Promise.all([denial('update'), denial('delete')]);
      return {
        ...view,
        readable,
        manifest: manifestYaml(shown),
        deleteProblems: remove ? [] : guard({ action: 'changeBlueprint', previous: blueprint }, fleet.claims, fleet),
        denied: { edit, delete: remove },
      };
    },
  });

export const getBlueprint = getting('Namespaced');
export const getClusterBlueprint = getting('Cluster');
