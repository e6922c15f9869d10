import { use, useState, type ReactNode } from 'react';
import { isSameRef, keyOf, refOf } from '@/lib/kube/object';
import type { SharedPath } from '@/lib/shared-paths/api';
import { useCall } from '../api/client';
import { write } from '../api/use-change';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Dialog } from '../ui/dialog';
import { CloseDialog } from '../ui/dialog-button';
import { Checkbox, SelectField } from '../ui/field';
import { ChangeDialog } from '../ui/change-dialog';
import { RelativeTime } from '../ui/time';

type Party = SharedPath['parties'][number];

/** Guides a platform admin through leaving a shared cluster path to one control plane. */
export function ResolveDialog({ clusterPath }: { clusterPath: string }): ReactNode {
  const { data, error, isFetchedAfterMount } = useCall('GET /shared-paths/{clusterPath}', { params: { clusterPath } });
  // The parties change while the resolution runs, and the form must not change with them.
  const [shared, setShared] = useState<SharedPath>();
  if (data && isFetchedAfterMount && !shared) setShared(data);
  const close = use(CloseDialog);
  if (shared) return <ResolveForm shared={shared} />;
  return (
    error && (
      <Dialog title={titleOf(clusterPath)} verb="Resolve" canSubmit={false} isBusy={false} onSubmit={close}>
        <Callout tone="bad">{error.message}</Callout>
      </Dialog>
    )
  );
}

const titleOf = (clusterPath: string): string => `Resolve the cluster path ${clusterPath}`;
const partyOf = (key: string): { namespace: string; name: string } => ({ namespace: '', ...refOf(key) });

function ResolveForm({ shared: { clusterPath, reserved, parties, unfinished } }: { shared: SharedPath }): ReactNode {
  const holder = parties.find(({ holdsClaim }) => holdsClaim);
  const first = unfinished?.request.keeper ?? holder;
  const [keeper, setKeeper] = useState(first ? keyOf(first) : '');
  const [approved, setApproved] = useState(unfinished?.request.copyFor?.map(keyOf) ?? []);
  const [isAbandoning, setAbandoning] = useState(false);
  const params = { clusterPath };
  if (isAbandoning) {
    const change = write('DELETE /shared-paths/{clusterPath}/resolution', { params });
    return (
      <ChangeDialog key="abandon" title={`Abandon the resolution of ${clusterPath}`} verb="Abandon" change={change} />
    );
  }

  const evicted = parties.filter((party) => keyOf(party) !== keeper && (party.exists || !party.holdsClaim));
  const copyFor = evicted.map(keyOf).filter((key) => approved.includes(key));
  const body = { keeper: keeper ? partyOf(keeper) : undefined, copyFor: copyFor.map(partyOf) };
  return (
    <ChangeDialog
      title={titleOf(clusterPath)}
      verb={unfinished ? 'Finish' : 'Resolve'}
      name={clusterPath}
      change={keeper || reserved ? write('POST /shared-paths/{clusterPath}/resolution', { params, body }) : undefined}
      whileBusy="This takes about half a minute."
    >
      {unfinished && (
        <Callout tone="warn" action={<Button onClick={() => setAbandoning(true)}>Abandon</Button>}>
          {unfinished.startedBy} began this <RelativeTime at={unfinished.startedAt} />. The plan shows what is left.
        </Callout>
      )}
      {reserved ? (
        <p>This path belongs to the shared API server, so every control plane has to leave it.</p>
      ) : (
        <SelectField
          label="Who keeps the path and its data"
          hint={holder && `${keyOf(holder)} holds the claim${holder.exists ? '' : ', and has left its data there'}.`}
          options={parties.filter((party) => !unfinished || (first && isSameRef(party, first))).map(keyOf)}
          none={first ? undefined : 'Choose a control plane'}
          value={keeper}
          onChange={setKeeper}
        />
      )}
      {keeper && evicted.length > 0 && (
        <fieldset className="grid min-w-0 gap-2">
          <legend className="mb-1 font-medium">Who may have a copy of the data</legend>
          {evicted.map((party) => (
            <CopyChoice
              key={keyOf(party)}
              party={party}
              value={copyFor.includes(keyOf(party))}
              onChange={(isOn) =>
                setApproved([...copyFor.filter((key) => key !== keyOf(party)), ...(isOn ? [keyOf(party)] : [])])
              }
            />
          ))}
        </fieldset>
      )}
    </ChangeDialog>
  );
}

function CopyChoice({ party, ...box }: { party: Party; value: boolean; onChange(isOn: boolean): void }): ReactNode {
  return (
    <Checkbox {...box}>
      <code className="block wrap-anywhere">{keyOf(party)}</code>
      <span className="text-xs text-muted">
        {party.asksForCopy && 'Its tenant has asked for a copy. '}A copy holds what every tenant wrote there. Without a
        copy, the control plane comes back empty.
      </span>
    </Checkbox>
  );
}
