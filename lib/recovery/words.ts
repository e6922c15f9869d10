import type { RecoveryView } from './api';

/* The browser and the CLI both show these, so this file loads no schema. */

export const NOT_RECOVERED = [
  'Tokens and logins are not saved. Everyone signs in again, runs "planedeck kubeconfig" again, and makes new named tokens for their pipelines.',
  'Service accounts in the management cluster, and roles and bindings other than those of members, are not saved. Apply them again, including the bindings of platform admins.',
  'Secrets that Registrations name, and routes that were written by hand, are not saved. Apply them again.',
  'No snapshot holds token Secrets, Nodes or the data of volumes. Make the tokens again, and let the Nodes join again.',
  'Recently deleted and the history of migrations are not saved.',
  'Only the snapshot that fills a control plane comes back to it. A platform admin can adopt the others on the Recovery page.',
];

/** Whether a recovery would do anything. */
export function hasWork({ parts, controlPlanes }: RecoveryView): boolean {
  return (
    parts.some(({ missing }) => missing > 0) || controlPlanes.some(({ state }) => ['Missing', 'Failed'].includes(state))
  );
}

export const isFilling = ({ controlPlanes }: RecoveryView): boolean =>
  controlPlanes.some(({ state }) => state === 'Filling');

/** Whether something has not come back, or has come back only in part. */
export function fallsShort({ parts, controlPlanes }: RecoveryView): boolean {
  const isShort = controlPlanes.some(({ state }) => !['Present', 'Kept', 'Filled'].includes(state));
  return isShort || parts.some(({ missing, left }) => missing + left > 0);
}

/** Such as `3h`. */
export function ageOf(at: string, now: number): string {
  const minutes = Math.max(0, Math.floor((now - Date.parse(at)) / 60_000));
  if (minutes < 120) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}
