import { History } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { ACTIVITY_CAP, type ActivityEntry } from '@/lib/activity/record';
import type { ActivityQuery } from '@/lib/activity/requests';
import { controlPlanePage } from '@/lib/paths';
import { useCall } from '../api/client';
import { AS_TYPED } from '../api/queries';
import { Input, Select } from '../ui/field';
import { Shortened } from '../ui/identifier';
import { EmptyState, Loaded } from '../ui/states';
import { Tag } from '../ui/status';
import { RelativeTime } from '../ui/time';
import { useUrlState } from '../ui/use-url-state';

/** A download changes nothing in the cluster, so it sends no notice. */
const POLL_MS = 5_000;

/** Without a namespace, the latest of everything that the user may see. */
export function ActivityList(query: ActivityQuery): ReactNode {
  const isFiltered = query.user ?? query.source;
  const activity = useCall('GET /activity', { query }, { ...AS_TYPED, refetchInterval: POLL_MS });
  return (
    <Loaded query={activity}>
      {({ items }) =>
        items.length === 0 ? (
          <EmptyState icon={History} title={isFiltered ? 'Nothing matches' : 'No activity yet'}>
            {query.user
              ? 'Give the whole name. A named token goes by token:NAME.'
              : 'What is done in Planedeck, or with kubectl through it, is listed here. What is done with the shared kubeconfig is not.'}
          </EmptyState>
        ) : (
          <ol aria-label="Activity" className="divide-y">
            {items.filter(isFirstTelling).map((entry, index) => (
              <Row key={index} entry={entry} known={query} />
            ))}
          </ol>
        )
      }
    </Loaded>
  );
}

const SOURCES = { planedeck: 'In Planedeck', kubectl: 'With kubectl' };

/** All that is kept of a namespace or a control plane, with filters. */
export function FilteredActivity(place: Pick<ActivityQuery, 'namespace' | 'controlPlane'>): ReactNode {
  const [{ user = '', source }, update] = useUrlState<'user' | 'source'>();
  const chosen = source === 'planedeck' || source === 'kubectl' ? source : undefined;
  return (
    <>
      <div className="grid grid-cols-2 gap-2 border-b p-2 sm:grid-cols-[16rem_12rem]">
        <Input
          aria-label="User"
          placeholder="Filter by user"
          value={user}
          onChange={({ target }) => update({ user: target.value })}
        />
        <Select
          aria-label="Done"
          none="Everything"
          options={Object.entries(SOURCES)}
          value={chosen ?? ''}
          onChange={(value) => update({ source: value })}
        />
      </div>
      <ActivityList {...place} user={user.trim() || undefined} source={chosen} limit={ACTIVITY_CAP} />
    </>
  );
}

/** A change to the tree is recorded for both the project and its parent, and a list of everything has the two. */
function isFirstTelling(
  { at, user, action, restricted, controlPlane }: ActivityEntry,
  index: number,
  all: ActivityEntry[],
): boolean {
  if (restricted || controlPlane) return true;
  return all.findIndex((each) => each.at === at && each.user === user && each.action === action) === index;
}

function Row({ entry, known }: { entry: ActivityEntry; known: ActivityQuery }): ReactNode {
  const { at, user, action, request, namespace, controlPlane, count } = entry;
  const place = [known.namespace ? undefined : namespace, known.controlPlane ? undefined : controlPlane]
    .filter(Boolean)
    .join('/');
  return (
    <li className="flex flex-wrap items-baseline gap-x-4 gap-y-0.5 px-4 py-2.5 wrap-anywhere">
      <span title={request} className="min-w-0 flex-1 basis-64">
        <span className="font-mono font-medium">{user}</span> {action} {entry.level && <Tag>kubectl</Tag>}
      </span>
      <span className="flex min-w-0 items-baseline gap-x-4 text-xs text-muted">
        {place && controlPlane ? (
          <Link href={controlPlanePage({ namespace, name: controlPlane })} className="flex max-w-56 min-w-0 link">
            <Shortened value={place} />
          </Link>
        ) : (
          place && (
            <span className="flex max-w-56 min-w-0">
              <Shortened value={place} />
            </span>
          )
        )}
        <span className="shrink-0">
          {count && `${count} times, last `}
          <RelativeTime at={at} />
        </span>
      </span>
    </li>
  );
}
