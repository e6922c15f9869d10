import { Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { EventView } from '@/lib/kube/api';
import { EmptyState } from './states';
import { RelativeTime } from './time';

export function EventList({ events, note }: { events: EventView[]; note?: string }): ReactNode {
  if (events.length === 0)
    return <EmptyState title="No recent events">Kubernetes keeps them for about an hour. {note}</EmptyState>;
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
