import { controlPlaneParams, kubeconfigQuery } from '@/lib/control-planes/requests';
import type { KubeconfigInfo } from '@/lib/api/responses';
import { isHeldBy } from '@/lib/claims/claim';
import { kubeconfigFileName, pathOf } from '@/lib/schemas/control-plane';
import { tokenExpiry, writeKubeconfig, type KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import type { Trust } from '@/lib/control-planes/trust';
import { AppError } from '@/lib/errors';
import { keyOf, type Ref } from '@/lib/kube/object';
import { hash8 } from '@/lib/names/parts';
import { kubeconfigPermission } from '@/lib/rbac/permissions';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { liveClaims } from '../claims/live';
import { readControlPlane } from '../cluster/find';
import { operation, type Context } from '../http/operation';
import { isIssuedFor, readIssued, type OperatorKubeconfigs } from '../shared-server/issued';

const input = { params: controlPlaneParams, query: kubeconfigQuery };

export const downloadKubeconfig = operation({
  ...input,
  async run(context) {
    const { cluster, user, name } = await kubeconfigOf(context, context.params, context.query.endpoint);
    const file = kubeconfigFileName(context.params);
    return new Response(writeKubeconfig({ cluster, user }, name, `admin@${name}`), {
      headers: { 'Content-Type': 'application/yaml', 'Content-Disposition': `attachment; filename="${file}"` },
    });
  },
});

export const describeKubeconfig = operation({
  ...input,
  async run(context): Promise<KubeconfigInfo> {
    const { cluster, user, name, verification } = await kubeconfigOf(context, context.params, context.query.endpoint);
    const expiry = tokenExpiry(user.token);
    return {
      context: name,
      server: cluster.server,
      expiresAt: expiry ? new Date(expiry).toISOString() : null,
      verification,
    };
  },
});

async function kubeconfigOf(
  context: Context,
  ref: Ref,
  endpoint: keyof OperatorKubeconfigs,
): Promise<Trust & { user: KubeconfigContext['user']; name: string }> {
  const { cluster, sharedServer } = context.runtime;
  const { controlPlane, issued } = await release(context, ref, endpoint);
  // The hash tells apart control planes of one name in different management clusters.
  const name = `${keyOf(ref)}@${hash8(`${cluster.server} ${pathOf(controlPlane)}`)}`;
  return { ...(await sharedServer.trust(issued, endpoint)), user: issued[endpoint].user, name };
}

const unavailable = (message: string): AppError => new AppError('KubeconfigUnavailable', message);

/** A control plane's credentials, if they are the caller's to have. Nothing here comes from the cache. */
export async function release(
  { runtime, caller }: Context,
  ref: Ref,
  endpoint: keyof OperatorKubeconfigs,
  { exemptAdmins = true } = {},
): Promise<{ controlPlane: ControlPlane; issued: OperatorKubeconfigs }> {
  const { service } = runtime.cluster;
  const fleet = await runtime.cache.open(caller, kubeconfigPermission(ref), { now: true });
  const [controlPlane, exempt] = await Promise.all([
    readControlPlane(runtime, ref),
    exemptAdmins && caller.isPlatformAdmin(),
  ]);
  const path = pathOf(controlPlane);

  if (!exempt) {
    const claims = await liveClaims(service, fleet.claims, ref, path);
    if (!isHeldBy(claims.of(path), claims.holderFor(ref))) {
      throw unavailable(
        `This control plane does not hold the claim on the cluster path "${path}", so its kubeconfig is withheld.`,
      );
    }
  }

  const issued = await readIssued(service, controlPlane);
  if (!issued)
    throw unavailable('The operator has not issued a kubeconfig yet. It will once the control plane is Ready.');
  if (!isIssuedFor(path, issued, endpoint) && !exempt) {
    throw unavailable(
      `The operator's kubeconfig does not lead to this control plane's path, "${path}", so it is withheld.`,
    );
  }
  return { controlPlane, issued };
}
