import clsx from 'clsx';
import { History, TriangleAlert } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { mergeSources, type ActivityEntry } from '@/lib/activity/record';
import type { ActivityFilter } from '@/lib/activity/requests';
import { controlPlanePage } from '@/lib/paths';
import { pipelineKey, pipelineOfUser } from '@/lib/rbac/pipelines';
import { useCall } from '../api/client';
import { Shortened } from '../ui/identifier';
import { EmptyState, Loaded } from '../ui/states';
import { Tag } from '../ui/status';
import { RelativeTime } from '../ui/time';

/** A download changes nothing in the cluster, so it sends no notice. */
export const ACTIVITY_POLL_MS = 5_000;

export type Place = Pick<ActivityFilter, 'namespace' | 'controlPlane'>;

/** The latest of everything that the user may see. A script's kubectl gets no more than half of the rows. */
export function LatestActivity({ limit }: { limit: number }): ReactNode {
  const polled = { refetchInterval: ACTIVITY_POLL_MS };
  const own = useCall('GET /activity', { query: { source: 'planedeck', limit } }, polled);
  const kubectl = useCall('GET /activity', { query: { source: 'kubectl', limit } }, polled);
  return (
    <Loaded query={own}>
      {(first) => (
        <Loaded query={kubectl}>
          {(second) => {
            const items = mergeSources(first.items, second.items, limit);
            return (
              <>
                <Caveats texts={[first.incomplete ?? second.incomplete]} />
                {items.length > 0 ? <ActivityRows items={items} known={{}} /> : !first.incomplete && <NoActivity />}
              </>
            );
          }}
        </Loaded>
      )}
    </Loaded>
  );
}

export function NoActivity(): ReactNode {
  return (
    <EmptyState icon={History} title="No activity yet">
      What is done in Planedeck, or with kubectl through it, is listed here. What is done with the shared kubeconfig is
      not.
    </EmptyState>
  );
}

export function Caveats({ texts }: { texts: (string | undefined)[] }): ReactNode {
  return texts.filter(Boolean).map((text) => (
    <p key={text} role="status" className="flex gap-2.5 border-b bg-warn/6 px-4 py-2.5 wrap-anywhere">
      <TriangleAlert aria-hidden className="mt-0.5 size-4 shrink-0 text-warn" />
      {text}
    </p>
  ));
}

export function ActivityRows({ items, known }: { items: ActivityEntry[]; known: Place }): ReactNode {
  return (
    <ol aria-label="Activity" className="divide-y">
      {items.filter(isFirstTelling).map((entry, index) => (
        <Row key={index} entry={entry} known={known} />
      ))}
    </ol>
  );
}

/** A change to the tree is recorded for both the project and its parent, so a list of all tenants would show it twice. */
function isFirstTelling(
  { at, user, action, restricted, controlPlane }: ActivityEntry,
  index: number,
  all: ActivityEntry[],
): boolean {
  if (restricted || controlPlane) return true;
  return all.findIndex((each) => each.at === at && each.user === user && each.action === action) === index;
}

function Row({ entry, known }: { entry: ActivityEntry; known: Place }): ReactNode {
  const { at, user, action, request, namespace, controlPlane, count } = entry;
  const pipeline = pipelineOfUser(user);
  const place = [known.namespace ? undefined : namespace, known.controlPlane ? undefined : controlPlane]
    .filter(Boolean)
    .join('/');
  return (
    <li
      className={clsx(
        'flex flex-wrap items-baseline gap-x-4 gap-y-0.5 px-4 py-2.5 wrap-anywhere',
        entry.gap && 'bg-warn/6',
      )}
    >
      <span title={request} className="min-w-0 flex-1 basis-64">
        {pipeline && 'The pipeline '}
        <span title={pipeline && user} className="font-mono font-medium">
          {pipeline ? pipelineKey(pipeline) : user}
        </span>{' '}
        {action} {entry.run && <Tag>{`run ${entry.run}`}</Tag>} {entry.level && <Tag>kubectl</Tag>}
        {entry.gap && <Tag>Gap</Tag>}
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
