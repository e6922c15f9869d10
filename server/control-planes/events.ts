import { controlPlaneParams } from '@/lib/control-planes/requests';
import { eventViews, type EventView } from '@/lib/kube/events';
import { EVENTS } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { List } from '@/lib/schemas/replies';
import { findControlPlane } from '../cluster/find';
import { operation } from '../http/operation';

/** Read as the user when asked for: a cluster's Events are too many to watch for the few that anyone looks at. */
export const listEvents = operation({
  params: controlPlaneParams,
  async run({ runtime, caller, params }): Promise<List<EventView>> {
    // Events about a cluster-scoped object are kept in `default`.
    const { namespace = 'default' } = params;
    const fleet = await runtime.cache.open(caller, permission('get', CONTROL_PLANES, params));
    const { metadata } = await findControlPlane(runtime, fleet, params);
    await caller.require(permission('list', EVENTS, { namespace }));
    const { items } = await caller.client.list(EVENTS, {
      namespace,
      fieldSelector: `involvedObject.uid=${metadata.uid}`,
    });
    return { items: eventViews(items) };
  },
});
