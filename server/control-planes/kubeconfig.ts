import { controlPlaneParams, kubeconfigQuery } from '@/lib/api/requests';
import type { KubeconfigInfo } from '@/lib/api/responses';
import { isHeldBy } from '@/lib/claims/claim';
import { kubeconfigFileName, pathOf } from '@/lib/control-planes/control-plane';
import { readKubeconfig, tokenExpiry, writeKubeconfig, type Connection } from '@/lib/control-planes/kubeconfig';
import { leadsTo, pathsNamedBy } from '@/lib/endpoints/urls';
import { AppError } from '@/lib/errors';
import { KUBECONFIG_KEYS } from '@/lib/kplane';
import { keyOf, type Ref } from '@/lib/kube/object';
import { SECRETS } from '@/lib/kube/resources';
import { hash8 } from '@/lib/names/parts';
import { kubeconfigPermission } from '@/lib/rbac/permissions';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { liveClaims } from '../claims/live';
import { operation, type Context } from '../http/operation';
import { readControlPlane } from './find';

const input = { params: controlPlaneParams, query: kubeconfigQuery };

export const downloadKubeconfig = operation({
  ...input,
  async run(context) {
    const { connection, contextName } = await release(context, context.params, context.query.endpoint);
    const file = kubeconfigFileName(context.params);
    return new Response(writeKubeconfig(connection, contextName, `admin@${contextName}`), {
      headers: { 'Content-Type': 'application/yaml', 'Content-Disposition': `attachment; filename="${file}"` },
    });
  },
});

export const describeKubeconfig = operation({
  ...input,
  async run(context): Promise<KubeconfigInfo> {
    const { connection, contextName } = await release(context, context.params, context.query.endpoint);
    const expiry = tokenExpiry(connection.user.token);
    return {
      context: contextName,
      server: connection.cluster.server,
      expiresAt: expiry ? new Date(expiry).toISOString() : null,
    };
  },
});

const unavailable = (message: string): AppError => new AppError('KubeconfigUnavailable', message);

/** A control plane's credentials, if they are the caller's to have. Nothing here comes from the cache. */
export async function release(
  { runtime, caller }: Context,
  ref: Ref,
  endpoint: keyof typeof KUBECONFIG_KEYS,
  { exemptAdmins = true } = {},
): Promise<{ controlPlane: ControlPlane; internal: Connection; connection: Connection; contextName: string }> {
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

  const { namespace = ref.namespace, name } = controlPlane.status?.kubeconfigSecretRef ?? {};
  const secret = namespace && name ? await service.get(SECRETS, { namespace, name }) : undefined;
  const read = (key: string): Connection | undefined =>
    readKubeconfig(Buffer.from(secret?.data?.[key] ?? '', 'base64').toString());
  const internal = read(KUBECONFIG_KEYS.internal);
  if (!internal)
    throw unavailable('The operator has not issued a kubeconfig yet. It will once the control plane is Ready.');
  const connection = read(KUBECONFIG_KEYS[endpoint]) ?? internal;

  // Two control planes can share a Secret, or an Endpoint can name another's path. The URL shows whose token this is.
  const isOwn =
    leadsTo(internal.cluster.server, path) && pathsNamedBy(connection.cluster.server).every((named) => named === path);
  if (!isOwn && !exempt) {
    throw unavailable(
      `The operator's kubeconfig does not lead to this control plane's path, "${path}", so it is withheld.`,
    );
  }
  // The hash tells apart control planes of one name in different management clusters.
  return {
    controlPlane,
    internal,
    connection,
    contextName: `${keyOf(ref)}@${hash8(`${runtime.cluster.server} ${path}`)}`,
  };
}
