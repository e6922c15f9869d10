import { heldByMembers } from '@/lib/access/usage';
import { isVisible } from '@/lib/fleet/query';
import { controlPlanesOf } from '@/lib/fleet/usage';
import { pathOf } from '@/lib/schemas/control-plane';
import type { MemberRemoval } from '@/lib/tenants/api';

/**
 * How long a former member's shared kubeconfigs go on working. None outlasts the one that the operator has now issued,
 * so that is the bound: the record of downloads is capped, and could miss theirs. Where members are not given that
 * file, only the control planes count of which some member still holds an earlier copy.
 */
async function lastingKubeconfigs(
  { cluster, actor, fleet, services, forest }: MembersContext,
  tenant: string,
): Promise<MemberRemoval['kubeconfigs']> {
  const { kubeconfigs } = services.operator;
  const visibility = await actor.visibility('list', tenant);
  const reach = forest.reachOf(tenant).filter((namespace) => isVisible(visibility, namespace));
  const isShared = cluster.config.sharedKubeconfig === 'on';
  const exposed = controlPlanesOf(fleet, reach).filter(
    (each) => isShared || heldByMembers(services.usage.of(each.metadata, pathOf(each)), Date.now()).length > 0,
  );
  if (!isShared && exposed.length === 0)
    return { until: null, notice: 'The kubeconfigs that members download here are personal, and end with the role.' };

  const expiries = exposed.flatMap(({ metadata, status }) => {
    const { namespace = metadata.namespace, name } = status?.kubeconfigSecretRef ?? {};
    return name ? (kubeconfigs.get({ namespace, name })?.expiresAt ?? Infinity) : [];
  });
  if (expiries.length === 0)
    return {
      until: null,
      notice: 'A kubeconfig that they downloaded works until it expires. No control plane here has one now.',
    };

  const last = expiries.reduce((a, b) => Math.max(a, b));
  const until = Number.isFinite(last) ? new Date(last).toISOString() : null;
  const end = until ? `until ${until.slice(0, 16).replace('T', ' ')} UTC at the latest` : 'and not all state an expiry';
  return {
    until,
    notice: `Any shared kubeconfigs that they downloaded still work, ${end}. To end that sooner, rotate the credentials.`,
  };
}
