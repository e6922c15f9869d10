import type { ActivityEntry } from '@/lib/activity/record';
import type { ActivityQuery } from '@/lib/activity/requests';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { List } from '@/lib/schemas/replies';
import type { Context } from '../cluster/cluster';
import { RecentActivity } from './recent';

const DEFAULT_LIMIT = 50;

/** Newest first: one namespace's whole record, or without a namespace the latest of all that the actor may see. */
export async function listActivity(context: Context, query: ActivityQuery): Promise<List<ActivityEntry>> {
  const { namespace, controlPlane, limit = DEFAULT_LIMIT } = query;
  const items: ActivityEntry[] = [];
  for (const entry of await candidates(context, namespace)) {
    if (items.length === limit) break;
    if (controlPlane && entry.controlPlane !== controlPlane) continue;
    const seesMembers = permission('list', ROLE_BINDINGS, { namespace: entry.namespace });
    if (!entry.restricted || (await context.actor.can(seesMembers))) items.push(entry);
  }
  return { items };
}

async function candidates({ cluster, actor }: Context, namespace?: string): Promise<Iterable<ActivityEntry>> {
  if (namespace) {
    const { use } = await cluster.open(actor, permission('list', CONTROL_PLANES, { namespace }));
    return use(RecentActivity).of(namespace);
  }
  const {
    use,
    fleet: { namespaces },
    visibility,
  } = await cluster.openList(actor);
  if (await actor.isPlatformAdmin()) return use(RecentActivity).latest();
  return use(RecentActivity).latest(
    visibility === 'all' ? [...namespaces.values()] : [...visibility].flatMap((name) => namespaces.get({ name }) ?? []),
  );
}
