import { AppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import { kubeconfigPermission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { ClaimKeeper } from '../claims/keeper';
import type { Context } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import type { Access, Explorer, Inside } from './explorer';
import { isIssuedFor, SharedServer, type OperatorKubeconfigs } from './shared-server';

const unavailable = (message: string): AppError => new AppError('KubeconfigUnavailable', message);

/** A control plane's credentials, if they are the actor's to have. Nothing here comes from the cache. */
export async function credentialsOf(
  { cluster, actor }: Context,
  ref: Ref,
  endpoint: keyof OperatorKubeconfigs,
  { exemptAdmins = true } = {},
): Promise<{ controlPlane: ControlPlane; issued: OperatorKubeconfigs; server: SharedServer }> {
  const opened = await cluster.open(actor, kubeconfigPermission(ref), { now: true });
  const [controlPlane, exempt] = await Promise.all([
    readControlPlane(opened, ref),
    exemptAdmins && actor.isPlatformAdmin(),
  ]);
  const path = pathOf(controlPlane);
  if (!exempt && !(await opened.use(ClaimKeeper).holdsClaim(controlPlane)))
    throw unavailable(
      `This control plane does not hold the claim on the cluster path "${path}", so its kubeconfig is withheld.`,
    );

  const server = opened.use(SharedServer);
  const issued = await server.readIssued(controlPlane);
  if (!issued)
    throw unavailable('The operator has not issued a kubeconfig yet. It will once the control plane is Ready.');
  if (!isIssuedFor(path, issued, endpoint) && !exempt)
    throw unavailable(
      `The operator's kubeconfig does not lead to this control plane's path, "${path}", so it is withheld.`,
    );
  return { controlPlane, issued, server };
}

/** For an actor with the kubeconfig right. Admins are held to the claim too, or they would be shown another's data. */
export async function accessTo(context: Context, ref: Ref): Promise<Access & { explorer: Explorer }> {
  const { controlPlane, issued, server } = await credentialsOf(context, ref, 'external', { exemptAdmins: false });
  return { ...(await server.access(controlPlane, issued)), explorer: server.explorer };
}

export async function lookInside<T>(context: Context, ref: Ref, work: (inside: Inside) => Promise<T>): Promise<T> {
  const access = await accessTo(context, ref);
  return access.explorer.visit(access, work);
}
