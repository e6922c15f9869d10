import { durationRuleFor, formatDuration } from '../duration';
import type { Fleet } from '../fleet/fleet';
import { gitOpsToolOf } from '../kube/gitops';
import type { KubeObject } from '../kube/object';
import { plural } from '../numbers';
import { describeDenial, protectionPermission } from '../rbac/permissions';
import { policyOf } from '../schemas/control-plane';
import type { ControlPlane, ControlPlaneClass } from '../schemas/kplane';
import {
  CLASS_ANNOTATIONS,
  EXPIRY_ANNOTATION,
  expiresWithinGrace,
  expiryOf,
  GRACE_SECONDS,
  isProtected,
  isProtectedPastExpiry,
  KEEP_ANNOTATION,
  keptUntilOf,
  limitsOf,
  LONGEST_KEEP,
  sleepAfterOf,
  PROTECTED_ANNOTATION,
  SCHEDULE_ANNOTATIONS,
  SCHEDULE_LIMITS,
  scheduleOf,
} from '../schemas/lifetime';
import { problem, type Problem } from './problem';

/** For clocks that disagree, and the time between working out an expiry and judging it. */
const SLACK_MS = 60_000;

const LIFT_PROTECTION = 'An owner can lift the protection on its page, or with "planedeck protect --lift".';

const destroys = (object: ControlPlane, fleet: Fleet): boolean => policyOf(object, fleet) === 'Destroy';

/** What a create, or with `previous` an edit, does to a control plane's expiry, protection and snapshots. */
export function lifetimeProblems(
  object: ControlPlane,
  previous: ControlPlane | undefined,
  fleet: Fleet,
  mayProtect = false,
): Problem[] {
  const isWritten = (key: string): boolean =>
    object.metadata.annotations?.[key] !== previous?.metadata.annotations?.[key];
  const isNewInClass = !previous || previous.spec.classRef?.name !== object.spec.classRef?.name;
  const isTurned = destroys(object, fleet) && !(previous && destroys(previous, fleet));
  return [
    // So a class's new maximum binds nothing that exists, until someone touches its expiry.
    ...(isWritten(EXPIRY_ANNOTATION) || isNewInClass
      ? expiryProblems(object, fleet, isNewInClass ? undefined : previous)
      : []),
    ...(isWritten(KEEP_ANNOTATION) ? keepProblems(object) : []),
    ...(previous && !mayProtect ? shorteningProblems(object, previous) : []),
    ...(isWritten(PROTECTED_ANNOTATION) ? protectionProblems(object, previous, mayProtect) : []),
    ...(previous && isTurned && isProtected(object) ? [refuseProtected(object, 'be turned to Destroy')] : []),
    ...(isTurned || isNewInClass ? forbiddenDestroyProblems(object, fleet) : []),
    ...(Object.values(SCHEDULE_ANNOTATIONS).some(isWritten) ? scheduleProblems(object, previous, mayProtect) : []),
  ];
}

export const EXPIRY_RULE = `${EXPIRY_ANNOTATION} must be an RFC 3339 time, such as 2030-01-31T18:00:00Z.`;
export const SCHEDULE_RULE = `${SCHEDULE_ANNOTATIONS.every} must be ${formatDuration(SCHEDULE_LIMITS.shortest)} or more, such as 12h or 1d, and ${SCHEDULE_ANNOTATIONS.keep} a number from 1 to ${SCHEDULE_LIMITS.mostKept}.`;

function expiryProblems(object: ControlPlane, fleet: Fleet, previous: ControlPlane | undefined): Problem[] {
  const refuse = (code: Problem['code'], message: string): Problem[] => [problem(code, 'expiresIn', message)];
  const expiry = expiryOf(object) ?? Infinity;
  if (Number.isNaN(expiry)) return refuse('Invalid', EXPIRY_RULE);

  const subject = `The class "${object.spec.classRef?.name}"`;
  const { defaultLifetime, maxLifetime = Infinity } = limitsOf(fleet.classOf(object));
  const isShortened = previous !== undefined && expiry < (expiryOf(previous) ?? Infinity);
  const isOwedGrace =
    previous && (isProtectedPastExpiry(previous) || (fleet.freezeOf(previous) && expiresWithinGrace(previous)));
  const isGrace = isOwedGrace && expiry <= Date.now() + GRACE_SECONDS * 1000 + SLACK_MS;
  const isLimited = !isShortened && !isGrace;
  if (isLimited && (Number.isNaN(maxLifetime) || (Number.isNaN(defaultLifetime) && expiry === Infinity)))
    return refuse('Invalid', `${subject} has an unreadable lifetime. Ask a platform admin to fix it under Classes.`);
  if (isLimited && expiry > Date.now() + maxLifetime * 1000 + SLACK_MS)
    return refuse(
      'LifetimeTooLong',
      `${subject} needs an expiry at most ${formatDuration(maxLifetime)} from now. Set one within that, or choose another class. An expiry can be extended later, and replaces any blueprint's lifetime.`,
    );
  if (expiry > Date.now() - SLACK_MS) return [];
  const fate = destroys(object, fleet) ? 'erases' : 'keeps';
  const state = isProtected(object) ? 'protected' : fleet.freezeOf(object) && 'frozen';
  const holder = state ? `it is ${state}` : gitOpsToolOf(object) && `${gitOpsToolOf(object)} manages it`;
  const when = holder
    ? `will not delete it while ${holder}. It will do so a day after that has ended`
    : 'deletes it at once';
  const message = `Its expiry has passed, so Planedeck ${when}, which ${fate} its data.`;
  return [{ ...problem('Invalid', 'expiresIn', message), blocking: false }];
}

/** Without a bound, one annotation would free a control plane from its class's limit on idleness. */
function keepProblems(object: ControlPlane): Problem[] {
  const until = keptUntilOf(object) ?? 0;
  if (Number.isNaN(until))
    return [
      problem('Invalid', 'keepFor', `${KEEP_ANNOTATION} must be an RFC 3339 time, such as 2030-01-31T18:00:00Z.`),
    ];
  if (until <= Date.now() + LONGEST_KEEP * 1000 + SLACK_MS) return [];
  const message = `An idle control plane can be kept for at most ${formatDuration(LONGEST_KEEP)} at a time. Choose less, and extend it again later.`;
  return [problem('LifetimeTooLong', 'keepFor', message)];
}

/** Whoever creates a control plane may protect it from the start, as a blueprint does. */
function protectionProblems(object: ControlPlane, previous: ControlPlane | undefined, mayProtect: boolean): Problem[] {
  const refuse = (code: Problem['code'], message: string): Problem[] => [problem(code, 'protected', message)];
  if (!['true', 'false'].includes(object.metadata.annotations?.[PROTECTED_ANNOTATION] ?? 'false'))
    return refuse('Invalid', `${PROTECTED_ANNOTATION} must be "true" or "false".`);
  if (!previous || isProtected(object) === isProtected(previous)) return [];
  if (!mayProtect) return refuse('Forbidden', describeDenial(protectionPermission(object.metadata)));
  if (isProtected(object) && previous.metadata.deletionTimestamp)
    return refuse('Conflict', 'It is already being deleted, which protection cannot stop.');
  if (!isProtectedPastExpiry(previous) || expiryOf(object) !== expiryOf(previous)) return [];
  const message = 'Its expiry has passed, so Planedeck deletes it in one day. Extend it within that day to keep it.';
  return [{ ...problem('Invalid', 'protected', message), blocking: false }];
}

/** It would be deleted soon after an owner, who may know nothing of this, lifts the protection. */
function shorteningProblems(object: ControlPlane, previous: ControlPlane): Problem[] {
  if (!isProtected(previous) || !((expiryOf(object) ?? Infinity) < (expiryOf(previous) ?? Infinity))) return [];
  return refuseAllButOwners(object, 'expiresIn', 'shorten its life');
}

/** A shorter schedule or retention erases snapshots. */
function scheduleProblems(object: ControlPlane, previous: ControlPlane | undefined, mayProtect: boolean): Problem[] {
  if (scheduleOf(object) === null) return [problem('Invalid', 'snapshotSchedule', SCHEDULE_RULE)];
  if (!previous || !isProtected(previous) || mayProtect) return [];
  return refuseAllButOwners(object, 'snapshotSchedule', 'change its schedule');
}

function refuseAllButOwners({ metadata }: ControlPlane, field: string, change: string): Problem[] {
  return [problem('Protected', field, `"${metadata.name}" is protected, so only an owner may ${change}.`)];
}

function refuseProtected({ metadata }: ControlPlane, change: string): Problem {
  const message = `"${metadata.name}" is protected, so it cannot ${change}. ${LIFT_PROTECTION}`;
  return problem('Protected', 'protected', message);
}

export function forbiddenDestroyProblems(object: ControlPlane, fleet: Fleet): Problem[] {
  if (!destroys(object, fleet) || limitsOf(fleet.classOf(object)).allowDestroy) return [];
  const message = `The class "${object.spec.classRef?.name}" forbids Destroy. Set the deletion policy to Retain.`;
  return [problem('DestroyForbidden', 'deletionPolicy', message)];
}

export function protectedDeletionProblems(object: ControlPlane, fleet: Fleet): Problem[] {
  return isProtected(object) ? [refuseProtected(object, 'be deleted')] : forbiddenDestroyProblems(object, fleet);
}

/** Refusing only the control planes' own deletion would leave the namespace Terminating, without its members. */
export function protectedNamespaceProblems(controlPlanes: KubeObject[]): Problem[] {
  const held = controlPlanes.filter(isProtected).length;
  if (held === 0) return [];
  const message = `The namespace holds ${plural(held, 'protected control plane')}, so it cannot be deleted. An owner must lift the protection first.`;
  return [problem('Protected', 'name', message)];
}

/** A class's own limits, and what its deletion policy would do to protected control planes. */
export function classLifetimeProblems(
  object: ControlPlaneClass,
  previous: ControlPlaneClass | undefined,
  fleet: Fleet,
): Problem[] {
  const limits = limitsOf(object);
  const { defaultLifetime = 0, maxLifetime = Infinity, allowDestroy } = limits;
  const unreadable = (['defaultLifetime', 'maxLifetime'] as const).find((field) => Number.isNaN(limits[field]));
  const ruleFor = (field: keyof typeof CLASS_ANNOTATIONS): string =>
    durationRuleFor(object.metadata.annotations?.[CLASS_ANNOTATIONS[field]] ?? '');
  if (unreadable)
    return [problem('Invalid', unreadable, `${CLASS_ANNOTATIONS[unreadable]} must be ${ruleFor(unreadable)}.`)];
  if (!['true', 'false'].includes(object.metadata.annotations?.[CLASS_ANNOTATIONS.allowDestroy] ?? 'true'))
    return [problem('Invalid', 'allowDestroy', `${CLASS_ANNOTATIONS.allowDestroy} must be "true" or "false".`)];
  if (object.metadata.annotations?.[CLASS_ANNOTATIONS.sleepAfter] !== undefined && !sleepAfterOf(object))
    return [
      problem('Invalid', 'sleepAfter', `${CLASS_ANNOTATIONS.sleepAfter} must be "never", or ${ruleFor('sleepAfter')}.`),
    ];
  if (scheduleOf(object) === null) return [problem('Invalid', 'snapshotSchedule', SCHEDULE_RULE)];
  if (defaultLifetime > maxLifetime)
    return [problem('Invalid', 'defaultLifetime', 'The default lifetime must not be longer than the maximum.')];
  if (object.spec.deletionPolicy !== 'Destroy') return [];
  if (!allowDestroy)
    return [problem('Invalid', 'allowDestroy', 'A class that forbids Destroy cannot have it as its deletion policy.')];

  const isTurned = (user: ControlPlane): boolean => isProtected(user) && !user.spec.deletionPolicy;
  if (previous?.spec.deletionPolicy === 'Destroy' || !fleet.usersOfClass(object.metadata.name).some(isTurned))
    return [];
  const message = 'This would turn protected control planes to Destroy. Set their own deletion policy to Retain first.';
  return [problem('Protected', 'deletionPolicy', message)];
}
