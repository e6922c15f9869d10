import type { z } from 'zod';
import type { Download } from '@/lib/contract/call';
import type { KubeconfigInfo } from '@/lib/control-planes/api';
import { tokenExpiry, writeKubeconfig, type KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import type { kubeconfigQuery } from '@/lib/control-planes/requests';
import type { Trust } from '@/lib/control-planes/trust';
import { AppError } from '@/lib/errors';
import { keyOf, type Ref } from '@/lib/kube/object';
import { hash8 } from '@/lib/names/parts';
import { kubeconfigFileName, pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { UsageLog } from '../access/usage-log';
import type { Context } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { checkedCredentials, openInside } from '../shared-server/access';

type Choice = z.infer<typeof kubeconfigQuery>;

export async function downloadKubeconfig(context: Context, ref: Ref, { endpoint }: Choice): Promise<Download> {
  const { cluster, user, name, controlPlane, usage } = await kubeconfigOf(context, ref, endpoint);
  await usage.noteDownload(controlPlane, context.actor.identity.username, tokenExpiry(user.token));
  context.actor.record({ namespace: ref.namespace, controlPlane: ref.name, action: 'downloaded the kubeconfig' });
  return { fileName: kubeconfigFileName(ref), text: writeKubeconfig({ cluster, user }, name, `admin@${name}`) };
}

export async function describeKubeconfig(context: Context, ref: Ref, { endpoint }: Choice): Promise<KubeconfigInfo> {
  const { cluster, user, name, verification } = await kubeconfigOf(context, ref, endpoint);
  const expiry = tokenExpiry(user.token);
  return {
    context: name,
    server: cluster.server,
    expiresAt: expiry ? new Date(expiry).toISOString() : null,
    verification,
  };
}

async function kubeconfigOf(
  context: Context,
  ref: Ref,
  endpoint: Choice['endpoint'],
): Promise<Trust & { user: KubeconfigContext['user']; name: string; controlPlane: ControlPlane; usage: UsageLog }> {
  const opened = await openInside(context, 'admin', ref);
  const [controlPlane, exempt, withheld] = await Promise.all([
    readControlPlane(opened, ref),
    context.actor.isPlatformAdmin(),
    sharedKubeconfigDenial(context),
  ]);
  if (withheld) throw new AppError('Forbidden', withheld);
  const { issued, server } = await checkedCredentials(opened, controlPlane, { endpoint, exempt });
  // The hash tells apart control planes of one name in different management clusters.
  const name = `${keyOf(ref)}@${hash8(`${context.cluster.server} ${pathOf(controlPlane)}`)}`;
  return {
    ...(await server.trust(issued, endpoint)),
    user: issued[endpoint].user,
    name,
    controlPlane,
    usage: opened.use(UsageLog),
  };
}

export async function sharedKubeconfigDenial({ cluster, actor }: Context): Promise<string | null> {
  if (cluster.config.sharedKubeconfig !== 'off' || (await actor.isPlatformAdmin())) return null;
  return 'Here the shared kubeconfig is only for platform admins. Get personal access from the Access tab, or with "planedeck kubeconfig".';
}
