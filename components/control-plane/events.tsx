'use client';

import { Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { EventView, List } from '@/lib/api/responses';
import { Card } from '../ui/card';
import { EmptyState, Loaded } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { useControlPlaneQuery } from './queries';

/** Events are not in the watch cache, so they send no notice. */
const POLL_MS = 5_000;

export function Events(): ReactNode {
  const events = useControlPlaneQuery<List<EventView>>('/events', { refetchInterval: POLL_MS });
  return (
    <Card flush>
      <Loaded query={events}>{({ items }) => <EventList events={items} />}</Loaded>
    </Card>
  );
}

export function EventList({ events }: { events: EventView[] }): ReactNode {
  if (events.length === 0)
    return <EmptyState title="No recent events">Kubernetes keeps them for about an hour.</EmptyState>;
  return (
    <ul className="divide-y">
      {events.map((event) => (
        <EventRow key={event.id} event={event} />
      ))}
    </ul>
  );
}

function EventRow({ event: { type, reason, message, count, lastSeenAt } }: { event: EventView }): ReactNode {
  return (
    <li className="flex flex-wrap items-baseline gap-x-4 gap-y-0.5 px-4 py-2.5 wrap-anywhere">
      <span className="flex w-20 items-baseline gap-1.5 text-muted">
        {type === 'Warning' ? (
          <TriangleAlert aria-hidden className="size-3.5 self-center text-warn" />
        ) : (
          <Info aria-hidden className="size-3.5 self-center" />
        )}
        {type}
      </span>
      <span className="w-52 font-mono font-medium">{reason}</span>
      <span className="min-w-0 flex-1 basis-64">{message}</span>
      <span className="text-xs text-muted">
        {count > 1 && `${count} times, last `}
        <RelativeTime at={lastSeenAt} />
      </span>
    </li>
  );
}
