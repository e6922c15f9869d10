'use client';

import { Lock } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { Place } from '@/lib/explore/place';
import { useControlPlane } from '../shared/control-plane-context';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { EmptyState } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { ObjectList } from './object-list';
import { ObjectView } from './object-view';
import { LoadedContents, useContents } from './use-contents';
import { TypeMenu } from './type-menu';
import { ContentsCard } from './contents';

/** So that a change to a CRD shows within 2 s. Each poll costs the control plane two 304s. */
const TYPES_EVERY_MS = 1_000;

export function ExploreTab(): ReactNode {
  const params = useControlPlane();
  const { denied } = params;
  const [{ type, namespace, cursor, offset, wide, object }, update] = useUrlState<keyof Place>();
  // Held here so that it outlasts a look at an object.
  const [earlierCursors] = useState(() => new Map<string, string | undefined>());
  const types = useContents(`GET ${CP}/{name}/types`, { params }, { everyMs: TYPES_EVERY_MS, enabled: !denied.view });

  if (denied.view) {
    return (
      <Card flush>
        <EmptyState icon={Lock} title="Looking inside takes the role reader or above">
          {denied.view}
        </EmptyState>
      </Card>
    );
  }
  if (!types.data) {
    return (
      <Card flush>
        <LoadedContents query={types}>{() => null}</LoadedContents>
      </Card>
    );
  }
  const { items, unavailable } = types.data;
  return (
    <>
      {types.error && (
        <Callout tone="warn" title="This may be out of date">
          {types.error.message}
        </Callout>
      )}
      {unavailable.length > 0 && (
        <Callout tone="warn" title="Some APIs are not answering, so their types are missing">
          <code>{unavailable.slice(0, 10).join(', ')}</code>
          {unavailable.length > 10 && ` and ${unavailable.length - 10} more`}
        </Callout>
      )}
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[18rem_minmax(0,1fr)]">
        <TypeMenu types={items} place={{ type, namespace }} />
        {!type ? (
          <ContentsCard />
        ) : object ? (
          <ObjectView list={{ type, namespace, cursor, offset, wide }} object={object} />
        ) : (
          <ObjectList
            key={type}
            place={{ type, namespace, cursor, offset, wide }}
            earlierCursors={earlierCursors}
            onChange={update}
          />
        )}
      </div>
    </>
  );
}
