import { permissionsFor } from '@/lib/access/levels';
import { mergeSources, withoutOtherTenants, type ActivityEntry, type ActivitySource } from '@/lib/activity/record';
import type { ActivityQuery } from '@/lib/activity/requests';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { List } from '@/lib/schemas/replies';
import type { Context } from '../cluster/cluster';

const DEFAULT_LIMIT = 50;

/** Newest first: one namespace's whole record, or without a namespace the latest of all that the actor may see. */
export async function listActivity(context: Context, query: ActivityQuery): Promise<List<ActivityEntry>> {
  const { namespace, controlPlane, user, limit = DEFAULT_LIMIT } = query;
  async function from(source: ActivitySource): Promise<ActivityEntry[]> {
    const items: ActivityEntry[] = [];
    if (query.source && query.source !== source) return items;
    for (const entry of await candidates(context, source, namespace)) {
      if (items.length === limit) break;
      if ((controlPlane && entry.controlPlane !== controlPlane) || (user && entry.user !== user)) continue;
      if (await maySee(context, entry)) items.push(entry);
    }
    return items;
  }
  const [own, kubectl, visibility] = await Promise.all([
    from('planedeck'),
    from('kubectl'),
    context.actor.visibility(),
  ]);
  return { items: mergeSources(own, kubectl, limit).map((entry) => withoutOtherTenants(entry, visibility)) };
}

async function maySee(
  { actor }: Context,
  { namespace, controlPlane, restricted, level }: ActivityEntry,
): Promise<boolean> {
  if (level) return actor.canAny(permissionsFor(level, { namespace, name: controlPlane }));
  return !restricted || actor.can(permission('list', ROLE_BINDINGS, { namespace }));
}

async function candidates(
  { cluster, actor }: Context,
  source: ActivitySource,
  namespace?: string,
): Promise<Iterable<ActivityEntry>> {
  if (namespace) {
    const { services } = await cluster.open(actor, permission('list', CONTROL_PLANES, { namespace }));
    return services.activity.of(source, namespace);
  }
  const { services, fleet, visibility } = await cluster.openList(actor);
  const { namespaces } = fleet;
  if (await actor.isPlatformAdmin()) return services.activity.latest(source);
  return services.activity.latest(
    source,
    visibility === 'all' ? [...namespaces.values()] : [...visibility].flatMap((name) => namespaces.get({ name }) ?? []),
  );
}
