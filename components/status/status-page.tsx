'use client';

import { CircleCheck, CircleX, RefreshCw, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Check } from '@/lib/status/api';
import { useCall } from '../api/client';
import { Page } from '../shared/page';
import { WithTimes } from '../shared/with-times';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Loaded } from '../ui/states';
import { Badge } from '../ui/status';
import { KeyCard } from './key-card';
import { RelinkCard } from './relink-card';

const LOOKS = {
  ok: { Icon: CircleCheck, word: 'OK', colour: 'text-good' },
  warning: { Icon: TriangleAlert, word: 'Warning', colour: 'text-warn' },
  failing: { Icon: CircleX, word: 'Failing', colour: 'text-bad' },
};

export function StatusPage(): ReactNode {
  const status = useCall('GET /status', {});
  return (
    <Page
      title="Status"
      description="How Planedeck and kplane are installed. planedeck doctor runs the same checks from a terminal."
      actions={
        <Button onClick={() => void status.refetch()} disabled={status.isFetching}>
          <RefreshCw aria-hidden /> Check again
        </Button>
      }
    >
      <KeyCard onDone={() => void status.refetch()} />
      <RelinkCard onDone={() => void status.refetch()} />
      <Card flush>
        <Loaded query={status}>
          {({ items }) => (
            <ul className="divide-y">
              {items.map((check) => (
                <CheckRow key={check.id} check={check} />
              ))}
            </ul>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}

function CheckRow({ check: { level, title, summary, details, remedy } }: { check: Check }): ReactNode {
  return (
    <li className="grid grid-cols-[6rem_minmax(0,1fr)] items-baseline gap-x-3 gap-y-1 px-4 py-3 md:grid-cols-[6rem_9rem_minmax(0,1fr)]">
      <Badge {...LOOKS[level]} />
      <h2 className="font-medium">{title}</h2>
      <div className="grid gap-1 wrap-anywhere max-md:col-span-2">
        <p>
          <WithTimes text={summary} />
        </p>
        {details?.map((detail) => (
          <p key={detail} className={detail.endsWith('.') ? undefined : 'font-mono text-xs'}>
            {detail}
          </p>
        ))}
        {remedy && <p className="whitespace-pre-line text-muted">{remedy}</p>}
      </div>
    </li>
  );
}
