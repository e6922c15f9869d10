'use client';

import { LifeBuoy } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { isAppError } from '@/lib/errors';
import { plural } from '@/lib/numbers';
import type { RecoveryView } from '@/lib/recovery/api';
import { hasWork, isFilling, NOT_RECOVERED } from '@/lib/recovery/words';
import { listSome } from '@/lib/text';
import { useCall } from '../api/client';
import { useWriteDenial } from '../api/queries';
import { write } from '../api/use-change';
import { Page } from '../shared/page';
import { Button } from '../ui/button';
import { Callout, Callouts } from '../ui/callout';
import { Card } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Loaded } from '../ui/states';
import { Tag } from '../ui/status';
import { RelativeTime } from '../ui/time';
import { useUrlState } from '../ui/use-url-state';
import { ControlPlanesCard, PartsCard } from './tables';

const POLL_MS = 3_000;

/** `children` stand below the recovery, for those who may see it. */
export function RecoveryPage({ children }: { children: ReactNode }): ReactNode {
  const [{ from }, update] = useUrlState<'from'>();
  const query = useCall(
    'GET /recovery',
    { query: { from } },
    { refetchInterval: ({ state }) => (state.data && isFilling(state.data) ? POLL_MS : false) },
  );
  // Only the reply to a recovery says what Kubernetes refused.
  const [outcome, setOutcome] = useState<RecoveryView>();
  const { data } = query;
  const denied = useWriteDenial();
  const finish = (reply: RecoveryView): void => {
    setOutcome(reply);
    void query.refetch();
  };
  const action = data?.from && (
    <DialogButton
      tone="primary"
      denied={denied ?? (hasWork(data) ? null : 'There is nothing more to bring back.')}
      dialog={<RecoverDialog view={data} onDone={finish} />}
    >
      <LifeBuoy />
      Recover
    </DialogButton>
  );

  return (
    <Page title="Recovery" description="Rebuild a lost management cluster from the snapshot store." actions={action}>
      {isAppError(query.error, 'SnapshotsOff') ? (
        <Callout tone="warn">{query.error.message}</Callout>
      ) : (
        <Loaded query={query}>
          {(view) => (
            <Recovery
              view={view}
              outcome={outcome?.from === view.from ? outcome : undefined}
              choose={(id) => update({ from: id })}
            />
          )}
        </Loaded>
      )}
      {!isAppError(query.error, 'Forbidden', 'SnapshotsOff') && children}
    </Page>
  );
}

function Recovery({
  view,
  outcome,
  choose,
}: {
  view: RecoveryView;
  outcome?: RecoveryView;
  choose(id: string): void;
}): ReactNode {
  const { saving, states, from, obstacle, notes } = view;
  const { left } = outcome ?? view;
  const refused = new Map(outcome?.controlPlanes.map((row) => [row.clusterPath, row]));
  const rows = view.controlPlanes.map((row) => {
    const then = refused.get(row.clusterPath);
    return then?.name === row.name &&
      ['Missing', 'Failed'].includes(row.state) &&
      ['Left', 'Failed'].includes(then.state)
      ? then
      : row;
  });
  return (
    <>
      <Saving {...saving} />
      <Card title="States that other installations have saved" flush>
        {obstacle && <p className="p-4 text-muted">{obstacle}</p>}
        <ul className="divide-y">
          {states.map(({ id, cluster, savedAt, tenants, controlPlanes, remark }) => (
            <li key={id} className="flex flex-wrap items-center gap-2 px-4 py-2.5">
              <div className="grid min-w-0 flex-1 basis-64 gap-0.5 wrap-anywhere">
                <p className="font-medium">
                  {plural(tenants, 'tenant')} and {plural(controlPlanes, 'control plane')}, saved{' '}
                  <RelativeTime at={savedAt} />
                </p>
                <p className="text-xs text-muted">
                  <code>{id}</code> at <code>{cluster}</code>. {remark}
                </p>
              </div>
              {id === from ? (
                <Tag>Chosen</Tag>
              ) : (
                <Button aria-label={`Choose ${id}`} onClick={() => choose(id)}>
                  Choose
                </Button>
              )}
            </li>
          ))}
        </ul>
      </Card>
      <Callouts
        tone="warn"
        texts={left.map(({ what, names, reason }) => `${what} left out (${listSome(names)}): ${reason}`)}
      />
      <Callouts tone="info" texts={notes} />
      {from && (
        <>
          <ControlPlanesCard rows={rows} />
          <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-2">
            <PartsCard parts={view.parts} />
            <Card title="What a recovery does not bring back">
              <ul className="ml-4 grid list-disc gap-1.5">
                {NOT_RECOVERED.map((text) => (
                  <li key={text}>{text}</li>
                ))}
              </ul>
            </Card>
          </div>
        </>
      )}
    </>
  );
}

function Saving({ savedAt, obstacle }: RecoveryView['saving']): ReactNode {
  const last = savedAt ? (
    <>
      This installation last saved its own state <RelativeTime at={savedAt} />.
    </>
  ) : (
    'This installation has not saved its own state yet.'
  );
  if (!obstacle) return <p className="text-muted">{last} It saves within seconds of each change.</p>;
  return (
    <Callout tone="warn" title="Changes to the platform are not being saved">
      {obstacle} {last}
    </Callout>
  );
}

function RecoverDialog({
  view: { from },
  onDone,
}: {
  view: RecoveryView;
  onDone(reply: RecoveryView): void;
}): ReactNode {
  return (
    <ChangeDialog
      title="Recover the management cluster"
      verb="Recover"
      change={write('POST /recovery', { body: { from } })}
      onDone={onDone}
    >
      <p>
        This creates everything in the saved state <code>{from}</code> that is missing from this cluster, and then fills
        the control planes from their snapshots. It does not change existing objects, and you can repeat it if it is
        interrupted.
      </p>
    </ChangeDialog>
  );
}
