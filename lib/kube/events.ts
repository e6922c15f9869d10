import type { EventView } from './api';
import type { CoreEvent } from './core';
import { compareText } from './object';

/** Latest first. */
export function eventViews(events: CoreEvent[]): EventView[] {
  const views = events.map((event) => ({
    id: event.metadata.name,
    type: event.type ?? 'Normal',
    reason: event.reason ?? '',
    message: event.message ?? '',
    count: event.count ?? 1,
    lastSeenAt: event.lastTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp ?? '',
  }));
  return views.sort((a, b) => compareText(b.lastSeenAt, a.lastSeenAt) || compareText(b.id, a.id));
}
