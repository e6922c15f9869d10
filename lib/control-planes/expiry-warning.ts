import { formatDuration } from '../duration';
import { nextExpiryOf, type NextExpiry } from '../fleet/expiry';
import type { Fleet } from '../fleet/fleet';
import { lastingHold } from '../guards/guard';
import { policyOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { expiryOf, limitsOf } from '../schemas/lifetime';

/** In seconds. */
const USUAL_EXTENSION = 7 * 86_400;

export interface ExpiryWarning extends NextExpiry {
  message: string;
  remedy: string;
}

/** What to say from `warnsFrom` on. An expiry that is held deletes nothing, so it is not announced. */
export function expiryWarning(controlPlane: ControlPlane, fleet: Fleet, now: number): ExpiryWarning | undefined {
  const expiry = nextExpiryOf(controlPlane, fleet, now);
  if (!expiry || controlPlane.metadata.deletionTimestamp || lastingHold(controlPlane, fleet)) return undefined;
  const when = new Date(expiry.at).toISOString().replace('.000', '');
  const cause = expiry.maxIdle ? `, because its class allows ${formatDuration(expiry.maxIdle)} without use` : '';
  const fate = policyOf(controlPlane, fleet) === 'Destroy' ? 'erases its data' : 'keeps its data';
  const message = `It expires at ${when}${cause}. Planedeck then deletes it, which ${fate}.`;
  return { ...expiry, message, remedy: wayToExtend(controlPlane, expiry, fleet) };
}

function wayToExtend(controlPlane: ControlPlane, { maxIdle }: NextExpiry, fleet: Fleet): string {
  const { namespace, name } = controlPlane.metadata;
  // The class's maximum lifetime limits only an expiry that has a date.
  const { maxLifetime = Infinity } = expiryOf(controlPlane) ? limitsOf(fleet.classOf(controlPlane)) : {};
  if (Number.isNaN(maxLifetime))
    return 'Its class has an unreadable lifetime, so it cannot be extended until a platform admin fixes that.';
  const duration = formatDuration(Math.min(USUAL_EXTENSION, maxLifetime));
  const command = `planedeck extend ${name} ${duration}${namespace ? ` -n ${namespace}` : ''}`;
  const limit = maxLifetime < USUAL_EXTENSION ? `Its class allows an expiry at most ${duration} ahead. ` : '';
  return `${limit}To keep it, ${maxIdle ? 'use it with kubectl, or ' : ''}run: ${command}`;
}

/** The same as kubectl prints it, with any request in the last day. */
export function kubectlWarning(controlPlane: ControlPlane, fleet: Fleet, now: number): string | undefined {
  // Nearly every request ends here, before the guards are asked about a hold.
  if (now < (nextExpiryOf(controlPlane, fleet, now)?.warnsFrom ?? Infinity)) return undefined;
  const warning = expiryWarning(controlPlane, fleet, now);
  if (!warning) return undefined;
  const use = warning.maxIdle ? ' This request counts as use, so the idle time starts again.' : '';
  return `The control plane ${controlPlane.metadata.name} is about to expire. ${warning.message}${use} ${warning.remedy}`;
}
