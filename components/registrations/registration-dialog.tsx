import { useState, type ReactNode } from 'react';
import { controlPlaneApi } from '@/lib/api/paths';
import { registrationCreate, registrationEdit } from '@/lib/api/requests';
import type { RegistrationView } from '@/lib/api/responses';
import { validate } from '@/lib/api/validate';
import { refOf } from '@/lib/kube/object';
import { REGISTRATION_MODES, SERVICES } from '@/lib/schemas/enums';
import { useControlPlane } from '../control-plane/queries';
import { ChangeDialog } from '../ui/change-dialog';
import { Checkbox, Field, Input, Select } from '../ui/field';
import { check, fieldError } from '../ui/form';

interface Form {
  name: string;
  resourceVersion?: string;
  services: string[];
  mode: string;
  endpoint: string;
  secret: string;
}

function formFor({
  name,
  resourceVersion,
  services = [],
  mode,
  endpointRef,
  kubeconfigSecretRef: secret,
}: RegistrationView): Form {
  return {
    name,
    resourceVersion,
    services,
    mode: mode ?? '',
    endpoint: endpointRef?.name ?? '',
    secret: [secret?.namespace, secret?.name].filter(Boolean).join('/'),
  };
}

function requestFrom({ name, resourceVersion, services, ...form }: Form, namespace: string): object {
  // In a merge patch, null is what clears a field.
  const unset = resourceVersion ? null : undefined;
  const spec = {
    services,
    mode: form.mode || unset,
    endpointRef: form.endpoint.trim() ? { name: form.endpoint.trim() } : unset,
    kubeconfigSecretRef: form.secret.trim() ? { namespace, ...refOf(form.secret.trim()) } : unset,
  };
  return resourceVersion
    ? validate(registrationEdit, { resourceVersion, ...spec })
    : validate(registrationCreate, { name: name.trim(), ...spec });
}

/** Edits `registration`, or without one adds a new one. */
export function RegistrationDialog({
  registration,
  onClose,
}: {
  registration?: RegistrationView;
  onClose(): void;
}): ReactNode {
  const controlPlane = useControlPlane();
  const blank: Form = {
    name: '',
    services: ['Controllers'],
    mode: 'Shared',
    endpoint: '',
    secret: '',
  };
  const [form, setForm] = useState(registration ? formFor(registration) : blank);
  const change = (changes: Partial<Form>): void => setForm({ ...form, ...changes });
  const request = form.name ? check(() => requestFrom(form, controlPlane.namespace)) : undefined;

  return (
    <ChangeDialog
      title={registration ? `Edit ${registration.name}` : 'Add a Registration'}
      method={registration ? 'PATCH' : 'POST'}
      path={`${controlPlaneApi(controlPlane)}/registrations${registration ? `/${registration.name}` : ''}`}
      request={request}
      fileName={`${form.name}.yaml`}
      onReload={registration && (() => setForm(formFor(registration)))}
      onClose={onClose}
    >
      {() => (
        <>
          {!registration && (
            <Field label="Name" error={fieldError(request?.error, 'name')}>
              {(control) => (
                <Input {...control} value={form.name} onChange={({ target }) => change({ name: target.value })} />
              )}
            </Field>
          )}
          <fieldset className="flex flex-wrap gap-x-5 gap-y-1">
            <legend className="mb-1 font-medium">Services</legend>
            {SERVICES.map((service) => (
              <Checkbox
                key={service}
                checked={form.services.includes(service)}
                onChange={({ target }) =>
                  change({
                    services: SERVICES.filter((each) =>
                      each === service ? target.checked : form.services.includes(each),
                    ),
                  })
                }
              >
                {service}
              </Checkbox>
            ))}
          </fieldset>
          <Field label="Mode" hint="Whether those services are shared with other control planes.">
            {(control) => (
              <Select {...control} value={form.mode} onChange={({ target }) => change({ mode: target.value })}>
                <option value="">Not set</option>
                {REGISTRATION_MODES.map((mode) => (
                  <option key={mode}>{mode}</option>
                ))}
              </Select>
            )}
          </Field>
          <div className="grid gap-4 sm:grid-cols-2">
            <Field
              label="Endpoint"
              hint="Empty means the control plane's."
              error={fieldError(request?.error, 'endpointRef')}
            >
              {(control) => (
                <Input
                  {...control}
                  value={form.endpoint}
                  onChange={({ target }) => change({ endpoint: target.value })}
                />
              )}
            </Field>
            <Field
              label="Kubeconfig Secret"
              hint="A name, or namespace/name. Empty means the control plane's."
              error={fieldError(request?.error, 'kubeconfigSecretRef')}
            >
              {(control) => (
                <Input {...control} value={form.secret} onChange={({ target }) => change({ secret: target.value })} />
              )}
            </Field>
          </div>
        </>
      )}
    </ChangeDialog>
  );
}
