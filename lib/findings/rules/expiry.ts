import { lastingHold } from '../../guards/guard';
import { EXPIRY_RULE } from '../../guards/lifetime';
import { Network } from '../../routing/network';
import type { ControlPlane } from '../../schemas/kplane';
import { expiryOf } from '../../schemas/lifetime';
import type { Observation } from '../finding';

/** Well past the time that the leader needs, a change of leader included. */
const OVERDUE_AFTER_MS = 2 * 60_000;

/** Why Planedeck would not delete a control plane at its expiry, if there is a reason. */
export function expiryHold(controlPlane: ControlPlane, network: Network): string | undefined {
  if (expiryOf(controlPlane) === undefined) return undefined;
  if (isMigrating(controlPlane, network)) return 'A migration that concerns its namespace is unfinished.';
  return lastingHoldIn(controlPlane, network);
}

/** A hold that stays until someone ends it, such as protection. A migration only delays the deletion. */
export function lastingHoldIn(controlPlane: ControlPlane, network: Network): string | undefined {
  const hold = lastingHold(controlPlane, network.fleet);
  // Halfway through a move, the guards see two control planes on one path.
  return hold?.isOwn || !isMigrating(controlPlane, network) ? hold?.reason : undefined;
}

function isMigrating({ metadata: { namespace = '' } }: ControlPlane, { migrations }: Network): boolean {
  return migrations.some(({ kind, namespaces }) => kind === 'scope' || (namespaces?.includes(namespace) ?? true));
}

export function expiryObservations(controlPlane: ControlPlane, network: Network): Observation[] {
  const expiry = expiryOf(controlPlane);
  if (expiry === undefined || controlPlane.metadata.deletionTimestamp) return [];
  if (Number.isNaN(expiry)) return [{ code: 'AnnotationUnreadable', message: `It will not expire. ${EXPIRY_RULE}` }];
  const hold = expiryHold(controlPlane, network);
  const cause = hold ?? 'Planedeck may lack the permission to delete it, which the Status page would show.';
  const message = `It expired at ${new Date(expiry).toISOString()}, and has not been deleted. ${cause}`;
  return [{ code: 'ExpiryOverdue', message, from: expiry + (hold ? 0 : OVERDUE_AFTER_MS) }];
}
