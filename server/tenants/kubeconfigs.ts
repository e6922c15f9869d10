import { isVisible } from '@/lib/fleet/query';
import { controlPlanesOf } from '@/lib/fleet/usage';
import type { MemberRemoval } from '@/lib/tenants/api';
import type { Forest } from '@/lib/tenants/forest';
import type { Opened } from '../cluster/cluster';
import { Operator } from '../operator/operator';

/**
 * How long a former member's kubeconfigs go on working. None outlasts the one that the operator has now issued, so
 * that is the bound: the activity record is capped, and could miss a download.
 */
export async function lastingKubeconfigs(
  { actor, fleet, use }: Opened,
  forest: Forest,
  tenant: string,
): Promise<MemberRemoval['kubeconfigs']> {
  const { kubeconfigs } = use(Operator);
  const visibility = await actor.visibility('list', tenant);
  const reach = forest.reachOf(tenant).filter((namespace) => isVisible(visibility, namespace));
  const expiries = controlPlanesOf(fleet, reach).flatMap(({ metadata, status }) => {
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
