import { isFromEarlierNamespace, isHeldBy, RELINK_ADVICE, type Claim, type Holder } from '../claims/claim';
import { choosePath, emptyPath, isEarlierPath } from '../fleet/choose-path';
import { labelFault } from '../kube/dns';
import { RESERVED_PATHS } from '../names/cluster-path';
import { pathOf, policyOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { others, problem, type Problem, type World } from './problem';

export interface PathRights {
  /** Only a platform admin may choose a path. */
  platformAdmin?: boolean;
  /** Another holder's retained data is to go to this control plane. A tenant may ask that of their own namespace's. */
  reattach?: boolean;
}

/** Why the data at its path is not this control plane's alone. */
export function pathProblems(controlPlane: ControlPlane, { claims, fleet }: World): Problem[] {
  const path = pathOf(controlPlane);
  const refuse = (code: Problem['code'], reason: string): Problem[] => [
    problem(code, 'clusterPath', `The cluster path ${JSON.stringify(path)} ${reason}.`),
  ];
  const fault = labelFault(path);
  if (fault) return refuse('InvalidGeneratedName', fault);
  if (RESERVED_PATHS.includes(path)) return refuse('ReservedClusterPath', 'is reserved for the shared API server');
  if (others(fleet.usersOfPath(path), controlPlane).length > 0) {
    return refuse('ClusterPathShared', 'is used by another control plane');
  }
  const claim = claims.of(path);
  if (claim?.destroyed)
    return refuse(
      'ClusterPathDestroyed',
      'was deleted under Destroy, so it may refuse every request. Delete this control plane, and create it again through Planedeck for a new path',
    );
  if (claim && !claim.holder)
    return refuse(
      'ClusterPathClaimed',
      'has a claim that is unreadable, so it stays closed. The Status page tells a platform admin how to repair the claim',
    );
  if (isFromEarlierNamespace(claim, claims.holderFor(controlPlane.metadata))) {
    const reason = `was claimed in an earlier namespace of this name, as happens after a restore. ${RELINK_ADVICE}`;
    return refuse('ClusterPathClaimed', reason.slice(0, -1));
  }
  if (claim && !isHeldBy(claim, claims.holderFor(controlPlane.metadata))) {
    return refuse('ClusterPathClaimed', 'is claimed by another control plane, whose data may still be there');
  }
  return [];
}

export function mayReattach(
  claim: Claim | undefined,
  holder: Holder,
  { platformAdmin, reattach }: PathRights,
): boolean {
  if (!reattach || !claim?.holder) return false;
  return (
    platformAdmin || (claim.seen && !claim.underDestroy && isHeldBy(claim, { ...holder, name: claim.holder.name }))
  );
}

export function newPathProblems(controlPlane: ControlPlane, world: World, rights: PathRights): Problem[] {
  const { claims, fleet } = world;
  const { metadata } = controlPlane;
  const path = pathOf(controlPlane);
  const claim = claims.of(path);
  const own = isHeldBy(claim, claims.holderFor(metadata));
  const reattaches = mayReattach(claim, claims.holderFor(metadata), rights);

  const isGone = claim?.destroyed || (own && claim?.underDestroy && !reattaches);
  if (isGone && (rights.platformAdmin || own || isEarlierPath(metadata, path, claims))) {
    const free = choosePath(metadata, fleet, claims).value;
    const message = `The cluster path "${path}" was deleted under Destroy, and is never reused. Leave the path out, or use "${free}".`;
    return [problem('ClusterPathDestroyed', 'clusterPath', message)];
  }
  // Checked before the rest and alone, so that a tenant cannot use it to learn which paths exist.
  if (
    !rights.platformAdmin &&
    !reattaches &&
    !(own && claim?.seen) &&
    ![choosePath, emptyPath].some((rule) => rule(metadata, fleet, claims).value === path)
  ) {
    return [
      problem(
        'CustomClusterPath',
        'clusterPath',
        'Only a platform admin may choose a cluster path. Leave it out, and Planedeck chooses one. For a restore, an admin runs "planedeck relink" first.',
      ),
    ];
  }
  // Another object on the path cannot keep the claim's holder from its own data.
  const problems = pathProblems(controlPlane, world).filter(({ code }) => !(own && code === 'ClusterPathShared'));
  const given = reattaches && problems[0]?.code === 'ClusterPathClaimed';
  if (!claim?.seen || (problems.length > 0 && !given)) return problems;

  const message = claim.underDestroy
    ? `The control plane at "${path}" was deleted under Destroy. If that ran, the path is empty and refuses every request.`
    : `Data that an earlier control plane left at "${path}" will be there, and its credentials may still work.`;
  return [{ ...problem('RetainedData', 'clusterPath', message), blocking: false }];
}

export function destroyProblems(controlPlane: ControlPlane, world: World): Problem[] {
  if (policyOf(controlPlane, world.fleet) !== 'Destroy') return [];
  return pathProblems(controlPlane, world)
    .filter(({ code }) => code !== 'InvalidGeneratedName' && code !== 'ClusterPathDestroyed')
    .map(({ message }) =>
      problem(
        'DestroyOnSharedPath',
        'deletionPolicy',
        `${message} Destroy would erase data that is not this control plane's alone. Set the deletion policy to Retain.`,
      ),
    );
}
