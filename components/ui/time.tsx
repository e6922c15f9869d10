import { useSyncExternalStore, type ReactNode } from 'react';

const TICK_MS = 5_000;
const UNITS = [
  ['d', 86_400],
  ['h', 3_600],
  ['m', 60],
] as const;

function subscribe(listener: () => void): () => void {
  const timer = setInterval(() => document.hidden || listener(), TICK_MS);
  return () => clearInterval(timer);
}

const tick = (): number => Math.floor(Date.now() / TICK_MS) * TICK_MS;

export function useNow(): number {
  return useSyncExternalStore(subscribe, tick, tick);
}

/** "3h ago" or "in 23h", with the full time on hover. */
export function RelativeTime({ at }: { at: string }): ReactNode {
  // The server knows neither the reader's clock nor their time zone, so its HTML leaves the time out.
  const now = useSyncExternalStore(subscribe, tick, () => undefined);
  if (now === undefined) return null;
  const seconds = (Date.parse(at) - now) / 1000;
  if (Number.isNaN(seconds)) return <span className="text-muted">unknown</span>;
  // An expiry that was just set a day ahead is "in 1d", and one set two hours ahead is "in 2h".
  const [unit, size] = UNITS.find(([, length]) => (seconds > 0 ? seconds / 0.98 : -seconds) >= length) ?? [];
  const amount = size && `${(seconds > 0 ? Math.round : Math.floor)(Math.abs(seconds) / size)}${unit}`;
  const past = amount ? `${amount} ago` : 'just now';
  const soon = seconds > (2 * TICK_MS) / 1000 ? 'in under a minute' : 'just now';
  const future = amount ? `in ${amount}` : soon;
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()} className="whitespace-nowrap tabular-nums">
      {seconds > 0 ? future : past}
    </time>
  );
}
