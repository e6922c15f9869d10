import type { ReactNode } from 'react';
import { splitTimes } from '@/lib/findings/times';
import { RelativeTime } from '../ui/time';
import { useIsHydrated } from '../ui/use-is-hydrated';

/** A finding or a check gives its times in UTC for programs. A person gets "in 3h", or else the time in their own zone. */
export function WithTimes({ text = '' }: { text: string | undefined }): ReactNode {
  // The server knows neither the reader's clock nor their time zone.
  if (!useIsHydrated()) return text;
  return splitTimes(text).map((part, index) => {
    if (typeof part === 'string') return part;
    return part.isRelative ? <RelativeTime key={index} at={part.at} /> : new Date(part.at).toLocaleString();
  });
}
