import { BLUEPRINT_PARAMS, blueprintCreate, blueprintReplace, type BlueprintView } from '@/lib/blueprints/api';
import { blueprintProblems } from '@/lib/blueprints/check';
import { resourceOfBlueprint } from '@/lib/blueprints/kinds';
import { viewOf } from '@/lib/blueprints/views';
import type { Fleet } from '@/lib/fleet/fleet';
import { guard } from '@/lib/guards/guard';
import { manifestYaml } from '@/lib/kube/manifest';
import type { Ref } from '@/lib/kube/object';
import type { Store } from '@/lib/kube/store';
import { permission } from '@/lib/rbac/permissions';
import type { AnyBlueprint } from '@/lib/schemas/blueprint';
import type { Scope } from '@/lib/schemas/crd';
import { dryRunQuery, namespaceParams } from '@/lib/schemas/fields';
import type { Written } from '@/lib/schemas/replies';
import { seenIn } from '../cluster/seen';
import { operation, type Context, type RouteHandler } from '../http/operation';
import { retryOnConflict } from '../kube/errors';
import { openForWrite, refuseOn, requireVersion } from '../writes';
import { requireBlueprints } from './access';
import { noSuchBlueprint } from './read';

const creating = (scope: Scope): RouteHandler =>
  operation({
    params: scope === 'Namespaced' ? namespaceParams : undefined,
    query: dryRunQuery,
    body: blueprintCreate(scope),
    status: 201,
    async run(context) {
      const { params, query, body } = context;
      const namespace = scope === 'Namespaced' ? params.namespace : undefined;
      const fleet = await open(context, 'create', { namespace });
      const object = { metadata: { name: body.name, namespace }, spec: body.spec };
      return written(context, fleet, await saveBlueprint(context, fleet, object, undefined, query));
    },
  });

const replacing = (scope: Scope): RouteHandler =>
  operation({
    params: BLUEPRINT_PARAMS[scope],
    query: dryRunQuery,
    body: blueprintReplace(scope),
    async run(context) {
      const { params, query, body } = context;
      const fleet = await open(context, 'update', params);
      const saved = await retryOnConflict(async () => {
        const previous = await read(context, params);
        requireVersion(previous, body.resourceVersion);
        return saveBlueprint(context, fleet, { ...previous, spec: body.spec }, previous, query);
      });
      return written(context, fleet, saved);
    },
  });

const deleting = (scope: Scope): RouteHandler =>
  operation({
    params: BLUEPRINT_PARAMS[scope],
    async run(context) {
      const { caller, params } = context;
      const fleet = await open(context, 'delete', params);
      const blueprint = await read(context, params);
      refuseOn(guard({ action: 'changeBlueprint', previous: blueprint }, fleet.claims, fleet));
      await caller.client.delete(resourceOfBlueprint(params), blueprint.metadata);
      await seenIn(storeOf(fleet, params), blueprint, { deleted: true });
      return params;
    },
  });

export const createBlueprint = creating('Namespaced');
export const createClusterBlueprint = creating('Cluster');
export const replaceBlueprint = replacing('Namespaced');
export const replaceClusterBlueprint = replacing('Cluster');
export const deleteBlueprint = deleting('Namespaced');
export const deleteClusterBlueprint = deleting('Cluster');

/** Writes as the caller, who must already have been authorized. A replacement carries `previous`'s resourceVersion. */
export async function saveBlueprint(
  { caller: { client } }: Context,
  fleet: Fleet,
  object: AnyBlueprint,
  previous: AnyBlueprint | undefined,
  { dryRun }: { dryRun?: boolean },
): Promise<AnyBlueprint> {
  refuseOn([
    ...blueprintProblems(object),
    ...guard({ action: 'changeBlueprint', object, previous }, fleet.claims, fleet),
  ]);
  const resource = resourceOfBlueprint(object.metadata);
  const saved = await client[previous ? 'update' : 'create'](resource, object, { dryRun });
  if (!dryRun) await seenIn(storeOf(fleet, saved.metadata), saved);
  return saved;
}

function storeOf(fleet: Fleet, { namespace }: Ref): Store<AnyBlueprint> {
  return (namespace ? fleet.blueprints : fleet.clusterBlueprints) as Store<AnyBlueprint>;
}

async function open(context: Context, verb: string, at: Partial<Ref>): Promise<Fleet> {
  const fleet = await openForWrite(context, permission(verb, resourceOfBlueprint(at), at));
  requireBlueprints(context.runtime);
  return fleet;
}

async function read({ runtime }: Context, ref: Ref): Promise<AnyBlueprint> {
  const found = await runtime.cluster.service.get(resourceOfBlueprint(ref), ref);
  if (!found) throw noSuchBlueprint(ref);
  return found;
}

async function written({ caller }: Context, fleet: Fleet, blueprint: AnyBlueprint): Promise<Written<BlueprintView>> {
  return { ...viewOf(blueprint, fleet, await caller.visibility(), true), manifest: manifestYaml(blueprint) };
}
