import { isHeldBy } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import { RESERVED_PATHS } from '@/lib/names/cluster-path';
import { PLATFORM_ADMIN, rotatePermission } from '@/lib/rbac/permissions';
import type { Context } from '../cluster/cluster';

/**
 * Ends the finding of an exposed path on its owner's word that they have reviewed what was made inside it. Nothing but
 * a rotation ends it before that, except on a reserved path, where only an admin can revoke the token, by hand.
 */
export async function closeExposure(
  { cluster, actor }: Context,
  { clusterPath }: { clusterPath: string },
): Promise<{ clusterPath: string }> {
  const { fleet } = await cluster.openList(actor);
  const claim = fleet.claims.of(clusterPath);
  const holder = claim?.holder && isHeldBy(claim, fleet.claims.holderFor(claim.holder)) ? claim.holder : undefined;
  const isOwner = holder !== undefined && (await actor.can(rotatePermission(holder)));
  // The refusal is the same for another tenant's path as for an unknown one.
  if (!isOwner && !(await actor.isPlatformAdmin()))
    throw new AppError(
      'Forbidden',
      'Only an owner of the control plane at that path, or a platform admin, may do this.',
    );
  const { services } = await cluster.open(actor, isOwner ? rotatePermission(holder) : PLATFORM_ADMIN, { write: true });

  const found = await services.exposures.read(clusterPath);
  if (!found) throw new AppError('NotFound', `The credentials of "${clusterPath}" are not known to be exposed.`);
  if (found.isLeaking)
    throw new AppError('Conflict', 'The cause of the exposure still stands. A platform admin has to end it first.');
  if (!found.exposure?.rotatedAt && !RESERVED_PATHS.includes(clusterPath))
    throw new AppError('Conflict', "Rotate the credentials first, on the control plane's Access tab.");
  await services.exposures.remove(found.record);
  if (holder) await services.usage.forgetFound(clusterPath);
  actor.record({
    ...(holder && { namespace: holder.namespace, controlPlane: holder.name }),
    action: `confirmed that no way into ${clusterPath} is left from the time when its credentials were exposed`,
  });
  return { clusterPath };
}
