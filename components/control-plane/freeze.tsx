import { KeyRound, Pencil } from 'lucide-react';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { BYPASS_LEAD, BYPASSES, FREEZE_WITHOUT_WEBHOOK } from '@/lib/freeze/words';
import { plural } from '@/lib/numbers';
import { controlPlanePage, withQuery } from '@/lib/paths';
import { useCall } from '../api/client';
import { useAdminDenial, useWriteDenial } from '../api/queries';
import { directWrite, write } from '../api/use-change';
import { useControlPlane } from '../shared/control-plane-context';
import { ButtonLink } from '../ui/button';
import { Callout } from '../ui/callout';
import { ChangeDialog } from '../ui/change-dialog';
import { DialogButton } from '../ui/dialog-button';
import { Checkbox, TextField } from '../ui/field';
import { binder } from '../ui/form';
import { RelativeTime } from '../ui/time';

const rotationPage = (ref: { namespace: string; name: string }): string =>
  withQuery(`${controlPlanePage(ref)}/access`, { open: 'rotate' });

/** Above every tab of a frozen control plane. */
export function FreezeNotice(): ReactNode {
  const controlPlane = useControlPlane();
  const { freeze, denied } = controlPlane;
  const isAdmin = !useAdminDenial();
  const writeDenial = useWriteDenial();
  if (!freeze) return null;
  return (
    <Callout tone="warn" title="A platform admin has frozen this control plane">
      <p className="font-medium wrap-anywhere">{freeze.reason}</p>
      <p className="wrap-anywhere">
        {freeze.at && (
          <>
            It was frozen <RelativeTime at={freeze.at} />.{' '}
          </>
        )}
        Reads and snapshots go on, but kubectl cannot read its Secrets. Planedeck will not change, delete or expire it
        until {freeze.by ? <code>{freeze.by}</code> : 'a platform admin'}
        {freeze.by && ' or another platform admin'} lifts the freeze.
      </p>
      {isAdmin && (
        <div className="mt-2 flex flex-wrap items-center gap-2">
          <p className="min-w-0 flex-1 basis-72">
            Shared kubeconfigs, external controllers and credentials that were made inside bypass the proxy, and can
            still write.
          </p>
          <ButtonLink denied={denied.rotate} href={rotationPage(controlPlane)}>
            <KeyRound /> Rotate credentials
          </ButtonLink>
          <DialogButton denied={writeDenial} dialog={<FreezeDialog />}>
            <Pencil /> Change the reason
          </DialogButton>
        </div>
      )}
    </Callout>
  );
}

export function FreezeDialog(): ReactNode {
  const controlPlane = useControlPlane();
  const { name, holdsKubectl, freeze } = controlPlane;
  const router = useRouter();
  const [form, setForm] = useState({ reason: freeze?.reason ?? '', rotates: false });
  const bind = binder(form, (changes) => setForm({ ...form, ...changes }));
  const issued = useCall(`GET ${CP}/{name}/access`, { params: controlPlane }).data;
  const reason = form.reason.trim();
  const change = directWrite(`PUT ${CP}/{name}/freeze`, { params: controlPlane, body: { reason } });
  return (
    <ChangeDialog
      title={freeze ? `The freeze of ${name}` : `Freeze ${name}`}
      verb={freeze ? 'Save' : 'Freeze'}
      change={reason ? change : undefined}
      onDone={() => form.rotates && router.push(rotationPage(controlPlane))}
    >
      <p>
        Within 10 seconds, writes through the proxy, controllers, add-ons and restores stop. Reads and snapshots go on.
        It cannot be deleted and does not expire. A restore that is running stops where it is.
      </p>
      <TextField label="Reason" hint="Its members see this on its page and in kubectl." {...bind('reason')} />
      <Callout tone="warn" title={BYPASS_LEAD}>
        <ul className="grid list-disc gap-1 pl-4">
          {BYPASSES.map((each) => (
            <li key={each}>{each}</li>
          ))}
        </ul>
        {issued && <p className="mt-2">{knownBypasses(issued)}</p>}
      </Callout>
      {!holdsKubectl && <Callout tone="warn">{FREEZE_WITHOUT_WEBHOOK}</Callout>}
      <Checkbox {...bind('rotates')}>Then go on to rotate the credentials</Checkbox>
    </ChangeDialog>
  );
}

function knownBypasses(issued: { incomplete?: boolean; downloads: unknown[]; credentials: unknown[] }): string {
  const { incomplete, downloads, credentials } = issued;
  if (incomplete) return 'Its usage record cannot be read, so Planedeck does not know which of these exist.';
  if (downloads.length + credentials.length === 0)
    return 'Planedeck knows of no working download, and of no credential made inside.';
  return `Planedeck knows of ${plural(downloads.length, 'working download')} and ${plural(credentials.length, 'credential')} made inside. The Access tab lists them.`;
}

export function LiftFreezeDialog(): ReactNode {
  const controlPlane = useControlPlane();
  return (
    <ChangeDialog
      title={`Lift the freeze of ${controlPlane.name}`}
      verb="Lift freeze"
      change={write(`DELETE ${CP}/{name}/freeze`, { params: controlPlane })}
    >
      <p>Its members can then write to it and delete it again, and its controllers and add-ons go on.</p>
    </ChangeDialog>
  );
}
