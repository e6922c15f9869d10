import { formatDuration, parseDuration, secondsIn } from '../duration';
import { AppError } from '../errors';
import { mergePatched } from '../kube/merge-patch';
import type { KubeObject } from '../kube/object';
import { DEFAULT_CLASS_ANNOTATION, LIMIT_ANNOTATIONS } from './class-limits';

/* What annotations say of a control plane's life. They survive a move, work from Git, and leave kplane's schema alone. */

export const EXPIRY_ANNOTATION = 'planedeck.dev/expires-at';
export const PROTECTED_ANNOTATION = 'planedeck.dev/protected';
export const SCHEDULE_ANNOTATIONS = { every: 'planedeck.dev/snapshot-every', keep: 'planedeck.dev/snapshot-keep' };
/** Until this time, the control plane does not expire for being idle. */
export const KEEP_ANNOTATION = 'planedeck.dev/keep-until';
/** In seconds, how far ahead that may be. */
export const LONGEST_KEEP = 30 * 86_400;
export const LIFETIME_ANNOTATIONS = [
  EXPIRY_ANNOTATION,
  KEEP_ANNOTATION,
  PROTECTED_ANNOTATION,
  ...Object.values(SCHEDULE_ANNOTATIONS),
];
/** Planedeck writes the expiry here while something holds it off, so that it knows to wait once that hold has gone. */
export const HELD_ANNOTATION = 'planedeck.dev/held-expiry';
/** How long a control plane lives on after whatever kept it past its expiry has gone. */
export const GRACE_SECONDS = 86_400;
/** The id of the job that is filling a clone, or `failed`. It goes once the clone has its contents. */
export const CLONING_ANNOTATION = 'planedeck.dev/cloning';
export const CLONE_FAILED = 'failed';
export const CLASS_ANNOTATIONS = {
  defaultLifetime: 'planedeck.dev/default-lifetime',
  maxLifetime: 'planedeck.dev/max-lifetime',
  allowDestroy: 'planedeck.dev/allow-destroy',
  /** How long the controllers of the class's control planes stay awake after the last request. */
  sleepAfter: 'planedeck.dev/sleep-after',
  default: DEFAULT_CLASS_ANNOTATION,
  ...LIMIT_ANNOTATIONS,
};

/** In seconds. Undefined where the class says nothing, or nothing readable. */
export function sleepAfterOf(itsClass: KubeObject | undefined): number | 'never' | undefined {
  const text = itsClass?.metadata.annotations?.[CLASS_ANNOTATIONS.sleepAfter]?.trim() ?? '';
  return text === 'never' ? text : parseDuration(text);
}

/** In seconds. */
export const SCHEDULE_LIMITS = { shortest: 300, usualKeep: 7, mostKept: 60 };

const RFC_3339 = /^(\d{4}-\d\d-\d\d)T([01]\d|2[0-3]):\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;

/** In milliseconds. NaN for an unreadable date, which is neither before nor after any time. */
export const expiryOf = (object: KubeObject): number | undefined => timeIn(object, EXPIRY_ANNOTATION);

export const keptUntilOf = (object: KubeObject): number | undefined => timeIn(object, KEEP_ANNOTATION);

function timeIn({ metadata }: KubeObject, key: string): number | undefined {
  const text = metadata.annotations?.[key]?.trim();
  if (text === undefined) return undefined;
  const [, day = ''] = RFC_3339.exec(text) ?? [];
  // `Date.parse` alone would take "1", and the 31st of February.
  return day && new Date(day).toJSON()?.startsWith(day) ? Date.parse(text) : NaN;
}

export function expiryAfter(seconds: number, now = Date.now()): string {
  return new Date((Math.ceil(now / 1000) + seconds) * 1000).toISOString().replace('.000', '');
}

/** The annotation that gives a control plane whose expiry has passed its day of grace. */
export function graceAnnotation(now = Date.now()): Record<string, string> {
  return { [EXPIRY_ANNOTATION]: expiryAfter(GRACE_SECONDS, now) };
}

/** Nobody is warned of an expiry during a freeze, so one that is this near moves when the freeze is lifted. */
export function expiresWithinGrace(object: KubeObject, now = Date.now()): boolean {
  return (expiryOf(object) ?? Infinity) < now + GRACE_SECONDS * 1000;
}

/** A misspelt value protects too. */
export function isProtected({ metadata }: KubeObject): boolean {
  return (metadata.annotations?.[PROTECTED_ANNOTATION] ?? 'false') !== 'false';
}

/** Only its protection keeps it. */
export function isProtectedPastExpiry(object: KubeObject, now = Date.now()): boolean {
  return isProtected(object) && (expiryOf(object) ?? Infinity) <= now;
}

/** The annotations to write in order to set or lift the protection. Lifting it never deletes at once. */
export function protectionAnnotations(object: KubeObject, protects: boolean): Record<string, string | null> {
  if (protects) return { [PROTECTED_ANNOTATION]: 'true' };
  return { [PROTECTED_ANNOTATION]: null, ...(isProtectedPastExpiry(object) && graceAnnotation()) };
}

export function cloningOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[CLONING_ANNOTATION];
}

export interface ClassLimits {
  /** In seconds. NaN where the annotation is unreadable. */
  defaultLifetime?: number;
  maxLifetime?: number;
  allowDestroy: boolean;
}

export function limitsOf(itsClass: KubeObject | undefined): ClassLimits {
  const { annotations = {} } = itsClass?.metadata ?? {};
  const seconds = (key: string): number | undefined =>
    annotations[key] === undefined ? undefined : (parseDuration(annotations[key]) ?? NaN);
  return {
    defaultLifetime: seconds(CLASS_ANNOTATIONS.defaultLifetime),
    maxLifetime: seconds(CLASS_ANNOTATIONS.maxLifetime),
    allowDestroy: (annotations[CLASS_ANNOTATIONS.allowDestroy] ?? 'true') === 'true',
  };
}

/** A new control plane with the expiry that its class gives it, unless it has its own. */
export function withClassLifetime<T extends KubeObject>(object: T, itsClass: KubeObject | undefined): T {
  const { defaultLifetime, maxLifetime } = limitsOf(itsClass);
  const seconds = Math.min(defaultLifetime ?? Infinity, maxLifetime ?? Infinity);
  if (expiryOf(object) !== undefined || !Number.isFinite(seconds)) return object;
  return mergePatched(object, { metadata: { annotations: { [EXPIRY_ANNOTATION]: expiryAfter(seconds) } } });
}

export interface Schedule {
  /** In seconds. */
  every: number;
  keep: number;
}

/** Undefined if it has none, and null if it is unreadable. */
export function scheduleOf({ metadata: { annotations = {} } }: KubeObject): Schedule | null | undefined {
  const text = annotations[SCHEDULE_ANNOTATIONS.every];
  return text === undefined ? undefined : readSchedule(text, annotations[SCHEDULE_ANNOTATIONS.keep]);
}

/** The annotations to write in order to set a schedule, or with null to remove it. Undefined changes nothing. */
export function scheduleAnnotations(schedule: Schedule | null | undefined): Record<string, string | null | undefined> {
  return {
    [SCHEDULE_ANNOTATIONS.every]: schedule && formatDuration(schedule.every),
    [SCHEDULE_ANNOTATIONS.keep]: schedule && String(schedule.keep),
  };
}

/** A schedule as a form holds it. It is null if both fields are empty, and throws if a field is wrong. */
export function scheduleIn(everyText: string, keepText: string, fields = ['every', 'keep']): Schedule | null {
  const { shortest, usualKeep, mostKept } = SCHEDULE_LIMITS;
  const [ofEvery = '', ofKeep] = fields;
  if (!everyText.trim() && !keepText.trim()) return null;
  if ((secondsIn(everyText, ofEvery) ?? 0) < shortest)
    throw new AppError('Invalid', `It must be ${formatDuration(shortest)} or more.`, { field: ofEvery });
  const schedule = readSchedule(everyText, keepText.trim() || usualKeep);
  if (schedule) return schedule;
  throw new AppError('Invalid', `It must be a number from 1 to ${mostKept}.`, { field: ofKeep });
}

export const describeSchedule = ({ every, keep }: Schedule): string =>
  `Every ${formatDuration(every)}, keeping ${keep}`;

export function readSchedule(text: string, kept: string | number = SCHEDULE_LIMITS.usualKeep): Schedule | null {
  const { shortest, mostKept } = SCHEDULE_LIMITS;
  const [every = 0, keep] = [parseDuration(text), Number(kept)];
  return every >= shortest && Number.isInteger(keep) && keep >= 1 && keep <= mostKept ? { every, keep } : null;
}
