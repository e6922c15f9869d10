import { ChevronLeft, ChevronRight, History } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ACTIVITY_CAP } from '@/lib/activity/record';
import type { ActivityFilter, ActivityList } from '@/lib/activity/requests';
import { formatDuration } from '@/lib/duration';
import { plural } from '@/lib/numbers';
import { send, useCall } from '../api/client';
import { AS_TYPED, useSession } from '../api/queries';
import { Button } from '../ui/button';
import { SelectField, TextField, type LabelledProps } from '../ui/field';
import { fieldError } from '../ui/form';
import { EmptyState, InvalidFilter, Loaded } from '../ui/states';
import { useUrlState, type UrlState } from '../ui/use-url-state';
import { ACTIVITY_POLL_MS, ActivityRows, Caveats, NoActivity, type Place } from './activity-list';
import { DownloadButton } from './export-button';

const SOURCES = { planedeck: 'In Planedeck', kubectl: 'With kubectl' };
const DAY = 86_400;
/** A search may go through much of the store. */
const SEARCH_POLL_MS = 15_000;

const TYPED = ['tenant', 'user', 'action', 'since', 'until'] as const;
type Key = (typeof TYPED)[number] | 'source' | 'cursor';

/** All that is kept of a control plane, a namespace or the fleet, with filters and pages in the URL. */
export function FilteredActivity(place: Place): ReactNode {
  const [state, update] = useUrlState<Key>();
  const isAdmin = useSession().data?.platformAdmin;
  const { source, cursor } = state;
  const given = (key: Key): string | undefined => state[key]?.trim() || undefined;
  const tenant = place.namespace ? undefined : given('tenant');
  const chosen = {
    user: given('user'),
    action: given('action'),
    source: source === 'planedeck' || source === 'kubectl' ? source : undefined,
    since: given('since'),
    until: given('until'),
  } satisfies ActivityFilter;
  const filter = { ...place, ...chosen, ...(tenant && { namespace: tenant, includeDeleted: isAdmin || undefined }) };
  const isFiltered = Boolean(tenant) || Object.values(chosen).some(Boolean);
  const activity = useCall(
    'GET /activity',
    { query: { ...filter, cursor } },
    {
      ...AS_TYPED,
      refetchInterval: !cursor && (isFiltered ? SEARCH_POLL_MS : ACTIVITY_POLL_MS),
      ...((cursor || isFiltered) && { meta: { follows: 'session' } }),
    },
  );

  // A cursor leads only to older entries, so the way back is remembered. After a reload it leads to the newest.
  const [newer, setNewer] = useState<Record<string, string | undefined>>({});
  const change = (changes: UrlState<Key>): void => {
    setNewer({});
    update({ ...changes, cursor: undefined });
  };
  const errorAt = (key: Key): string | undefined =>
    state[key] ? fieldError(activity.error, key === 'tenant' ? 'namespace' : key) : undefined;
  const isInvalid = TYPED.some(errorAt);
  const bind = (key: Key): Omit<LabelledProps, 'label'> => ({
    error: errorAt(key),
    value: state[key] ?? '',
    onChange: (value) => change({ [key]: value }),
  });

  return (
    <>
      <div className="grid grid-cols-2 items-start gap-2 border-b p-3 sm:grid-cols-[repeat(auto-fit,minmax(9rem,1fr))]">
        {!place.namespace && <TextField label="Tenant" placeholder="Any" {...bind('tenant')} />}
        <TextField label="User" placeholder="Anyone" {...bind('user')} />
        <TextField label="Action" placeholder="For example, deleted" {...bind('action')} />
        <TextField label="From (UTC)" type="date" {...bind('since')} />
        <TextField label="To (UTC)" type="date" {...bind('until')} />
        <SelectField
          label="Done"
          none="Everything"
          options={Object.entries(SOURCES)}
          {...bind('source')}
          value={chosen.source ?? ''}
        />
      </div>
      {isInvalid ? (
        <InvalidFilter />
      ) : (
        <Loaded query={activity}>
          {(page) => (
            <>
              <Caveats texts={[page.incomplete, page.delayed]} />
              {page.items.length > 0 ? (
                <ActivityRows items={page.items} known={place} />
              ) : (
                !page.incomplete && (
                  <Nothing isFiltered={isFiltered} isPaged={Boolean(cursor)} page={page} user={chosen.user} />
                )
              )}
            </>
          )}
        </Loaded>
      )}
      <div className="flex flex-wrap items-center gap-2 border-t py-1.5 pr-1.5 pl-4">
        <p className="min-w-0 flex-1 basis-64 text-xs text-muted">{activity.data && reachOf(activity.data)}</p>
        <DownloadButton
          disabled={isInvalid}
          fileName={`activity-${[filter.namespace ?? 'fleet', place.controlPlane].filter(Boolean).join('_')}.csv`}
          request={() => send('GET /activity.csv', { query: filter })}
        >
          Export CSV
        </DownloadButton>
        <nav aria-label="Pages" className="flex gap-1">
          <Button tone="quiet" repeats disabled={!cursor} onClick={() => update({ cursor: newer[cursor ?? ''] })}>
            <ChevronLeft /> Newer
          </Button>
          <Button
            tone="quiet"
            repeats
            disabled={!activity.data?.next}
            onClick={() => {
              const next = activity.data?.next;
              if (!next || activity.isPlaceholderData) return;
              setNewer({ ...newer, [next]: cursor });
              update({ cursor: next });
            }}
          >
            Older <ChevronRight />
          </Button>
        </nav>
      </div>
    </>
  );
}

interface NothingProps {
  isFiltered: boolean;
  isPaged: boolean;
  page: ActivityList;
  user?: string;
}

function Nothing({ isFiltered, isPaged, page, user }: NothingProps): ReactNode {
  if (page.next)
    return (
      <EmptyState icon={History} title="Nothing so far">
        Choose Older to search further back, or narrow the dates.
      </EmptyState>
    );
  if (isPaged) return <EmptyState icon={History} title="Nothing older" />;
  if (!isFiltered) return <NoActivity />;
  return (
    <EmptyState icon={History} title="Nothing matches">
      {user ? 'Enter the full name. For a named token, enter token:NAME.' : 'Try fewer filters, or other dates.'}
    </EmptyState>
  );
}

function reachOf({ retention, oldestAt }: ActivityList): string {
  if (retention)
    return `Activity is kept for ${retention % DAY ? formatDuration(retention) : plural(retention / DAY, 'day')}.`;
  const limit = `Planedeck has no store, so each tenant keeps only its last ${ACTIVITY_CAP} changes and ${ACTIVITY_CAP} kubectl entries.`;
  return oldestAt
    ? `${limit} This goes back to ${new Date(oldestAt).toLocaleString()}, and less far for a busy user.`
    : limit;
}
