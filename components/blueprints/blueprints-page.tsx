'use client';

import { LayoutTemplate, Plus } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import type { BlueprintView } from '@/lib/blueprints/api';
import { blueprintPage } from '@/lib/blueprints/kinds';
import { keyOf } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import { useCall } from '../api/client';
import { useReadOnlyDenial } from '../api/queries';
import { Choices } from '../shared/blueprint-choices';
import { Page } from '../shared/page';
import { ButtonLink } from '../ui/button';
import { Card } from '../ui/card';
import { Problems } from '../ui/problems';
import { SearchBox } from '../ui/field';
import { EmptyState, Loaded } from '../ui/states';
import { Tag } from '../ui/status';
import { useUrlState } from '../ui/use-url-state';
import { describeAudience } from './audience';

const SHOWN = 30;

export function BlueprintsPage(): ReactNode {
  const query = useCall('GET /blueprints', {});
  const readOnly = useReadOnlyDenial();
  const [{ q = '' }, setView] = useUrlState<'q'>();
  return (
    <Page
      title="Blueprints"
      description="Ready-made control planes, each with its variants: from the platform, or a tenant's own."
      actions={
        <ButtonLink href="/blueprints/new" tone="primary" denied={readOnly ?? query.data?.unavailable}>
          <Plus /> New blueprint
        </ButtonLink>
      }
    >
      <SearchBox
        placeholder="Search by name or tenant"
        className="max-w-sm"
        value={q}
        onChange={(text) => setView({ q: text })}
      />
      <Loaded query={query}>
        {({ items, unavailable }) => {
          const matching = items.filter((item) => keyOf(item).includes(q.trim().toLowerCase()));
          if (matching.length === 0) {
            return (
              <Card flush>
                <EmptyState
                  icon={LayoutTemplate}
                  title={unavailable ? 'Blueprints are off' : q ? 'No blueprint matches' : 'No blueprints yet'}
                >
                  {unavailable ??
                    (!q &&
                      'A blueprint offers variants, such as development and production, as one thing to pick from.')}
                </EmptyState>
              </Card>
            );
          }
          return (
            <>
              {matching.slice(0, SHOWN).map((item) => (
                <Summary key={keyOf(item)} item={item} />
              ))}
              {matching.length > SHOWN && (
                <p className="text-muted">Search to reach the other {count(matching.length - SHOWN)}.</p>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Summary({ item }: { item: BlueprintView }): ReactNode {
  const { total, outOfDate } = item.users;
  return (
    <Card>
      <div className="grid grid-cols-1 gap-1 wrap-anywhere">
        <div className="flex flex-wrap items-baseline gap-x-3 gap-y-1">
          <h2 className="font-mono text-base font-semibold">
            <Link href={blueprintPage(item)} className="link">
              {item.name}
            </Link>
          </h2>
          <Tag>{item.kind}</Tag>
          <span className="text-muted">{describeAudience(item)}</span>
          <span className="text-muted md:ml-auto">
            {plural(total, 'control plane')}
            {outOfDate > 0 && `, ${count(outOfDate)} out of date`}
          </span>
        </div>
        {item.spec.description && <p>{item.spec.description}</p>}
      </div>
      <Problems problems={item.problems} />
      <Choices choices={item.choices} />
    </Card>
  );
}
