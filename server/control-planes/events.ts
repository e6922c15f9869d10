import type { EventView } from '@/lib/kube/api';
import { eventViews } from '@/lib/kube/events';
import type { Ref } from '@/lib/kube/object';
import { EVENTS } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { List } from '@/lib/schemas/replies';
import type { Context } from '../cluster/cluster';
import { findControlPlane } from '../cluster/find';

/** Read as the user when asked for: a cluster's Events are too many to watch for the few that anyone looks at. */
export async function listEvents({ cluster, actor }: Context, ref: Ref): Promise<List<EventView>> {
  // Events about a cluster-scoped object are kept in `default`.
  const { namespace = 'default' } = ref;
  const opened = await cluster.open(actor, permission('get', CONTROL_PLANES, ref));
  const { metadata } = await findControlPlane(opened, ref);
  await actor.require(permission('list', EVENTS, { namespace }));
  const { items } = await actor.client.list(EVENTS, {
    namespace,
    fieldSelector: `involvedObject.uid=${metadata.uid}`,
  });
  return { items: eventViews(items) };
}
