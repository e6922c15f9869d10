import type { Fleet } from '../../fleet/fleet';
import { NAME_LABEL } from '../../kplane';
import { findingOf, type Finding } from '../finding';
import { retainedClaim } from '../retained';

/* What control planes leave behind. */

export function orphanFindings(name: string, fleet: Fleet): Finding[] {
  const metadata = fleet.namespaces.get({ name })?.metadata;
  const madeFor = metadata?.labels?.[NAME_LABEL];
  if (!madeFor || metadata.deletionTimestamp || fleet.usersOfManagementNamespace(name).length > 0) return [];
  const message = `It was made for a control plane named "${madeFor}", and no control plane uses it now.`;
  return [findingOf({ kind: 'Namespace', namespace: '', name }, { code: 'OrphanedManagementNamespace', message })];
}

export function retainedFindings(clusterPath: string, fleet: Fleet): Finding[] {
  const claim = retainedClaim(clusterPath, fleet);
  if (!claim) return [];
  const { namespace = '', name = clusterPath } = claim.holder ?? {};
  const message = `The control plane is gone, and its data may still be at the cluster path "${clusterPath}".`;
  return [findingOf({ kind: 'Claim', namespace, name }, { code: 'RetainedData', message, clusterPath })];
}
