import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Download, Play, RefreshCw } from 'lucide-react';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import type { CallInput, Route } from '@/lib/contract/client';
import type { AccessGain, ObjectChange, ObjectPlace, PlanView } from '@/lib/migration/api';
import { plural } from '@/lib/numbers';
import { migrationPath } from '@/lib/paths';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { listSome } from '@/lib/text';
import { callKey, plan } from '../api/client';
import { ON_DEMAND, useWriteDenial } from '../api/queries';
import { write } from '../api/use-change';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { DialogButton } from '../ui/dialog-button';
import { download } from '../ui/download';
import { ChangeDialog } from '../ui/change-dialog';
import { Shortened } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { SearchBox } from '../ui/field';
import { Loaded } from '../ui/states';
import { Issues, type ActionFor } from './issue-notice';

type Planned<R extends Route> = { route: R; body: CallInput<R>['body'] };

type Props = (Planned<'POST /migrations'> | Planned<'POST /moves'>) & {
  verb: 'migrate' | 'move';
  consequences: string;
  downloads?: ReactNode;
  actionFor?: ActionFor;
};

export function PlanReview(props: Props): ReactNode {
  const { route, body } = props;
  const query = useQuery({
    queryKey: callKey(route, { body }),
    queryFn: ({ signal }) => plan(route, { body }, signal),
    ...ON_DEMAND,
    // Leaving a field asks for a new plan, and the click that left it must still find its button.
    placeholderData: keepPreviousData,
  });
  const recheck = (
    <Button disabled={query.isFetching} onClick={() => void query.refetch()}>
      <RefreshCw /> Check again
    </Button>
  );
  return (
    <Loaded query={query}>
      {(plan) => <Plan {...props} plan={plan} isCurrent={!query.isPlaceholderData} recheck={recheck} />}
    </Loaded>
  );
}

function Plan(props: Props & { plan: PlanView; isCurrent: boolean; recheck: ReactNode }): ReactNode {
  const { plan, isCurrent, route, body, verb, consequences, downloads, actionFor, recheck } = props;
  const { blockers, warnings, changes, newNamespaces, routing } = plan;
  const [acknowledged, setAcknowledged] = useState<string[]>([]);
  const router = useRouter();
  const change = write(route, { body: { ...body, fingerprint: plan.fingerprint, acknowledge: acknowledged } });
  const standing = blockers.filter(({ code }) => !acknowledged.includes(code));
  const blocked = isCurrent && standing.length > 0 ? `Resolve ${plural(standing.length, 'blocker')} first.` : null;
  const denied = useWriteDenial() ?? blocked;
  const subject = plural(changes.filter(({ kind }) => kind === CONTROL_PLANES.kind).length, 'control plane');
  const title = `${verb === 'move' ? 'Move' : 'Migrate'} ${subject}`;
  const listed = (items: string[]): ReactNode => (items.length > 0 ? <code>{listSome(items, 12)}</code> : undefined);

  const newPlace = verb === 'move' && newNamespaces.length > 0 && (
    <Callout tone="warn" title={`There is no tenant ${newNamespaces.join()}`}>
      Check the spelling. The move would make a plain namespace of that name, with no members and no quota.
    </Callout>
  );

  const actions = (
    <div className="flex flex-wrap gap-2">
      {recheck}
      <Button onClick={() => download('plan.json', JSON.stringify(plan, null, 2), 'application/json')}>
        <Download /> Plan
      </Button>
      {downloads}
      <DialogButton
        tone="primary"
        denied={denied}
        dialog={
          <ChangeDialog
            title={title}
            name={verb}
            verb="Start"
            change={isCurrent && !blocked ? change : undefined}
            onDone={({ id }) => router.push(migrationPath(id))}
          >
            {!isCurrent && <Callout tone="info">The plan is being made again with your change.</Callout>}
            {blocked && <Callout tone="bad">{blocked}</Callout>}
            {newPlace}
            <p>{consequences}</p>
          </ChangeDialog>
        }
      >
        <Play /> {title}
      </DialogButton>
    </div>
  );
  return (
    <>
      <Card
        title={
          isCurrent ? `${plural(blockers.length, 'blocker')}, ${plural(warnings.length, 'warning')}` : 'Planning again…'
        }
        action={actions}
      >
        {newPlace}
        <Issues {...{ blockers, warnings, acknowledged, actionFor }} onAcknowledge={setAcknowledged} />
        <Facts
          facts={{
            'Also created': listed([...newNamespaces.map((name) => `Namespace ${name}`), ...routing.added]),
            Removed: listed(routing.removed),
          }}
        />
      </Card>
      <ChangesTable changes={changes} />
      <AccessTable access={plan.access} />
    </>
  );
}

function BeforeAfter({ before, after }: { before?: string; after?: string }): ReactNode {
  if (!after) return null;
  return (
    <div className="grid grid-cols-1 text-xs">
      {before === after ? (
        <span className="text-muted">unchanged</span>
      ) : (
        <span className="flex text-muted">
          <span className="shrink-0 whitespace-pre">was </span>
          {before ? <Shortened value={before} /> : 'cluster-scoped'}
        </span>
      )}
      <Shortened value={after} />
    </div>
  );
}

const compared = (title: string, field: keyof ObjectPlace, className?: string): Column<ObjectChange> => ({
  title,
  className,
  cell: ({ before, after }) => <BeforeAfter before={before[field]} after={after[field]} />,
});

const CHANGE_COLUMNS: Column<ObjectChange>[] = [
  {
    title: 'Object',
    cell: ({ kind, name }) => (
      <div className="grid grid-cols-1">
        <span className="truncate text-xs text-muted">{kind}</span>
        <Shortened value={name} />
      </div>
    ),
  },
  compared('Namespace', 'namespace', 'lg:w-40'),
  compared('Management namespace', 'managementNamespace', 'max-md:hidden'),
  compared('Cluster path', 'clusterPath', 'max-lg:hidden lg:w-40'),
  compared('URL', 'url', 'w-[30%] max-lg:hidden'),
];

function ChangesTable({ changes }: { changes: ObjectChange[] }): ReactNode {
  const [search, setSearch] = useState('');
  const rows = changes.filter(({ name, after }) => `${name} ${after.namespace}`.includes(search.trim().toLowerCase()));
  const filter = (
    <SearchBox
      label="Filter objects"
      placeholder="Filter by name or namespace"
      className="w-64"
      value={search}
      onChange={setSearch}
    />
  );
  return (
    <Card title="Before and after" action={filter} flush>
      <PagedTable
        rows={rows}
        columns={CHANGE_COLUMNS}
        keyOf={({ kind, name, before, after }) => `${kind} ${before.namespace} ${after.namespace} ${name}`}
        empty="No object matches"
      />
    </Card>
  );
}

const ACCESS_COLUMNS: Column<AccessGain>[] = [
  { title: 'Who', className: 'wrap-anywhere', cell: ({ subjects }) => listSome(subjects) },
  {
    title: 'Where',
    cell: ({ namespace }) =>
      namespace ? <Shortened value={namespace} /> : <span className="font-medium text-warn">Every namespace</span>,
  },
  {
    title: 'May',
    className: 'wrap-anywhere',
    cell: ({ verbs, kubeconfig, names }) => (
      <>
        {[...(verbs.includes('*') ? ['do anything'] : verbs), ...(kubeconfig ? ['download kubeconfigs'] : [])].join(
          ', ',
        )}
        {names && <p className="text-xs text-muted">to any control plane there named {listSome(names)}</p>}
      </>
    ),
  },
  { title: 'Through', className: 'text-muted max-md:hidden', cell: ({ binding }) => <Shortened value={binding} /> },
];

function AccessTable({ access }: { access: AccessGain[] }): ReactNode {
  return (
    <Card title="Who will have access" flush>
      <PagedTable
        rows={access}
        columns={ACCESS_COLUMNS}
        keyOf={({ namespace, binding }) => `${namespace}/${binding}`}
        empty="No binding reaches these control planes"
      />
    </Card>
  );
}
