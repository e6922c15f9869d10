import { parseDuration } from '../duration';
import type { KubeObject } from '../kube/object';

/* What a class's annotations allow each of its control planes. An unreadable limit is NaN, which must loosen nothing. */

export const LIMIT_ANNOTATIONS = {
  maxIdle: 'planedeck.dev/max-idle',
  maxObjects: 'planedeck.dev/max-objects',
  maxBytes: 'planedeck.dev/max-bytes',
  maxRequestRate: 'planedeck.dev/max-request-rate',
};
export const DEFAULT_CLASS_ANNOTATION = 'planedeck.dev/default';

export interface UsageLimits {
  maxObjects?: number;
  maxBytes?: number;
  /** Requests a second. */
  maxRequestRate?: number;
}

/** What a limit that cannot be read "must be". */
export const QUANTITY_RULES: Record<keyof UsageLimits, string> = {
  maxObjects: 'a whole number above zero, such as 5000',
  maxBytes: 'a size, such as 200Mi or 1Gi',
  maxRequestRate: 'a whole number of requests a second above zero, such as 50',
};

const UNITS = { Ti: 2 ** 40, T: 1e12, Gi: 2 ** 30, G: 1e9, Mi: 2 ** 20, M: 1e6, Ki: 2 ** 10, k: 1e3 };
const QUANTITY = /^(\d{1,16}(?:\.\d{1,9})?)(k|Ki|[MGT]i?)?$/;

/** A Kubernetes quantity, such as `200Mi` or `5k`, rounded down to a whole number. NaN unless that is at least 1. */
export function parseQuantity(text: string): number {
  const [, amount, unit] = QUANTITY.exec(text.trim()) ?? [];
  const value = Number(amount) * (unit ? UNITS[unit as keyof typeof UNITS] : 1);
  // Binary fractions put 4.35M a hair under its value.
  const whole = Math.floor(value + 1e-6);
  return whole >= 1 && Number.isSafeInteger(whole) && (unit || whole === value) ? whole : NaN;
}

/** In the largest unit that gives a whole number. */
export function formatQuantity(value: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, each]) => value % each === 0) ?? ['', 1];
  return `${value / size}${unit}`;
}

function annotated(itsClass: KubeObject | undefined, key: string, parse: (text: string) => number): number | undefined {
  const text = itsClass?.metadata.annotations?.[key];
  return text === undefined ? undefined : parse(text);
}

export function usageLimitsOf(itsClass: KubeObject | undefined): UsageLimits {
  return {
    maxObjects: annotated(itsClass, LIMIT_ANNOTATIONS.maxObjects, parseQuantity),
    maxBytes: annotated(itsClass, LIMIT_ANNOTATIONS.maxBytes, parseQuantity),
    maxRequestRate: annotated(itsClass, LIMIT_ANNOTATIONS.maxRequestRate, parseQuantity),
  };
}

/** How long a control plane of the class may go unused before it expires, in seconds. */
export function maxIdleOf(itsClass: KubeObject | undefined): number | undefined {
  return annotated(itsClass, LIMIT_ANNOTATIONS.maxIdle, (text) => parseDuration(text) ?? NaN);
}

export function isDefaultClass(itsClass: KubeObject | undefined): boolean {
  return itsClass?.metadata.annotations?.[DEFAULT_CLASS_ANNOTATION] === 'true';
}
