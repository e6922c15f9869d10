import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { RegistrationView } from '@/lib/control-planes/api';
import { registrationCreate, registrationEdit } from '@/lib/control-planes/requests';
import { MODE_IGNORED } from '@/lib/control-planes/words';
import { refOf, type Ref } from '@/lib/kube/object';
import { REGISTRATION_MODES, SERVICES } from '@/lib/schemas/enums';
import type { Written } from '@/lib/schemas/replies';
import { validate } from '@/lib/schemas/validate';
import { write, type Write } from '../api/use-change';
import { useControlPlane } from '../shared/control-plane-context';
import { Callouts } from '../ui/callout';
import { ChangeDialog } from '../ui/change-dialog';
import { binder, check, rebased } from '../ui/form';
import { CheckboxSet, SelectField, TextField } from '../ui/field';
import { Problems } from '../ui/problems';

interface Form {
  name: string;
  revision?: string;
  services: string[];
  mode: string;
  endpoint: string;
  secret: string;
}

const BLANK: Form = { name: '', services: ['Controllers', 'Scheduler'], mode: 'Shared', endpoint: '', secret: '' };

function formFor({
  name,
  revision,
  services = [],
  mode,
  endpointRef,
  kubeconfigSecretRef: secret,
}: RegistrationView): Form {
  return {
    name,
    revision,
    services,
    mode: mode ?? '',
    endpoint: endpointRef?.name ?? '',
    secret: [secret?.namespace, secret?.name].filter(Boolean).join('/'),
  };
}

function requestFrom({ name, revision, services, ...form }: Form, controlPlane: Ref): Write<Written<RegistrationView>> {
  const { namespace } = controlPlane;
  // In a merge patch, null is what clears a field.
  const unset = revision ? null : undefined;
  const spec = {
    services,
    mode: form.mode || unset,
    endpointRef: form.endpoint.trim() ? { name: form.endpoint.trim() } : unset,
    kubeconfigSecretRef: form.secret.trim() ? { namespace, ...refOf(form.secret.trim()) } : unset,
  };
  return revision
    ? write(`PATCH ${CP}/{name}/registrations/{registration}`, {
        params: { ...controlPlane, registration: name },
        body: validate(registrationEdit, { revision, ...spec }),
      })
    : write(`POST ${CP}/{name}/registrations`, {
        params: controlPlane,
        body: validate(registrationCreate, { name: name.trim(), ...spec }),
      });
}

/** Edits `registration`, or without one adds a new one. */
export function RegistrationDialog({ registration }: { registration?: RegistrationView }): ReactNode {
  const controlPlane = useControlPlane();
  const latest = registration ? formFor(registration) : BLANK;
  const [original, setOriginal] = useState(latest);
  const [form, setForm] = useState(latest);

  function reload(): void {
    setForm(rebased(original, form, latest));
    setOriginal(latest);
  }

  const request = form.name ? check(() => requestFrom(form, controlPlane)) : undefined;
  const bind = binder(form, (changes) => setForm({ ...form, ...changes }), request?.error);

  return (
    <ChangeDialog
      title={registration ? `Edit the Registration ${registration.name}` : `Add a Registration to ${controlPlane.name}`}
      verb={registration ? 'Save' : 'Add'}
      change={request?.value}
      fileName={`${form.name}.yaml`}
      onReload={registration && reload}
    >
      {(result) => (
        <>
          {!registration && <TextField label="Name" {...bind('name')} />}
          <CheckboxSet legend="Services" options={SERVICES} {...bind('services')} />
          <Callouts
            tone="warn"
            texts={result?.serviceStates.flatMap(({ service, reason }) => (service === 'Workloads' && reason) || [])}
          />
          <SelectField label="Mode" hint={MODE_IGNORED} none="Not set" options={REGISTRATION_MODES} {...bind('mode')} />
          <div className="grid gap-4 sm:grid-cols-2">
            <TextField label="Endpoint" hint="Empty means the control plane's." {...bind('endpoint', 'endpointRef')} />
            <TextField
              label="Kubeconfig Secret"
              hint="A name, or namespace/name. Empty means the control plane's."
              {...bind('secret', 'kubeconfigSecretRef')}
            />
          </div>
          <Problems problems={result?.problems ?? []} />
        </>
      )}
    </ChangeDialog>
  );
}
