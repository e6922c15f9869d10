import { CircleAlert, Unlink } from 'lucide-react';
import type { ReactNode } from 'react';
import { AppError } from '@/lib/errors';
import { switchUrl } from '@/lib/links/link';
import type { MergedPage } from '@/lib/links/merged';
import {
  chosenBy,
  explain,
  missingOf,
  namesOf,
  originToOpen,
  STATE_WORDS,
  warningsOf,
  type Standing,
} from '@/lib/links/standing';
import { useSession } from '../api/queries';
import { Button, buttonClass } from '../ui/button';
import { Callout, Callouts } from '../ui/callout';
import { Card } from '../ui/card';
import { Pager } from '../ui/pager';
import { EmptyState, ErrorState, Loading } from '../ui/states';
import { Tabs } from '../ui/tabs';
import { ClusterList } from './cluster-list';
import { LinkedUrl } from './home-link';
import { Page } from './page';

const TITLE = 'All clusters';
const TABS = [
  { name: 'Fleet', href: '/clusters' },
  { name: 'Findings', href: '/clusters/findings' },
];

interface Props {
  standings: Standing[];
  /** The filter by cluster, such as `dev,prod`. */
  filter: string | undefined;
  onFilter(filter: string | undefined): void;
  /** The same list in a single Planedeck. */
  path: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function ClustersFrame({ standings, filter, onFilter, path, actions, children }: Props): ReactNode {
  const session = useSession().data;
  if (session && !session.named?.links.length)
    return (
      <Page title={TITLE}>
        <Card flush>
          <EmptyState icon={Unlink} title="No other cluster is linked">
            <p>
              A platform admin can link another cluster&apos;s Planedeck by starting both with <code>--name</code> and{' '}
              <code>--link</code>.
            </p>
          </EmptyState>
        </Card>
      </Page>
    );

  const names = standings.map(({ cluster }) => cluster.name);
  const { chosen, unknown } = chosenBy(filter, names);
  const choose = (next: string[]): void => onFilter(next.length < names.length ? next.join(',') : undefined);
  return (
    <Page
      title={TITLE}
      description="Each row leads to its own cluster's Planedeck, where changes are made."
      actions={actions}
    >
      <Tabs label={TITLE} tabs={TABS} query={filter ? { cluster: filter } : undefined} />
      <div className="min-h-9">
        <ClusterList standings={standings} chosen={chosen} onChoose={choose} />
      </div>
      {session && unknown.length > 0 && (
        <Callout tone="warn" action={<Button onClick={() => choose(chosen)}>Correct the filter</Button>}>
          The filter names {unknown.join(', ')}, which this Planedeck has no link to.
        </Callout>
      )}
      <Callouts tone="warn" texts={warningsOf(standings)} />
      {!refusalOf(standings) &&
        standings.map((standing) => (
          <Trouble key={standing.cluster.name} standing={standing} here={names[0] ?? ''} path={path} />
        ))}
      {children}
    </Page>
  );
}

function Trouble({ standing, here, path }: { standing: Standing; here: string; path: string }): ReactNode {
  const { cluster, state, reply } = standing;
  const better = originToOpen(standing, location.origin);
  const text = better
    ? `Its link is to ${cluster.origin}, which a browser treats as a different site from ${location.hostname}. Open this page at ${better}.`
    : explain(standing, `${here}=${location.origin}`);
  if (!text) return null;
  const action = cluster.origin && (
    <a href={switchUrl(cluster.origin, path)} target="_blank" rel="noreferrer" className={buttonClass()}>
      {state === 'signed-out' ? 'Sign in' : 'Open it'}
      <span className="sr-only"> ({cluster.name}, in a new tab)</span>
    </a>
  );
  return (
    <Callout tone="warn" title={`${cluster.name}: ${STATE_WORDS[state]}`} action={action}>
      {text} {!reply && `The list and its counts are partial: they leave out ${cluster.name}.`}
    </Callout>
  );
}

/** A filter that no cluster takes is the user's to correct, and no cluster's fault. */
export function refusalOf(standings: Standing[]): Standing | undefined {
  return standings.some(({ reply }) => reply) ? undefined : standings.find(({ state }) => state === 'invalid');
}

interface ListProps {
  standings: Standing[];
  page: MergedPage<unknown>;
  onMove(cursor: string): void;
  /** Shown only when every cluster has answered that it has nothing. */
  empty: ReactNode;
  children: ReactNode;
}

export function MergedList({ standings, page, onMove, empty, children }: ListProps): ReactNode {
  const { items, offset, total, previous, next } = page;
  const missing = missingOf(standings);
  if (items.length > 0)
    return (
      <>
        <LinkedUrl value={switchUrl}>{children}</LinkedUrl>
        <Pager
          offset={offset}
          shown={items.length}
          total={missing.length > 0 ? undefined : total}
          onPrevious={previous === undefined ? undefined : () => onMove(previous)}
          onNext={next === undefined ? undefined : () => onMove(next)}
        />
      </>
    );

  const refusal = refusalOf(standings);
  if (refusal) return <ErrorState error={new AppError('Invalid', refusal.said ?? '')} retry={() => onMove('')} />;
  if (standings.length === 0 || missing.some(({ state }) => state === 'loading')) return <Loading />;
  if (total > 0)
    return (
      <EmptyState title="Nothing is left on this page">
        <Button onClick={() => onMove('')}>Go to the first page</Button>
      </EmptyState>
    );
  if (missing.length === 0) return empty;
  const answered = standings.filter(({ reply }) => reply);
  return (
    <EmptyState icon={CircleAlert} title={`Nothing can be listed from ${namesOf(missing)}`}>
      {answered.length > 0 && `There is nothing to list from ${namesOf(answered)}.`}
    </EmptyState>
  );
}
