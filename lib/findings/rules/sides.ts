import { isFromEarlierNamespace, isHeldBy, RELINK_ADVICE } from '../../claims/claim';
import type { Fleet } from '../../fleet/fleet';
import { others } from '../../guards/problem';
import { NAME_LABEL } from '../../kplane';
import { compareAge } from '../../kube/object';
import { CODES, type FindingCode } from '../../problems/catalogue';
import {
  COPY_REQUEST_ANNOTATION,
  ENDPOINT_ANNOTATION,
  pathOf,
  wantsManagedEndpoint,
} from '../../schemas/control-plane';
import type { ControlPlane } from '../../schemas/kplane';

export const UNREADABLE_CLAIM = 'Change nothing here. The Status page tells a platform admin how to repair the claim.';

const START_AFRESH = 'Set its deletion policy to Retain, delete it, and create it again through Planedeck';

/** For a collision: whether it is this control plane that has to act, and how. Neither side is told who the other is. */
export function remedyForSide(code: FindingCode, controlPlane: ControlPlane, fleet: Fleet): string | undefined {
  const isOldest = (users: ControlPlane[]): boolean =>
    others(users, controlPlane).every((other) => compareAge(controlPlane, other) < 0);
  const hasRival = (users: ControlPlane[]): boolean => others(users, controlPlane).length > 0;

  // Nothing can be resolved while the fleet is cluster-scoped, and so read-only.
  if (!controlPlane.metadata.namespace && (code === 'ClusterPathShared' || code === 'ReservedClusterPath'))
    return `${CODES[code].plan.remedy} Do that with kubectl.`;
  if (code === 'ClusterPathShared') {
    const claim = fleet.claims.of(pathOf(controlPlane));
    const holder = fleet.claims.holderFor(controlPlane.metadata);
    if (!claim) return undefined;
    if (!claim.holder) return UNREADABLE_CLAIM;
    if (isFromEarlierNamespace(claim, holder)) return `Do not delete it. ${RELINK_ADVICE}`;
    const hasAsked = controlPlane.metadata.annotations?.[COPY_REQUEST_ANNOTATION] !== undefined;
    return isHeldBy(claim, holder)
      ? 'This one holds the claim on the path, so it stays unless a platform admin decides otherwise. Keep its deletion policy at Retain, and ask an admin to resolve the path, which removes the other one and rotates the credentials.'
      : `Another control plane holds the claim on the path, so this one has to go. Ask a platform admin to resolve the path. This one then comes back empty on a path of its own, unless the admin approves a copy of the data, which you ${hasAsked ? 'have asked' : 'can ask'} for. If you delete it yourself, you get none of the data.`;
  }
  if (code === 'ManagementNamespaceShared') {
    const name = fleet.managementNamespaceOf(controlPlane);
    const users = fleet.usersOfManagementNamespace(name);
    // Only one that the namespace was made for has it to itself once the others have moved.
    const namespace = fleet.namespaces.get({ name });
    const isMadeFor = ({ metadata }: ControlPlane): boolean =>
      !namespace || namespace.metadata.labels?.[NAME_LABEL] === metadata.name;
    return hasRival(users) && isMadeFor(controlPlane) && isOldest(users.filter(isMadeFor))
      ? 'This one had the name first, so it stays. Do not delete it until a platform admin has moved the other one.'
      : 'This one has to move. Do not delete it: a platform admin can move it to another namespace, and it keeps its data.';
  }
  if (code !== 'HostnameShared') return undefined;
  const users = fleet.usersOfHostname(fleet.hostOf(controlPlane) ?? '');
  if (hasRival(fleet.usersOfPath(pathOf(controlPlane))) && hasRival(users))
    return 'Its cluster path is shared too. Have a platform admin resolve that first, which gives the control plane that leaves a hostname of its own.';
  if (!hasRival(users))
    return 'This one stays. A platform admin has to remove the other route, or give it another hostname.';
  if (isOldest(users))
    return 'This one had the hostname first, so it stays. Ask a platform admin to give the other one a different hostname.';
  return wouldGetSameHostname(controlPlane, fleet)
    ? `Another control plane had the hostname first. Do not delete this one, because it would get the same hostname if you created it again. A platform admin can give it an Endpoint under a new name, with another hostname there and in its route${wantsManagedEndpoint(controlPlane) ? `, and remove its annotation ${ENDPOINT_ANNOTATION}` : ''}.`
    : `Another control plane had the hostname first, so this one has to go. ${START_AFRESH}, which gives it a hostname of its own.`;
}

/** Created again, a control plane comes back to the path that it holds, and Planedeck makes the hostname from that. */
function wouldGetSameHostname(controlPlane: ControlPlane, fleet: Fleet): boolean {
  const { metadata } = controlPlane;
  const managed = { ...controlPlane, metadata: { ...metadata, annotations: { [ENDPOINT_ANNOTATION]: 'managed' } } };
  return (
    isHeldBy(fleet.claims.of(pathOf(controlPlane)), fleet.claims.holderFor(metadata)) &&
    fleet.hostOf(managed) === fleet.hostOf(controlPlane)
  );
}
