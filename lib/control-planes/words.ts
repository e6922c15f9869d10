import type { DeletionPolicy } from '../schemas/enums';

/* For the pages and the CLI, so it loads no schema. */

export const KUBECTL_NOT_HELD =
  'The admission webhook is off or out of date, so kubectl is not held: it can still delete this control plane, or lift the protection.';

export function expiryOutcome(policy: DeletionPolicy): string {
  return policy === 'Destroy'
    ? 'Planedeck then deletes it, which erases its data. Any snapshots are kept for 30 days.'
    : 'Planedeck then deletes it. Its data is kept, and Recently deleted can bring it back.';
}
