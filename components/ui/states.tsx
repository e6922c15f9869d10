import type { UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, CircleDashed, Inbox, Lock, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { isAppError, messageOf } from '@/lib/errors';
import { fleetDoubt } from '@/lib/migration/doubt';
import { askForRole } from '@/lib/rbac/roles';
import { isTransient } from '../api/client';
import { useSession } from '../api/queries';
import { Button } from './button';
import { useInCluster } from './own-cluster';

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  /** It says that the fleet has none of something, and so gives way while Planedeck cannot know that. */
  aboutFleet?: boolean;
  children?: ReactNode;
}

export function EmptyState({ icon: Icon = Inbox, title, aboutFleet, children }: EmptyProps): ReactNode {
  if (aboutFleet) return <FleetEmptyState {...{ icon: Icon, title, children }} />;
  return (
    <div className="grid justify-items-center gap-2 px-6 py-14 text-center">
      <Icon aria-hidden className="size-6 text-muted" strokeWidth={1.5} />
      <p className="font-medium wrap-anywhere">{title}</p>
      <div className="grid max-w-md justify-items-center gap-3 wrap-anywhere text-muted">{children}</div>
    </div>
  );
}

function FleetEmptyState(props: EmptyProps): ReactNode {
  const session = useSession();
  if (session.isPending) return <Loading />;
  const doubt = session.data && fleetDoubt(session.data);
  return doubt ? (
    <EmptyState icon={CircleDashed} title="Planedeck cannot tell just now">
      {doubt}
    </EmptyState>
  ) : (
    <EmptyState {...props} />
  );
}

export function NoAccess(): ReactNode {
  return (
    <EmptyState icon={Lock} title="You are not a member of any tenant">
      {askForRole('viewer')} You need the permission &quot;list&quot; on control planes.
    </EmptyState>
  );
}

export function ErrorState({ error, retry }: { error: unknown; retry(): void }): ReactNode {
  const inCluster = useInCluster();
  if (isAppError(error, 'Forbidden')) {
    return (
      <EmptyState icon={Lock} title={`You do not have access${inCluster}`}>
        {error.message}
      </EmptyState>
    );
  }
  // Trying again would give the same.
  if (isAppError(error, 'Invalid'))
    return (
      <EmptyState icon={CircleAlert} title="Correct what you typed">
        <p role="alert">{error.message}</p>
      </EmptyState>
    );
  if (isAppError(error, 'NotFound')) return <EmptyState title={`Not found${inCluster}`}>{error.message}</EmptyState>;
  return (
    <EmptyState icon={CircleAlert} title="This could not be loaded">
      <p role="alert">{messageOf(error)}</p>
      <Button onClick={retry}>Try again</Button>
    </EmptyState>
  );
}

/** In place of a list whose filter was refused, when the filter's field says why. */
export function InvalidFilter(): ReactNode {
  return <EmptyState icon={CircleAlert} title="Correct the filter that is marked above" />;
}

export function Loading(): ReactNode {
  return (
    <div role="status" aria-label="Loading" className="grid gap-3 p-4">
      {['w-3/4', 'w-full', 'w-5/6', 'w-2/3'].map((width) => (
        <div key={width} className={`h-5 rounded bg-raised motion-safe:animate-pulse ${width}`} />
      ))}
    </div>
  );
}

/** What may be shown of a query. An outage leaves the last data up, under the shell's banner; a refusal takes it down. */
export function shownData<Data>({ data, error }: UseQueryResult<Data>): Data | undefined {
  return !error || isTransient(error) ? data : undefined;
}

export function Loaded<Data>({
  query,
  children,
}: {
  query: UseQueryResult<Data>;
  children(data: Data): ReactNode;
}): ReactNode {
  const data = shownData(query);
  if (data !== undefined) return children(data);
  return query.error ? <ErrorState error={query.error} retry={() => void query.refetch()} /> : <Loading />;
}
