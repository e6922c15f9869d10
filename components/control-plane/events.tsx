'use client';

import type { ReactNode } from 'react';
import type { EventView } from '@/lib/kube/events';
import type { List } from '@/lib/schemas/replies';
import { Card } from '../ui/card';
import { EventList } from '../ui/event-list';
import { Loaded } from '../ui/states';
import { useControlPlaneQuery } from './queries';

/** Events are not in the watch cache, so they send no notice. */
const POLL_MS = 5_000;
const NO_OPERATOR_EVENTS = "kplane's operator writes none: see the conditions on the Overview tab.";

export function Events(): ReactNode {
  const events = useControlPlaneQuery<List<EventView>>('/events', { refetchInterval: POLL_MS });
  return (
    <Card flush>
      <Loaded query={events}>{({ items }) => <EventList events={items} note={NO_OPERATOR_EVENTS} />}</Loaded>
    </Card>
  );
}
