import { useState, type ReactNode } from 'react';
import { classCreate, classEdit, type ClassDetail } from '@/lib/classes/api';
import { classFields, classForm, type ClassForm } from '@/lib/classes/form';
import { previewHostname } from '@/lib/classes/rules';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import { DELETION_POLICIES, MODES } from '@/lib/schemas/enums';
import { validate } from '@/lib/schemas/validate';
import { listSome } from '@/lib/text';
import { write } from '../api/use-change';
import { Anatomy } from '../shared/anatomy';
import { Callout } from '../ui/callout';
import { ChangeDialog } from '../ui/change-dialog';
import { Checkbox, CheckboxSet, SelectField, TextField } from '../ui/field';
import { binder, check, fieldError, rebased, type Bind } from '../ui/form';
import { AddonsField } from './class-addons';

/** Edits `current`, or without it makes a new class. */
export function ClassDialog({ current }: { current?: ClassDetail }): ReactNode {
  // `base` stays as it was when the form opened, so that someone else's edit is a conflict and not overwritten.
  const fresh = { base: current, form: classForm(current?.spec ?? {}, current) };
  const [{ base, form }, setState] = useState(fresh);
  const [name, setName] = useState(current?.name ?? '');

  const request = check(() =>
    base
      ? write('PATCH /classes/{name}', {
          params: base,
          body: validate(classEdit, { ...classFields(form), resourceVersion: base.resourceVersion }),
        })
      : write('POST /classes', { body: validate(classCreate, { name: name.trim(), ...classFields(form) }) }),
  );
  const error = name ? request.error : undefined;
  const bind = binder(form, (changes) => setState({ base, form: { ...form, ...changes } }), error);

  return (
    <ChangeDialog
      title={base ? `Edit ${base.name}` : 'New class'}

      verb={base ? 'Save' : 'Create'}
      change={name ? request.value : undefined}
      fileName={`${name.trim()}.yaml`}
      onReload={() => setState({ ...fresh, form: rebased(classForm(base?.spec ?? {}, base), form, fresh.form) })}
    >
      {(result) => (
        <>
          {!base && <TextField label="Name" value={name} onChange={setName} error={fieldError(error, 'name')} />}
          <Checkbox {...bind('default')}>It is the default: a new control plane that names no class gets it</Checkbox>
          <SelectField
            label="Deletion policy"
            hint="For control planes that set none. It is read as each is deleted, so it applies to existing ones too."
            none="Default (Retain)"
            options={DELETION_POLICIES}
            {...bind('deletionPolicy')}
          />
          <Checkbox {...bind('allowDestroy')}>Its control planes may choose Destroy</Checkbox>
          <div className="grid gap-4 sm:grid-cols-2">
            <TextField
              label="Default lifetime"
              placeholder="7d"
              hint="For a new control plane that sets no expiry."
              {...bind('defaultLifetime')}
            />
            <TextField
              label="Maximum lifetime"
              placeholder="30d"
              hint="How far ahead an expiry may be. It expires nothing that exists."
              {...bind('maxLifetime')}
            />
          </div>
          <LimitFields bind={bind} />
          <TextField
            label="Controllers sleep after"
            placeholder="30m"
            hint="How long after a control plane's last request, such as 2h, or never. The next request wakes them."
            {...bind('sleepAfter')}
          />
          <div className="grid gap-4 sm:grid-cols-2">
            <TextField
              label="Snapshot every"
              placeholder="Not required"
              hint="Such as 1d. Tenants can add to this schedule, but not weaken it."
              {...bind('snapshotEvery')}
            />
            <TextField
              label="Snapshots kept"
              inputMode="numeric"
              placeholder="7"
              hint="Older ones of this schedule are erased."
              {...bind('snapshotKeep')}
            />
          </div>
          <CheckboxSet legend="Modes allowed (none means any)" options={MODES} {...bind('modesAllowed')} />
          <GatewayFields bind={bind} />
          {result && result.changesHostnames > 0 && (
            <Callout tone="warn">
              This changes the hostname of {plural(result.changesHostnames, 'control plane')}. Kubeconfigs that were
              already downloaded may stop working.
            </Callout>
          )}
          {result && result.breaksBlueprints.length > 0 && (
            <Callout tone="warn">
              This class would refuse what these blueprints make, until they are changed to fit it:{' '}
              {listSome(result.breaksBlueprints.map(keyOf))}.
            </Callout>
          )}
          <AddonsField {...bind('addons')} />
          <div className="grid gap-4 sm:grid-cols-2">
            <TextField label="Auth model" {...bind('authModel', 'auth.model')} />
            <TextField label="Default role" {...bind('defaultRole', 'auth.defaultRole')} />
          </div>
        </>
      )}
    </ChangeDialog>
  );
}

function LimitFields({ bind }: { bind: Bind<ClassForm> }): ReactNode {
  return (
    <div className="grid gap-4 sm:grid-cols-2">
      <TextField
        label="Expire when idle for"
        placeholder="Never"
        hint="Such as 14d. It applies to existing control planes too, after a warning."
        {...bind('maxIdle')}
      />
      <TextField
        label="Requests a second"
        inputMode="numeric"
        placeholder="No limit"
        hint="For each control plane, through the proxy."
        {...bind('maxRequestRate')}
      />
      <TextField
        label="Most objects"
        inputMode="numeric"
        placeholder="No limit"
        hint="Past it, the proxy refuses new objects. Nothing is deleted."
        {...bind('maxObjects')}
      />
      <TextField
        label="Most bytes"
        placeholder="No limit"
        hint="Such as 200Mi. Reading and deleting always work."
        {...bind('maxBytes')}
      />
    </div>
  );
}

function GatewayFields({ bind }: { bind: Bind<ClassForm> }): ReactNode {
  const field = bind('hostnameTemplate', 'gateway.hostnameTemplate');
  const template = field.value.trim();
  const hostname = template ? previewHostname(template) : undefined;
  return (
    <>
      <TextField
        label="Hostname template"
        placeholder="{{.Name}}.clusters.example.com"
        hint="Leave it empty, and control planes are reached through the shared API server."
        {...field}
        error={hostname && 'fault' in hostname ? `It ${hostname.fault}.` : field.error}
      />
      {hostname && 'value' in hostname && <Anatomy title="Hostname of team-a/dev" name={hostname} dotted />}
      {hostname && (
        <div className="grid gap-4 sm:grid-cols-2">
          <TextField label="Gateway" hint="namespace/name" {...bind('gateway', 'gateway.parentRef')} />
          <TextField
            label="API server Service"
            hint="namespace/name:port. Empty means kplane's default."
            {...bind('backend', 'gateway.apiServerRef')}
          />
        </div>
      )}
    </>
  );
}
