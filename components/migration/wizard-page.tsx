'use client';

import { ArrowLeft, ArrowRight } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import type { Inventory } from '@/lib/migration/api';
import { destinationOf } from '@/lib/migration/assign';
import { plural } from '@/lib/numbers';
import { useCall } from '../api/client';
import { useSession } from '../api/queries';
import { Page } from '../shared/page';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { EmptyState, Loaded, Loading } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { AssignScreen } from './assign-screen';
import { InventoryScreen } from './inventory-screen';
import { ReviewScreen } from './review-screen';
import { Stepper, type Screen } from './stepper';
import { MIGRATIONS_TRAIL } from './heading';
import { useDraft } from './use-draft';

const PLANNING: Screen[] = ['Inventory', 'Assign', 'Review'];

export function WizardPage(): ReactNode {
  const cluster = useSession().data?.cluster;
  return (
    <Page
      trail={MIGRATIONS_TRAIL}
      title="Migrate to namespaces"
      description="Nothing is written until you start the run, and control planes are served throughout."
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
