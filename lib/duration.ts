import { AppError } from './errors';

const UNITS = { d: 86_400, h: 3_600, m: 60, s: 1 };

export const LONGEST_LIFETIME = 3650 * UNITS.d;

export const DURATION = /^(\d{1,6})([smhd])$/;
const DURATION_RULE = 'a number and one of the units s, m, h and d, such as 90m, 12h or 30d';

/** In seconds. Undefined for anything else, and for zero. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = DURATION.exec(text.trim()) ?? [];
  return Number(amount) * UNITS[unit as keyof typeof UNITS] || undefined;
}

/** What a text that `parseDuration` refuses "must be". */
export function durationRuleFor(text: string): string {
  const [, amount] = /^(\d+)[smhd]$/.exec(text.trim()) ?? [];
  if (amount === undefined) return DURATION_RULE;
  return Number(amount) === 0 ? 'longer than zero' : 'written with at most six digits';
}

/** In the largest unit that gives a whole number. */
export function formatDuration(seconds: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, length]) => seconds % length === 0) ?? ['s', 1];
  return `${seconds / size}${unit}`;
}

/** A form's field in seconds, or undefined if it is empty. */
export function secondsIn(text: string, field: string): number | undefined {
  const seconds = parseDuration(text);
  if (text.trim() !== '' && !seconds) throw new AppError('Invalid', `It must be ${durationRuleFor(text)}.`, { field });
  if (seconds && seconds > LONGEST_LIFETIME)
    throw new AppError('Invalid', `It must be at most ${formatDuration(LONGEST_LIFETIME)}.`, { field });
  return seconds;
}
