'use client';

import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { useCall } from '../api/client';
import { Card } from '../ui/card';
import { EventList } from '../ui/event-list';
import { Loaded } from '../ui/states';
import { useRouteRef } from '../ui/use-route-ref';

/** Events are not in the watch cache, so they send no notice. */
const POLL_MS = 5_000;
const NO_OPERATOR_EVENTS = "kplane's operator writes none: see the conditions on the Overview tab.";

export function Events(): ReactNode {
  const events = useCall(`GET ${CP}/{name}/events`, { params: useRouteRef() }, { refetchInterval: POLL_MS });
  return (
    <Card flush>
      <Loaded query={events}>{({ items }) => <EventList events={items} note={NO_OPERATOR_EVENTS} />}</Loaded>
    </Card>
  );
}
