/* Times here are seconds since 1970, and days are whole days since then, in UTC. */

export const USAGE_DAYS = 30;
export const DAY = 86_400;

export const dayOf = (time: number): number => Math.floor(time / DAY);
export const firstDayAt = (now: number): number => dayOf(now) - USAGE_DAYS + 1;
export const secondsOf = (timestamp: string | undefined): number => Math.floor(Date.parse(timestamp ?? '') / 1000);
export const timestampOf = (time: number): string => new Date(time * 1000).toISOString();

/** What is kept for one day. The first three add up, and the others are the day's last measurement. */
export const [REQUESTS, ERRORS, SECONDS, OBJECTS, BYTES, FIELDS] = [0, 1, 2, 3, 4, 5];
export const UNMEASURED = -1;
const EMPTY_DAY = [0, 0, 0, UNMEASURED, UNMEASURED];

/** A run of days as it is stored and cached. As text it takes a fraction of the memory that arrays would. */
export interface StoredDays {
  first: number;
  /** The five numbers of each day from `first` on, joined by commas. */
  days: string;
}

export const DAYS_PATTERN = /^((-1|0|[1-9]\d{0,15})(,(?!$)|$))*$/;

/** One control plane's figures, by day. */
export class Days {
  private first: number;
  private readonly values: number[];

  constructor({ first, days }: StoredDays = { first: 0, days: '' }) {
    this.first = first;
    this.values = JSON.parse(`[${days}]`) as number[];
  }

  get(day: number, field: number): number {
    const value = day < this.first ? undefined : this.values[(day - this.first) * FIELDS + field];
    return value ?? (field < OBJECTS ? 0 : UNMEASURED);
  }

  set(day: number, field: number, value: number): void {
    if (value === this.get(day, field)) return;
    if (this.values.length === 0) this.first = day;
    for (; this.first > day; this.first--) this.values.unshift(...EMPTY_DAY);
    while (this.values.length < (day - this.first + 1) * FIELDS) this.values.push(...EMPTY_DAY);
    this.values[(day - this.first) * FIELDS + field] = value;
  }

  add(day: number, field: number, amount: number): void {
    if (amount !== UNMEASURED) this.set(day, field, Math.max(0, this.get(day, field)) + amount);
  }

  addAll(other: Days): void {
    other.values.forEach((value, at) => this.add(other.first + Math.floor(at / FIELDS), at % FIELDS, value));
  }

  forgetMeasurements(): void {
    for (let at = 0; at < this.values.length; at++) if (at % FIELDS >= OBJECTS) this.values[at] = UNMEASURED;
  }

  /** Without the days before `from`, and the empty ones that then come first. */
  stored(from: number): StoredDays {
    const start = Math.max(0, from - this.first) * FIELDS;
    const filled = this.values.findIndex((value, at) => at >= start && value !== EMPTY_DAY[at % FIELDS]);
    if (filled < 0) return { first: 0, days: '' };
    const skipped = Math.floor(filled / FIELDS);
    return { first: this.first + skipped, days: this.values.slice(skipped * FIELDS).join() };
  }
}

/** Shares a time out between the days that it covers. */
export function eachDayOf(from: number, to: number, visit: (day: number, seconds: number) => void): void {
  for (let day = dayOf(from); from < to && day * DAY < to; day++)
    visit(day, Math.min(to, (day + 1) * DAY) - Math.max(from, day * DAY));
}
