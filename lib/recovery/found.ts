import type { KubeObject } from '../kube/object';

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
