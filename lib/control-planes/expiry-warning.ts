import { formatDuration } from '../duration';
import { nextExpiryOf, type NextExpiry } from '../fleet/expiry';
import type { Fleet } from '../fleet/fleet';
import { lastingHold } from '../guards/guard';
import { policyOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { expiryOf, GRACE_SECONDS, limitsOf } from '../schemas/lifetime';

/** In seconds. */
const USUAL_EXTENSION = 7 * 86_400;

export interface ExpiryWarning extends NextExpiry {
  message: string;
  remedy: string;
}

/** What to say from `warnsFrom` on. */
export function expiryWarning(controlPlane: ControlPlane, fleet: Fleet, now: number): ExpiryWarning | undefined {
  const expiry = nextExpiryOf(controlPlane, fleet, now);
  if (!expiry || !isAnnounced(controlPlane, fleet)) return undefined;
  const message = `It expires at ${timeOf(expiry.at)}${causeOf(expiry)}. Planedeck then ${fateOf(controlPlane, fleet)}.`;
  const lead = expiry.maxIdle ? 'To keep it, use it with kubectl, or run' : 'To keep it, run';
  return { ...expiry, message, remedy: wayToExtend(controlPlane, fleet, { at: expiry.at, now, lead }) };
}

/** The same as kubectl prints it. The request that gets it is a use, which puts off an expiry for idleness. */
export function kubectlWarning(controlPlane: ControlPlane, fleet: Fleet, now: number): string | undefined {
  const expiry = nextExpiryOf(controlPlane, fleet, now);
  // Nearly every request ends here, before the guards are asked about a hold.
  if (!expiry || now < expiry.warnsFrom || !isAnnounced(controlPlane, fleet)) return undefined;
  const [subject, fate] = [`The control plane ${controlPlane.metadata.name}`, fateOf(controlPlane, fleet)];
  const at = expiryOf(controlPlane) ?? Infinity;
  if (at - now <= GRACE_SECONDS * 1000) {
    const sooner = expiry.maxIdle ? `, or sooner if it is not used for ${formatDuration(expiry.maxIdle)}` : '';
    const remedy = wayToExtend(controlPlane, fleet, { at, now, lead: 'To keep it, run' });
    return `${subject} is about to expire. It expires at ${timeOf(at)}${sooner}. Planedeck then ${fate}. ${remedy}`;
  }
  const lead = 'To keep it without using it, run';
  const remedy = wayToExtend(controlPlane, fleet, { at: expiry.at, now, lead });
  return `${subject} was about to expire${causeOf(expiry)}. This request counts as use, so the idle time starts again. If that runs out, Planedeck ${fate}. ${remedy}`;
}

/** An expiry that is held deletes nothing. */
const isAnnounced = (controlPlane: ControlPlane, fleet: Fleet): boolean =>
  !controlPlane.metadata.deletionTimestamp && !lastingHold(controlPlane, fleet);

const timeOf = (at: number): string => new Date(at).toISOString().replace('.000', '');

const causeOf = ({ maxIdle }: NextExpiry): string =>
  maxIdle ? `, because its class allows ${formatDuration(maxIdle)} without use` : '';

const fateOf = (controlPlane: ControlPlane, fleet: Fleet): string =>
  `deletes it, which ${policyOf(controlPlane, fleet) === 'Destroy' ? 'erases' : 'keeps'} its data`;

function wayToExtend(
  controlPlane: ControlPlane,
  fleet: Fleet,
  { at, now, lead }: { at: number; now: number; lead: string },
): string {
  const { namespace, name } = controlPlane.metadata;
  // The class's maximum lifetime limits only an expiry that has a date.
  const { maxLifetime = Infinity } = expiryOf(controlPlane) ? limitsOf(fleet.classOf(controlPlane)) : {};
  if (Number.isNaN(maxLifetime))
    return 'Its class has an unreadable lifetime, so it cannot be extended until a platform admin fixes that.';
  const duration = formatDuration(Math.min(USUAL_EXTENSION, maxLifetime));
  const command = `planedeck extend ${name} ${duration}${namespace ? ` -n ${namespace}` : ''}`;
  if (maxLifetime >= USUAL_EXTENSION) return `${lead}: ${command}`;
  // A day of grace, or a maximum that was lowered, can leave the expiry further ahead than an extension reaches.
  const from = at - maxLifetime * 1000;
  const wait = from > now ? `, so it can be extended from ${timeOf(from)} on` : '';
  return `Its class allows an expiry at most ${duration} ahead${wait}. ${lead}: ${command}`;
}
