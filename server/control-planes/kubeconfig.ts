import type { z } from 'zod';
import type { Download } from '@/lib/contract/call';
import type { KubeconfigInfo } from '@/lib/control-planes/api';
import { tokenExpiry, writeKubeconfig, type KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import type { kubeconfigQuery } from '@/lib/control-planes/requests';
import type { Trust } from '@/lib/control-planes/trust';
import { keyOf, type Ref } from '@/lib/kube/object';
import { hash8 } from '@/lib/names/parts';
import { kubeconfigFileName, pathOf } from '@/lib/schemas/control-plane';
import type { Context } from '../cluster/cluster';
import { credentialsOf } from '../shared-server/access';

type Choice = z.infer<typeof kubeconfigQuery>;

export async function downloadKubeconfig(context: Context, ref: Ref, { endpoint }: Choice): Promise<Download> {
  const { cluster, user, name } = await kubeconfigOf(context, ref, endpoint);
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
): Promise<Trust & { user: KubeconfigContext['user']; name: string }> {
  const { controlPlane, issued, server } = await credentialsOf(context, ref, endpoint);
  // The hash tells apart control planes of one name in different management clusters.
  const name = `${keyOf(ref)}@${hash8(`${context.cluster.server} ${pathOf(controlPlane)}`)}`;
  return { ...(await server.trust(issued, endpoint)), user: issued[endpoint].user, name };
}
