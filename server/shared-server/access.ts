import { permissionsFor, type Level } from '@/lib/access/levels';
import { AppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { ClaimKeeper } from '../claims/keeper';
import type { Context, ReadContext } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { type Visit, type Visitable } from './explorer';
import { isIssuedFor, SharedServer, type OperatorKubeconfigs } from './shared-server';

const unavailable = (message: string): AppError => new AppError('KubeconfigUnavailable', message);

/** What it takes to check who may be let into a control plane. */
export interface EntryServices {
  claims: ClaimKeeper;
  sharedServer: SharedServer;
}

/** Reviews the actor afresh for a level inside one control plane. */
export async function openInside({ cluster, actor }: Context, level: Level, ref: Ref): Promise<ReadContext> {
  const [least, other] = permissionsFor(level, ref);
  return cluster.open(actor, other && (await actor.can(other)) ? other : least, { now: true });
}

/**
 * The one check before anybody is let in: the control plane holds its path's claim, and the operator's kubeconfig leads
 * there. Nothing here comes from the cache. `exempt` is for a platform admin who downloads the file.
 */
export async function checkedCredentials(
  services: EntryServices,
  controlPlane: ControlPlane,
  { endpoint = 'external', exempt = false }: { endpoint?: keyof OperatorKubeconfigs; exempt?: boolean } = {},
): Promise<OperatorKubeconfigs> {
  const path = pathOf(controlPlane);
  if (!exempt && !(await services.claims.holdsClaim(controlPlane))) throw notHolder(path);

  const issued = await services.sharedServer.readIssued(controlPlane);
  if (!issued)
    throw unavailable('The operator has not issued a kubeconfig yet. It will once the control plane is Ready.');
  if (!isIssuedFor(path, issued, endpoint) && !exempt)
    throw unavailable(
      `The operator's kubeconfig does not lead to this control plane's path, "${path}", so it is withheld.`,
    );
  return issued;
}

export function notHolder(path: string): AppError {
  return unavailable(
    `This control plane does not hold the claim on the cluster path "${path}", so its kubeconfig is withheld.`,
  );
}

/** Admins are held to the claim too, or they would be shown another's data. */
export async function checkedAccess(services: EntryServices, controlPlane: ControlPlane): Promise<Visitable> {
  const { sharedServer: server } = services;
  const issued = await checkedCredentials(services, controlPlane);
  return { ...(await server.access(controlPlane, issued)), explorer: server.explorer };
}

/** It holds the operator's token whatever the level, so for `view` the caller must only read, and not Secrets. */
export async function accessTo(context: Context, ref: Ref, level: Level = 'admin'): Promise<Visitable> {
  const opened = await openInside(context, level, ref);
  return checkedAccess(opened.services, await readControlPlane(opened, ref));
}

export async function lookInside<T>(context: Context, ref: Ref, work: (inside: Visit) => Promise<T>): Promise<T> {
  const access = await accessTo(context, ref, 'view');
  return access.explorer.visit(access, work);
}
