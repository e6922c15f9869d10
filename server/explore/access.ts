import { pathOf } from '@/lib/control-planes/control-plane';
import { addressesOf } from '@/lib/explore/address';
import type { Ref } from '@/lib/kube/object';
import { release } from '../control-planes/kubeconfig';
import type { Context } from '../http/operation';
import { checkableOrigins } from '../routing/check';
import type { Access, Inside } from './explorer';

/** For a caller with the kubeconfig right. Admins are held to the claim too, or they would be shown another's data. */
export async function accessTo(context: Context, ref: Ref): Promise<Access> {
  const { controlPlane, internal, connection } = await release(context, ref, 'external', { exemptAdmins: false });
  const clusters = [internal.cluster, connection.cluster];
  const servers = clusters.map(({ server }) => server);
  return {
    uid: controlPlane.metadata.uid ?? '',
    addresses: addressesOf(servers, pathOf(controlPlane), checkableOrigins(context.runtime.config)),
    user: internal.user,
    authorities: clusters.map((cluster) => cluster['certificate-authority-data']),
  };
}

export async function lookInside<T>(context: Context, ref: Ref, work: (inside: Inside) => Promise<T>): Promise<T> {
  return context.runtime.explorer.visit(await accessTo(context, ref), work);
}
