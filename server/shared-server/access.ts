import type { Ref } from '@/lib/kube/object';
import { release } from '../control-planes/kubeconfig';
import type { Context } from '../http/operation';
import type { Access, Inside } from './explorer';

/** For a caller with the kubeconfig right. Admins are held to the claim too, or they would be shown another's data. */
export async function accessTo(context: Context, ref: Ref): Promise<Access> {
  const { controlPlane, issued } = await release(context, ref, 'external', { exemptAdmins: false });
  return context.runtime.sharedServer.access(controlPlane, issued);
}

export async function lookInside<T>(context: Context, ref: Ref, work: (inside: Inside) => Promise<T>): Promise<T> {
  return context.runtime.explorer.visit(await accessTo(context, ref), work);
}
