'use client';

import { ShieldCheck, ShieldOff, Timer } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import { expiryOutcome, KUBECTL_NOT_HELD } from '@/lib/control-planes/words';
import { formatDuration, secondsIn } from '@/lib/duration';
import { call } from '../api/client';
import { useAction } from '../api/use-action';
import { write } from '../api/use-change';
import { useControlPlane } from '../shared/control-plane-context';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton, LinkedDialogButton } from '../ui/dialog-button';
import { Checkbox, TextField } from '../ui/field';
import { binder, check } from '../ui/form';
import { Answer } from '../ui/section';
import { RelativeTime, useNow } from '../ui/time';

function outcomeOf({ frozen, expiryHold, deletionPolicy }: ControlPlaneDetail): string {
  if (frozen) return 'Planedeck will not delete it while it is frozen, nor for a day afterwards.';
  return expiryHold ? `Planedeck will not delete it. ${expiryHold}` : expiryOutcome(deletionPolicy.policy);
}

export function Lifetime(): ReactNode {
  const controlPlane = useControlPlane();
  const { name, expiresAt, holdsKubectl, denied, protected: isProtected } = controlPlane;
  const { ownExpiresAt, expiresIfIdleFor, idleLimit } = controlPlane;
  const protect = useAction({
    title: `Protecting ${name}`,
    mutationFn: () => call(`PUT ${CP}/{name}/protection`, { params: controlPlane }),
  });
  const now = useNow();
  const headline = !expiresAt ? (
    'It does not expire'
  ) : controlPlane.frozen || isProtected ? (
    <>
      Its expiry (<RelativeTime at={expiresAt} />) is on hold
    </>
  ) : (
    <>
      {Date.parse(expiresAt) > now ? 'It expires' : 'It expired'} <RelativeTime at={expiresAt} />
      {expiresIfIdleFor && ', for being idle'}
    </>
  );
  const actions = (
    <>
      {expiresIfIdleFor && (
        <DialogButton denied={denied.edit} dialog={<KeepDialog />}>
          <Timer /> Keep it longer
        </DialogButton>
      )}
      <LinkedDialogButton opensAs="expiry" denied={denied.edit} dialog={<ExpiryDialog />}>
        <Timer /> {ownExpiresAt ? 'Extend' : 'Set an expiry'}
      </LinkedDialogButton>
      {isProtected ? (
        <DialogButton denied={denied.protect} dialog={<LiftDialog />}>
          <ShieldOff /> Lift protection
        </DialogButton>
      ) : (
        <Button denied={denied.protect} disabled={protect.isPending} onClick={() => protect.mutate()}>
          <ShieldCheck /> Protect
        </Button>
      )}
    </>
  );
  return (
    <Answer topic="Lifetime" headline={headline} actions={actions}>
      {expiresAt && <p className="text-muted">{outcomeOf(controlPlane)}</p>}
      {idleLimit && (
        <p className="text-muted">
          Its class allows {formatDuration(idleLimit.maxIdle)} without use.{' '}
          {idleLimit.uncounted
            ? `Its idle time is not being counted, because ${idleLimit.uncounted}.`
            : 'Any request with kubectl counts as use.'}
        </p>
      )}
      <p className="text-muted">
        {isProtected
          ? 'It is protected. Nobody can delete it, set it to Destroy or delete its tenant until an owner lifts that.'
          : `It is not protected, so any editor can delete it${controlPlane.frozen ? ' once the freeze is lifted' : ''}.`}
      </p>
      {protect.error && <Callout tone="bad">{protect.error.message}</Callout>}
      {isProtected && !holdsKubectl && <Callout tone="warn">{KUBECTL_NOT_HELD}</Callout>}
    </Answer>
  );
}

function LiftDialog(): ReactNode {
  const controlPlane = useControlPlane();
  const { name } = controlPlane;
  return (
    <ChangeDialog
      title={`Lift the protection of ${name}`}
      name={name}
      verb="Lift protection"
      change={write(`DELETE ${CP}/{name}/protection`, { params: controlPlane })}
    >
      <p>Any editor can then delete it, or set its deletion policy to Destroy.</p>
    </ChangeDialog>
  );
}

function KeepDialog(): ReactNode {
  const controlPlane = useControlPlane();
  const { name } = controlPlane;
  const [form, setForm] = useState({ keepFor: '7d' });
  const request = check(() => secondsIn(form.keepFor, 'keepFor'));
  const bind = binder(form, (changes) => setForm({ ...form, ...changes }), request.error);
  return (
    <ChangeDialog
      title={`Keep ${name} longer`}
      change={
        request.value
          ? write(`PATCH ${CP}/{name}`, { params: controlPlane, body: { keepFor: request.value } })
          : undefined
      }
      fileName={`${name}.yaml`}
    >
      <TextField
        label="Keep for"
        hint="From now, and at most 30d. Until then it does not expire for being idle."
        {...bind('keepFor')}
      />
    </ChangeDialog>
  );
}

function ExpiryDialog(): ReactNode {
  const controlPlane = useControlPlane();
  const { name, ownExpiresAt: expiresAt, maxLifetime } = controlPlane;
  const daysLeft = Math.max(0, Math.round((Date.parse(expiresAt ?? '') - useNow()) / 86_400_000) || 0);
  const [form, setForm] = useState({
    expiresIn: formatDuration(Math.min(maxLifetime ?? Infinity, (daysLeft + 1) * 86_400)),
    never: false,
  });
  const request = check(() => (form.never ? null : secondsIn(form.expiresIn, 'expiresIn')));
  const bind = binder(form, (changes) => setForm({ ...form, ...changes }), request.error);
  const limit = maxLifetime ? `Its class allows at most ${formatDuration(maxLifetime)} at a time.` : '';
  return (
    <ChangeDialog
      title={`${expiresAt ? 'Extend' : 'Set an expiry for'} ${name}`}
      change={
        request.value === undefined
          ? undefined
          : write(`PATCH ${CP}/{name}`, { params: controlPlane, body: { expiresIn: request.value } })
      }
      fileName={`${name}.yaml`}
    >
      {(result) => (
        <>
          {!form.never && (
            <TextField label="Expires in" hint={`From now, such as 90m, 12h or 30d. ${limit}`} {...bind('expiresIn')} />
          )}
          {expiresAt && !maxLifetime && <Checkbox {...bind('never')}>Never expire</Checkbox>}
          {result?.expiresAt && result.plan.effects.length === 0 && (
            <Callout tone={result.expiryHold ? 'warn' : 'info'}>
              It will expire on {new Date(result.expiresAt).toLocaleString()}. {outcomeOf(result)}
            </Callout>
          )}
        </>
      )}
    </ChangeDialog>
  );
}
