import type { Fleet } from '../../fleet/fleet';
import { NAME_LABEL } from '../../kplane';
import { findingOf, type Finding } from '../finding';
import { retainedClaim } from '../retained';
import { UNREADABLE_CLAIM } from './sides';

/* What control planes leave behind. */

export function orphanFindings(name: string, fleet: Fleet): Finding[] {
  const metadata = fleet.namespaces.get({ name })?.metadata;
  const madeFor = metadata?.labels?.[NAME_LABEL];
  if (!madeFor || metadata.deletionTimestamp || fleet.usersOfManagementNamespace(name).length > 0) return [];
  // A migration keeps such a namespace on purpose.
  if (fleet.registrationsNeeding(name).length > 0) return [];
  const message = `It was made for a control plane named "${madeFor}", and no control plane uses it now.`;
  return [findingOf({ kind: 'Namespace', namespace: '', name }, { code: 'OrphanedManagementNamespace', message })];
}

export function retainedFindings(clusterPath: string, fleet: Fleet): Finding[] {
  const claim = retainedClaim(clusterPath, fleet);
  if (!claim) return [];
  const { namespace = '', name = clusterPath } = claim.holder ?? {};
  const found = (message: string, remedy?: string): Finding[] => [
    findingOf({ kind: 'Claim', namespace, name }, { code: 'RetainedData', clusterPath, message, remedy }),
  ];
  const path = `the cluster path "${clusterPath}"`;
  if (!claim.holder)
    return found(
      `The claim on ${path} is unreadable, so Planedeck does not know whose data is there.`,
      UNREADABLE_CLAIM,
    );
  if (!claim.underDestroy) return found(`The control plane is gone, and its data may still be at ${path}.`);
  return found(
    `The control plane was deleted under Destroy, but Planedeck did not see the deletion finish. Its data may still be at ${path}.`,
    'A platform admin can purge it, or reattach it to see what it holds. A control plane of the same name gets a new path.',
  );
}
