import type { KubeObject } from '../kube/object';
import { contentOf, fitted, released } from '../snapshots/objects';
import { fieldOwnersOf, isController, isOfStatus } from '../snapshots/ownership';
import { differingPaths, type Content } from '../snapshots/values';

/** What a recovery sees inside a control plane before it fills it. */
export interface Seen {
  /** When its namespace kube-system was made. */
  dataSince: string | undefined;
  /** It holds something that a new control plane lacks. */
  isUsed: boolean;
}

export interface Lost {
  takenAt: string;
  /** When the lost installation last saved its state. */
  savedAt: string;
  /** The control plane was still waiting for its contents then. */
  wasUnfilled?: boolean;
}

/** `survived`: the shared server still has the control plane's data. `used`: someone has written to it since it was lost. */
export function verdictOn({ dataSince = '', isUsed }: Seen, lost: Lost): 'survived' | 'empty' | 'used' {
  const began = Date.parse(dataSince);
  // Even if it is empty: its owners have then emptied it after the snapshot.
  if (began <= Date.parse(lost.takenAt)) return 'survived';
  if (!isUsed) return 'empty';
  // An earlier recovery filled it, from a snapshot that is older than its data.
  return began <= Date.parse(lost.savedAt) && !lost.wasUnfilled ? 'survived' : 'used';
}

/** It tells a person's objects from Kubernetes' own, in the namespaces and kinds where there are both. */
export function isWrittenByHand({ metadata }: KubeObject): boolean {
  return metadata.managedFields?.some(({ manager = '' }) => /^(kubectl|helm|argocd|kustomize)/.test(manager)) ?? false;
}

export const LIVE_DATA =
  'It was there already with other contents, and a recovery overwrites no live data. To replace it, restore the snapshot on the Snapshots tab.';

/** Whether writing `saved` over `live` would change or remove a value that Kubernetes' own controllers may not have set. */
export function losesLiveData(type: string, saved: Content, live: Content): boolean {
  const writers = fieldOwnersOf(live).filter((owner) => !isOfStatus(owner));
  if (writers.length > 0 && writers.every(isController)) return false;
  const now = released(type, saved, live);
  const wanted = contentOf(type, fitted(type, saved, now));
  return differingPaths(contentOf(type, now), wanted, { additions: true }).length > 0;
}
