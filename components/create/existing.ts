import { isAppError } from '@/lib/errors';
import type { FleetRow } from '@/lib/fleet/api';

/** How long a control plane counts as just made, for someone who has reloaded the form since. */
const RECENT_MS = 10 * 60_000;

/** After such a failure the control plane may have been made all the same. */
export const isUncertain = (error: Error | null): boolean =>
  error !== null && (!isAppError(error) || isAppError(error, 'Unavailable', 'Internal'));

interface Asker {
  user: string | undefined;
  /** This form has sent a create for the name, which was free until then. */
  hasTried: boolean;
  now: number;
}

/** Whether the control plane that has the form's name is the one that this user set out to make. */
export function isJustMade(
  { createdBy, createdAt, status }: Pick<FleetRow, 'createdBy' | 'createdAt' | 'status'>,
  { user, hasTried, now }: Asker,
): boolean {
  if (status === 'deleting') return false;
  // Who made it is recorded a moment after it is made.
  if (!createdBy) return hasTried;
  return createdBy === user && (hasTried || now - Date.parse(createdAt) < RECENT_MS);
}
