import { AppError } from './errors';

const UNITS = { d: 86_400, h: 3_600, m: 60, s: 1 };

export const LONGEST_LIFETIME = 3650 * UNITS.d;

export const DURATION = /^(\d{1,6})([smhd])$/;
export const DURATION_RULE = 'a number and one of the units s, m, h and d, such as 90m, 12h or 30d';

/** In seconds. Undefined for anything else, and for zero. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = DURATION.exec(text.trim()) ?? [];
  return Number(amount) * UNITS[unit as keyof typeof UNITS] || undefined;
}

/** In the largest unit that gives a whole number. */
export function formatDuration(seconds: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, length]) => seconds % length === 0) ?? ['s', 1];
  return `${seconds / size}${unit}`;
}

/** A form's field in seconds, or undefined if it is empty. */
export function secondsIn(text: string, field: string): number | undefined {
  const seconds = parseDuration(text);
  if (text.trim() !== '' && !seconds) throw new AppError('Invalid', `It must be ${DURATION_RULE}.`, { field });
  if (seconds && seconds > LONGEST_LIFETIME)
    throw new AppError('Invalid', `It must be at most ${formatDuration(LONGEST_LIFETIME)}.`, { field });
  return seconds;
}
