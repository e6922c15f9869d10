import { useState, type ReactNode } from 'react';
import { classCreate, classEdit, type ClassDetail } from '@/lib/classes/api';
import { classFields, classForm, type ClassForm } from '@/lib/classes/form';
import { previewHostname } from '@/lib/classes/rules';
import { plural } from '@/lib/numbers';
import { DELETION_POLICIES, MODES } from '@/lib/schemas/enums';
import { validate } from '@/lib/schemas/validate';
import { write } from '../api/use-change';
import { Anatomy } from '../shared/anatomy';
import { Callout } from '../ui/callout';
import { ChangeDialog } from '../ui/change-dialog';
import { DestroyQuestion } from '../ui/destroy-question';
import { check, fieldError } from '../ui/form';
import { CheckboxSet, SelectField, TextField } from '../ui/labelled-fields';
import { UsageList } from '../ui/usage-list';

/** Edits `current`, or without it makes a new class. */
export function ClassDialog({ current, onClose }: { current?: ClassDetail; onClose(): void }): ReactNode {
  // `base` stays as it was when the form opened, so that someone else's edit is a conflict and not overwritten.
  const fresh = { base: current, form: classForm(current?.spec ?? {}) };
  const [{ base, form }, setState] = useState(fresh);
  const [name, setName] = useState(current?.name ?? '');
  const [confirmDestroy, confirm] = useState<number>();
  const edit = (changes: Partial<ClassForm>): void => setState({ base, form: { ...form, ...changes } });

  const fields = { ...classFields(form), confirmDestroy };
  const request = check(() =>
    base
      ? write('PATCH /classes/{name}', {
          params: base,
          body: validate(classEdit, { ...fields, resourceVersion: base.resourceVersion }),
        })
      : write('POST /classes', { body: validate(classCreate, { name: name.trim(), ...fields }) }),
  );
  const errorFor = (field: string): string | undefined => (name ? fieldError(request.error, field) : undefined);

  return (
    <ChangeDialog
      title={base ? `Edit ${base.name}` : 'New class'}

      verb={base ? 'Save' : 'Create'}
      change={name ? request.value : undefined}
      fileName={`${name.trim()}.yaml`}
      isConfirmed={({ turnsToDestroy: { count } }) => count === 0 || count === confirmDestroy}
      onReload={() => setState(fresh)}
      onClose={onClose}
    >
      {(result) => (
        <>
          {!base && <TextField label="Name" value={name} onChange={setName} error={errorFor('name')} />}
          <SelectField
            label="Deletion policy"
            hint="For control planes that set none. It is read as each is deleted, so it applies to existing ones too."
            none="Default (Retain)"
            options={DELETION_POLICIES}
            value={form.deletionPolicy}
            onChange={(deletionPolicy) => edit({ deletionPolicy })}
          />
          {result && result.turnsToDestroy.count > 0 && (
            <DestroyQuestion
              turned={result.turnsToDestroy.count}
              accepted={confirmDestroy === result.turnsToDestroy.count}
              onChange={(accepted) => confirm(accepted ? result.turnsToDestroy.count : undefined)}
            >
              <UsageList usage={result.turnsToDestroy} limit={5} />
            </DestroyQuestion>
          )}
          <CheckboxSet
            legend="Modes allowed (none means any)"
            options={MODES}
            value={form.modesAllowed}
            onChange={(modesAllowed) => edit({ modesAllowed })}
          />
          <GatewayFields form={form} onChange={edit} errorFor={errorFor} />
          {result && result.changesHostnames > 0 && (
            <Callout tone="warn">
              This changes the hostname of {plural(result.changesHostnames, 'control plane')}. Kubeconfigs that were
              already downloaded may stop working.
            </Callout>
          )}
          <TextField
            label="Add-ons"
            hint="Separated by commas."
            error={errorFor('addons')}
            value={form.addons}
            onChange={(addons) => edit({ addons })}
          />
          <div className="grid gap-4 sm:grid-cols-2">
            <TextField
              label="Auth model"
              error={errorFor('auth.model')}
              value={form.authModel}
              onChange={(authModel) => edit({ authModel })}
            />
            <TextField
              label="Default role"
              error={errorFor('auth.defaultRole')}
              value={form.defaultRole}
              onChange={(defaultRole) => edit({ defaultRole })}
            />
          </div>
        </>
      )}
    </ChangeDialog>
  );
}

function GatewayFields({
  form,
  errorFor,
  onChange,
}: {
  form: ClassForm;
  errorFor(field: string): string | undefined;
  onChange(changes: Partial<ClassForm>): void;
}): ReactNode {
  const template = form.hostnameTemplate.trim();
  const hostname = template ? previewHostname(template) : undefined;
  return (
    <>
      <TextField
        label="Hostname template"
        placeholder="{{.Name}}.clusters.example.com"
        hint="Leave it empty, and control planes are reached through the shared API server."
        error={hostname && 'fault' in hostname ? `It ${hostname.fault}.` : errorFor('gateway.hostnameTemplate')}
        value={form.hostnameTemplate}
        onChange={(hostnameTemplate) => onChange({ hostnameTemplate })}
      />
      {hostname && 'value' in hostname && <Anatomy title="Hostname of team-a/dev" name={hostname} dotted />}
      {hostname && (
        <div className="grid gap-4 sm:grid-cols-2">
          <TextField
            label="Gateway"
            hint="namespace/name"
            error={errorFor('gateway.parentRef')}
            value={form.gateway}
            onChange={(gateway) => onChange({ gateway })}
          />
          <TextField
            label="API server Service"
            hint="namespace/name:port. Empty means kplane's default."
            error={errorFor('gateway.apiServerRef')}
            value={form.backend}
            onChange={(backend) => onChange({ backend })}
          />
        </div>
      )}
    </>
  );
}
