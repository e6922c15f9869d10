'use client';

import { Plus, Puzzle } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { describeReach } from '@/lib/addons/summary';
import { addonPage, NEW_ADDON_PAGE } from '@/lib/paths';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { Page } from '../shared/page';
import { ButtonLink } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { EmptyState, Loaded } from '../ui/states';
import { Counts, RolloutBadge } from './standing';

export function AddonsPage(): ReactNode {
  const query = useCall('GET /addons', {}, POLLED);
  return (
    <Page
      title="Add-ons"
      description="Manifests, such as the platform's CRDs, that Planedeck applies in control planes and keeps there."
      actions={
        <ButtonLink tone="primary" href={NEW_ADDON_PAGE} denied={query.data?.denied.create}>
          <Plus /> New add-on
        </ButtonLink>
      }
    >
      {query.data?.unavailable && <Callout tone="warn">{query.data.unavailable}</Callout>}
      <Card flush>
        <Loaded query={query}>
          {({ items, unavailable }) =>
            items.length === 0 ? (
              <EmptyState icon={Puzzle} title={unavailable ? 'Add-ons are off' : 'No add-ons'}>
                A control plane gets an add-on if its class names it, or if its labels match the add-on&apos;s selector.
              </EmptyState>
            ) : (
              <ul className="divide-y">
                {items.map((addon) => (
                  <li
                    key={addon.name}
                    className="grid grid-cols-1 items-center gap-x-6 gap-y-2 px-4 py-3 lg:grid-cols-[minmax(0,1fr)_8rem_18rem]"
                  >
                    <div className="wrap-anywhere">
                      <Link href={addonPage(addon.name)} className="font-mono font-medium link">
                        {addon.name}
                      </Link>
                      <p className="text-xs text-muted">{describeReach(addon)}</p>
                    </div>
                    <span>
                      <RolloutBadge addon={addon} />
                    </span>
                    <Counts addon={addon} />
                  </li>
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
