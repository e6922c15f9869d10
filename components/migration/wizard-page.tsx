'use client';

import { ArrowLeft, ArrowRight, Download } from 'lucide-react';
import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import type { Candidate, Inventory, Issue } from '@/lib/migration/api';
import { assignmentsOf, destinationOf } from '@/lib/migration/assign';
import { imageFieldError } from '@/lib/migration/image';
import { count, plural } from '@/lib/numbers';
import { send, useCall } from '../api/client';
import { useSession } from '../api/queries';
import { useAction } from '../api/use-action';
import { Page } from '../shared/page';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { download } from '../ui/download';
import { Field, Form, Input } from '../ui/field';
import { Identifier } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { EmptyState, Loaded, Loading } from '../ui/states';
import { StatusBadge, Tag } from '../ui/status';
import { useUrlState } from '../ui/use-url-state';
import { AssignScreen } from './assign-screen';
import { MIGRATIONS_TRAIL } from './heading';
import { PlanReview } from './plan-review';
import { Stepper, type Screen } from './stepper';
import { useDraft, type DraftProps } from './use-draft';

const PLANNING: Screen[] = ['Inventory', 'Assign', 'Review'];

export function WizardPage(): ReactNode {
  const cluster = useSession().data?.cluster;
  return (
    <Page
      trail={MIGRATIONS_TRAIL}
      title="Migrate to namespaces"
      description="Nothing is written until you start the run, and control planes keep working throughout."
    >
      <Loaded query={useCall('GET /migrations/inventory', {})}>
        {(inventory) => (cluster === undefined ? <Loading /> : <Wizard cluster={cluster} inventory={inventory} />)}
      </Loaded>
    </Page>
  );
}

function Wizard({ cluster, inventory }: { cluster: string; inventory: Inventory }): ReactNode {
  const [draft, edit] = useDraft(cluster);
  const [{ screen: wanted }, setUrl] = useUrlState<'screen'>();
  const screen = PLANNING.find((name) => name.toLowerCase() === wanted) ?? 'Inventory';
  const [previous, next] = [-1, 1].map((offset) => PLANNING[PLANNING.indexOf(screen) + offset]);
  const go = (to: Screen): void => {
    setUrl({ screen: to.toLowerCase() });
    scrollTo(0, 0);
  };

  if (!inventory.kinds.some(({ scope }) => scope === 'Cluster')) {
    return (
      <Card>
        <EmptyState title="There is nothing to migrate">
          <p>None of kplane&apos;s tenant kinds is cluster-scoped here.</p>
          <Link href="/migrations" className="link">
            See past migrations
          </Link>
        </EmptyState>
      </Card>
    );
  }
  const unplaced = inventory.candidates.filter((candidate) => {
    const { namespace, fault } = destinationOf(candidate, draft);
    return !namespace || fault;
  }).length;
  const denied =
    next === 'Review' && unplaced > 0
      ? `Give ${plural(unplaced, 'more control plane')} a valid namespace first.`
      : null;

  return (
    <>
      <Stepper current={screen} />
      {screen === 'Inventory' && <InventoryScreen inventory={inventory} />}
      {screen === 'Assign' && <AssignScreen inventory={inventory} draft={draft} edit={edit} />}
      {screen === 'Review' && <ReviewScreen inventory={inventory} draft={draft} edit={edit} />}
      <div className="flex justify-between gap-2">
        <div>
          {previous && (
            <Button onClick={() => go(previous)}>
              <ArrowLeft /> Back
            </Button>
          )}
        </div>
        {next && (
          <Button tone="primary" denied={denied} onClick={() => go(next)}>
            Continue to {next.toLowerCase()} <ArrowRight />
          </Button>
        )}
      </div>
    </>
  );
}

const SCOPES = { Cluster: 'Cluster-scoped', Namespaced: 'Already namespaced' };

const COLUMNS: Column<Candidate>[] = [
  { title: 'Name', cell: ({ name }) => <Identifier value={name} /> },
  { title: 'Status', className: 'w-28', cell: ({ ready }) => <StatusBadge status={ready ? 'ready' : 'pending'} /> },
  { title: 'Class', className: 'w-32 truncate max-lg:hidden', cell: ({ className }) => className },
  {
    title: 'Cluster path',
    className: 'text-muted max-md:hidden',
    cell: ({ clusterPath }) => <Identifier value={clusterPath} />,
  },
  {
    title: 'On deletion',
    className: 'w-28 max-sm:hidden',
    cell: ({ deletionPolicy }) => (
      <span className={deletionPolicy === 'Destroy' ? 'font-medium text-bad' : ''}>{deletionPolicy}</span>
    ),
  },
];

function InventoryScreen({ inventory }: { inventory: Inventory }): ReactNode {
  const { kinds, candidates, operators, dependents } = inventory;
  const destroyed = candidates.filter(({ deletionPolicy }) => deletionPolicy === 'Destroy').length;
  return (
    <>
      <div className="grid gap-4 lg:grid-cols-2">
        <Card title="What is there">
          <dl className="grid gap-2">
            {kinds.map(({ kind, scope, count: total }) => (
              <div key={kind} className="flex flex-wrap items-baseline justify-between gap-x-3">
                <dt className="font-mono">{kind}</dt>
                <dd className="flex gap-3 text-muted">
                  {scope ? SCOPES[scope] : 'Not installed'}
                  <span className="min-w-10 text-right font-medium text-ink tabular-nums">{count(total)}</span>
                </dd>
              </div>
            ))}
          </dl>
          <p className="text-muted">
            Deleting the CRDs by hand would also delete {plural(dependents, 'object')} that these own
            {destroyed > 0 && `, and destroy the data of ${plural(destroyed, 'control plane')}`}.
          </p>
        </Card>
        <Card title="Operator">
          {operators.length === 0 && (
            <Callout tone="warn" title="No operator was found">
              The migration can run without one. Start a namespaced operator afterwards.
            </Callout>
          )}
          {operators.map((operator) => (
            <Facts
              key={keyOf(operator)}
              facts={{
                Deployment: <Identifier value={keyOf(operator)} />,
                Image: <Tag>{operator.image}</Tag>,
                Replicas: `${operator.replicas}, scaled to 0 for the run`,
              }}
            />
          ))}
        </Card>
      </div>
      <Card title="Control planes to migrate" flush>
        <PagedTable
          rows={candidates}
          columns={COLUMNS}
          keyOf={({ name }) => name}
          empty="No control plane is cluster-scoped"
        />
      </Card>
    </>
  );
}

function ReviewScreen({ inventory, draft, edit }: DraftProps): ReactNode {
  const [image, setImage] = useState(draft.operatorImage);
  const [operator] = inventory.operators;
  const imageError = operator && imageFieldError(draft.operatorImage);
  const body = {
    assignments: assignmentsOf(inventory.candidates, draft),
    defaultNamespace: draft.defaultNamespace || undefined,
    operatorImage: (operator && draft.operatorImage) || undefined,
  };
  const manifests = useAction({
    mutationFn: async () => (await send('POST /migrations/manifests', { body })).blob(),
    onSuccess: (content) => download('namespaced-manifests.yaml', content),
  });

  const keepInDefault = (names: string[]): void =>
    edit({ chosen: { ...draft.chosen, ...Object.fromEntries(names.map((name) => [name, 'default'])) } });
  const actionFor = ({ code }: Issue, names: string[], label: string): ReactNode =>
    code === 'HiddenFromCli' && (
      <button
        type="button"
        className="font-sans link"
        aria-label={`Keep ${label} in default`}
        onClick={() => keepInDefault(names)}
      >
        Keep {names.length > 1 && 'all '}in default
      </button>
    );

  return (
    <>
      {operator && (
        <Card title="Afterwards">
          <Form onSubmit={() => edit({ operatorImage: image.trim() })} className="max-w-2xl">
            <Field
              label="Operator image"
              error={imageError}
              hint={`The image of the namespaced operator, which replaces ${operator.image}. If you leave this empty, the operator stays stopped.`}
            >
              {(control) => (
                <Input
                  {...control}
                  value={image}
                  onChange={({ target }) => setImage(target.value)}
                  onBlur={() => edit({ operatorImage: image.trim() })}
                />
              )}
            </Field>
          </Form>
        </Card>
      )}
      {manifests.error && <Callout tone="bad">{manifests.error.message}</Callout>}
      {imageError ? (
        <Callout tone="info">The plan will appear once the operator image is valid or empty.</Callout>
      ) : (
        <PlanReview
          route="POST /migrations"
          body={body}
          verb="migrate"
          actionFor={actionFor}
          consequences="The operator is stopped, writes to the fleet are blocked, and the CRDs are deleted and created again. Every object is backed up first, and gets a new UID and creation time. It can be rolled back."
          downloads={
            <Button disabled={manifests.isPending} onClick={() => manifests.mutate()}>
              <Download /> Manifests
            </Button>
          }
        />
      )}
    </>
  );
}
