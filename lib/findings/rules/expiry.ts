import { expiryWarning } from '../../control-planes/expiry-warning';
import { nextExpiryOf } from '../../fleet/expiry';
import { lastingHold } from '../../guards/guard';
import { EXPIRY_RULE } from '../../guards/lifetime';
import { Network } from '../../routing/network';
import type { ControlPlane } from '../../schemas/kplane';
import { expiryOf } from '../../schemas/lifetime';
import type { Observation } from '../finding';

/** Well past the time that the leader needs, a change of leader included. */
const OVERDUE_AFTER_MS = 2 * 60_000;
const IDLE_REMEDY =
  'It has been idle for longer than its class allows. To keep it, use it, extend it or choose another class. To let it expire, remove the obstacle that this finding names.';

/** Why Planedeck would not delete a control plane at its expiry, if there is a reason. */
export function expiryHold(controlPlane: ControlPlane, network: Network): string | undefined {
  if (expiryOf(controlPlane) === undefined && !nextExpiryOf(controlPlane, network.fleet)) return undefined;
  if (isMigrating(controlPlane, network)) return 'A migration that concerns its namespace is unfinished.';
  return lastingHoldIn(controlPlane, network);
}

/** A hold that stays until someone ends it, such as protection. A migration only delays the deletion. */
export function lastingHoldIn(controlPlane: ControlPlane, network: Network): string | undefined {
  const hold = lastingHold(controlPlane, network.fleet);
  // Halfway through a move, the guards see two control planes on one path.
  return hold?.isOwn || !isMigrating(controlPlane, network) ? hold?.reason : undefined;
}

export function isMigrating({ metadata: { namespace = '' } }: ControlPlane, { migrations }: Network): boolean {
  return migrations.some(({ kind, namespaces }) => kind === 'scope' || (namespaces?.includes(namespace) ?? true));
}

export function expiryObservations(controlPlane: ControlPlane, network: Network, now: number): Observation[] {
  if (controlPlane.metadata.deletionTimestamp) return [];
  const unreadable: Observation[] = Number.isNaN(expiryOf(controlPlane))
    ? [{ code: 'AnnotationUnreadable', message: `It will not expire on that date. ${EXPIRY_RULE}` }]
    : [];
  const expiry = nextExpiryOf(controlPlane, network.fleet, now);
  if (!expiry) return unreadable;

  const hold = expiryHold(controlPlane, network);
  const cause = hold ?? 'Planedeck may lack the permission to delete it, which the Status page would show.';
  const overdue = {
    code: 'ExpiryOverdue',
    message: `It expired at ${new Date(expiry.at).toISOString()}, and has not been deleted. ${cause}`,
    remedy: expiry.maxIdle ? IDLE_REMEDY : undefined,
    from: expiry.at + (hold ? 0 : OVERDUE_AFTER_MS),
  } as const;
  const warning = now < overdue.from ? expiryWarning(controlPlane, network.fleet, now) : undefined;
  if (!warning) return [...unreadable, overdue];
  const { message, remedy, warnsFrom: from } = warning;
  return [...unreadable, { code: 'ExpiresSoon', message, remedy, from }, overdue];
}
