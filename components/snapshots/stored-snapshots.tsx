'use client';

import { keepPreviousData } from '@tanstack/react-query';
import { Archive, CircleCheck, RefreshCw, ShieldQuestion, TriangleAlert } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { plural } from '@/lib/numbers';
import type { StoredSnapshot } from '@/lib/snapshots/stored';
import { describeAdoption, describeSettings, storedOwner, storedState } from '@/lib/snapshots/stored-words';
import { PURPOSE_NAMES } from '@/lib/snapshots/words';
import { useCall } from '../api/client';
import { useWriteDenial } from '../api/queries';
import { write } from '../api/use-change';
import { NamespaceField } from '../shared/namespace-picker';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { CloseDialog } from '../ui/dialog-button';
import { SearchBox } from '../ui/field';
import { Identifier } from '../ui/identifier';
import { OffsetPager } from '../ui/pager';
import { EmptyState, Loaded } from '../ui/states';
import { Badge } from '../ui/status';
import { RelativeTime } from '../ui/time';

const LOOKS = {
  Complete: { Icon: CircleCheck, colour: 'text-good' },
  Partial: { Icon: TriangleAlert, colour: 'text-warn' },
  Unproven: { Icon: ShieldQuestion, colour: 'text-warn' },
};
const FAULTS_SHOWN = 5;

/** For platform admins: the snapshots that are in the store and have no record here. */
export function StoredSnapshots(): ReactNode {
  const [{ q, offset }, setView] = useState({ q: '', offset: 0 });
  const stored = useCall(
    'GET /stored-snapshots',
    { query: { q, offset, limit: DEFAULT_PAGE_SIZE } },
    { placeholderData: keepPreviousData },
  );
  const denied = useWriteDenial();
  const [chosen, setChosen] = useState<StoredSnapshot>();
  const [outcome, setOutcome] = useState<string>();
  const actions = (
    <div className="flex flex-wrap gap-2">
      <SearchBox
        label="Search the store"
        placeholder="Tenant, name or id"
        value={q}
        onChange={(next) => setView({ q: next, offset: 0 })}
      />
      <Button onClick={() => void stored.refetch()} disabled={stored.isFetching}>
        <RefreshCw aria-hidden /> Look again
      </Button>
    </div>
  );

  return (
    <Card flush title="Stored snapshots" action={actions}>
      <Loaded query={stored}>
        {({ items, total, unreadable, unreadableCount, off }) => (
          <>
            <div className="grid gap-2 p-4 pb-2 empty:hidden">
              {outcome && <Callout tone="info">{outcome}</Callout>}
              {unreadableCount > 0 && (
                <Callout tone="warn" title={`${plural(unreadableCount, 'file')} cannot be used`}>
                  {unreadable.slice(0, FAULTS_SHOWN).map((fault) => (
                    <p key={fault}>{fault}</p>
                  ))}
                </Callout>
              )}
            </div>
            {total === 0 && (
              <EmptyState
                icon={Archive}
                title={off ? 'There is no store' : q ? 'None matches the search' : 'None was found'}
              >
                {off ??
                  'This lists the snapshots that another Planedeck wrote, such as that of a lost management cluster.'}
              </EmptyState>
            )}
            <ul className="divide-y">
              {items.map((each) => (
                <li key={each.id} className="flex flex-wrap items-center gap-2 py-2.5 pr-2.5 pl-4">
                  <Summary snapshot={each} />
                  <Button aria-label={`Adopt ${each.id}`} denied={denied} onClick={() => setChosen(each)}>
                    Adopt
                  </Button>
                </li>
              ))}
            </ul>
            <OffsetPager offset={offset} total={total} onMove={(next) => setView({ q, offset: next })} />
          </>
        )}
      </Loaded>
      {chosen && (
        <CloseDialog value={() => setChosen(undefined)}>
          <AdoptDialog snapshot={chosen} onDone={(words) => void (setOutcome(words), stored.refetch())} />
        </CloseDialog>
      )}
    </Card>
  );
}

function Summary({ snapshot }: { snapshot: StoredSnapshot }): ReactNode {
  const { id, takenAt, purpose, settings, destroyedAt } = snapshot;
  const state = storedState(snapshot);
  return (
    <div className="grid min-w-0 flex-1 basis-56 gap-0.5 wrap-anywhere">
      <div className="flex flex-wrap items-baseline gap-x-3 font-medium">
        <code>{storedOwner(snapshot)}</code> <Badge {...LOOKS[state]} word={state} />
      </div>
      <div className="flex flex-wrap items-baseline gap-x-3 text-xs text-muted">
        <Identifier value={id} />
        <RelativeTime at={takenAt} />
        {purpose && <span>{PURPOSE_NAMES[purpose]}</span>}
        {settings && <span>{describeSettings(settings)}</span>}
        {destroyedAt && <span>Its control plane was destroyed</span>}
        {state === 'Unproven' && <span>Only the name of its file says whose it is</span>}
      </div>
    </div>
  );
}

function AdoptDialog({ snapshot, onDone }: { snapshot: StoredSnapshot; onDone(words: string): void }): ReactNode {
  const [namespace, setNamespace] = useState(snapshot.isProven ? snapshot.namespace : '');
  const { id } = snapshot;
  return (
    <ChangeDialog
      title={`Adopt the snapshot ${id}`}
      verb="Adopt snapshot"
      change={
        namespace ? write('POST /stored-snapshots/{id}/adopt', { params: { id }, body: { namespace } }) : undefined
      }
      whileBusy="Copying its file…"
      onDone={(adopted) => onDone(describeAdoption(adopted))}
    >
      <NamespaceField
        label="Tenant"
        hint="It gets a copy of the snapshot, which it can restore or clone."
        verb="list"
        value={namespace}
        onChange={setNamespace}
      />
    </ChangeDialog>
  );
}
