import type { z } from 'zod';
import { LIFETIMES } from '@/lib/access/levels';
import { proxyPath } from '@/lib/access/request';
import type { Download } from '@/lib/contract/call';
import type { KubeconfigInfo } from '@/lib/control-planes/api';
import { tokenExpiry, type KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import type { kubeconfigQuery } from '@/lib/control-planes/requests';
import type { Trust } from '@/lib/control-planes/trust';
import { keyOf, type Ref } from '@/lib/kube/object';
import { hash8 } from '@/lib/names/parts';
import { kubeconfigFileName, pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { ProxyAddress } from '../access/certificate';
import { issueAccess, openForAccess } from '../access/commands';
import type { Context, ReadContext } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { writeKubeconfig } from '../kube/kubeconfig-file';
import { checkedCredentials, openInside } from '../shared-server/access';

/*
 * One download gives two kinds of file. The shared kubeconfig holds the operator's token, whose use is not logged and
 * which outlives its holder's membership. Whoever may not have that gets a personal one, which goes through the proxy.
 */

type Choice = z.infer<typeof kubeconfigQuery>;

/** As long as the operator's token lasts, so that a script which downloads the file once a day goes on working. */
const PERSONAL_SECONDS = LIFETIMES.personal.most;

export async function kubeconfigFile(
  context: Context,
  address: ProxyAddress,
  ref: Ref,
  { endpoint }: Choice,
): Promise<Download> {
  const { controlPlane, ...connection } = (await sharedKubeconfigDenial(await openInside(context, 'admin', ref), ref))
    ? await personalKubeconfig(context, address, ref)
    : await takeSharedKubeconfig(context, ref, endpoint);
  const name = contextName(context, controlPlane);
  return { fileName: kubeconfigFileName(ref), text: writeKubeconfig(connection, name, `admin@${name}`) };
}

/** What the download would give now. It makes no token. */
export async function kubeconfigInfo(
  context: Context,
  address: ProxyAddress,
  ref: Ref,
  { endpoint }: Choice,
): Promise<KubeconfigInfo> {
  if (await sharedKubeconfigDenial(await openInside(context, 'admin', ref), ref)) {
    const { controlPlane } = await openForAccess(context, 'admin', ref);
    return {
      kind: 'personal',
      context: contextName(context, controlPlane),
      server: address.origin + proxyPath(ref),
      expiresAt: new Date(context.actor.run?.expiresAt ?? Date.now() + PERSONAL_SECONDS * 1000).toISOString(),
      verification: address.isOwnTls ? 'verified' : 'untried',
    };
  }
  const { cluster, user, controlPlane, verification } = await sharedKubeconfig(context, ref, endpoint);
  const expiry = tokenExpiry(user.token);
  return {
    kind: 'shared',
    context: contextName(context, controlPlane),
    server: cluster.server,
    expiresAt: expiry ? new Date(expiry).toISOString() : null,
    verification,
  };
}

/**
 * The hash tells apart control planes of one name in different management clusters, but only by the API server's
 * address, which is the same inside most clusters. So the name of the cluster follows, if it has one.
 */
function contextName({ cluster }: Context, controlPlane: ControlPlane): string {
  const { name } = cluster.config;
  return `${keyOf(controlPlane.metadata)}@${hash8(`${cluster.server} ${pathOf(controlPlane)}`)}${name ? `/${name}` : ''}`;
}

type Kubeconfig = KubeconfigContext & { controlPlane: ControlPlane };

async function personalKubeconfig(context: Context, address: ProxyAddress, ref: Ref): Promise<Kubeconfig> {
  const opened = await openForAccess(context, 'admin', ref);
  const { cluster, token } = await issueAccess(opened, address, { level: 'admin', expiresIn: PERSONAL_SECONDS });
  return { cluster, user: { token }, controlPlane: opened.controlPlane };
}

async function takeSharedKubeconfig(context: Context, ref: Ref, endpoint: Choice['endpoint']): Promise<Kubeconfig> {
  const { actor } = context;
  const { cluster, user, controlPlane, services } = await sharedKubeconfig(context, ref, endpoint);
  const holder = { user: actor.identity.username, platformAdmin: await actor.isPlatformAdmin() };
  await services.usage.noteDownload(controlPlane, holder, tokenExpiry(user.token));
  services.controllers.touch(controlPlane);
  actor.record({ namespace: ref.namespace, controlPlane: ref.name, action: 'downloaded the kubeconfig' });
  return { cluster, user, controlPlane };
}

async function sharedKubeconfig(
  context: Context,
  ref: Ref,
  endpoint: Choice['endpoint'],
): Promise<Kubeconfig & Trust & Pick<ReadContext, 'services'>> {
  const opened = await openInside(context, 'admin', ref);
  const [controlPlane, exempt] = await Promise.all([readControlPlane(opened, ref), context.actor.isPlatformAdmin()]);
  const issued = await checkedCredentials(opened.services, controlPlane, { endpoint, exempt });
  const trust = await opened.services.sharedServer.trust(issued, endpoint);
  return { ...trust, user: issued[endpoint].user, controlPlane, services: opened.services };
}

export async function sharedKubeconfigDenial({ cluster, actor, fleet }: ReadContext, ref: Ref): Promise<string | null> {
  const controlPlane = fleet.controlPlanes.get(ref);
  const isFrozen = controlPlane && fleet.freezeOf(controlPlane);
  if (actor.run) return 'A pipeline never gets the shared kubeconfig, which would outlast its run.';
  const isForMembers = cluster.config.sharedKubeconfig === 'on';
  if ((isForMembers && !isFrozen) || (await actor.isPlatformAdmin())) return null;
  if (isForMembers)
    return 'While this control plane is frozen, only platform admins get its shared kubeconfig. Every other download is personal.';
  return 'Only platform admins get the shared kubeconfig here. Every other download is personal: it is logged, and ends with your role.';
}
