import type { ReactNode } from 'react';
import type { DefinitionForm } from '@/lib/blueprints/form';
import { DELETION_POLICIES, REGISTRATION_MODES, SERVICES } from '@/lib/schemas/enums';
import { ClassSelect } from '../shared/class-select';
import { Checkbox, Field } from '../ui/field';
import { CheckboxSet, SelectField, TextField } from '../ui/labelled-fields';

interface Props {
  form: DefinitionForm;
  /** In a variant, an empty field means the inline definition's. */
  overrides?: boolean;
  /** Whether the blueprint's scope has the field at this path in a definition. */
  has(path: string): boolean;
  onChange(changes: Partial<DefinitionForm>): void;
}

export function DefinitionFields({ form, overrides, has, onChange }: Props): ReactNode {
  const unset = (otherwise: string): string => (overrides ? 'As inline' : otherwise);
  return (
    <div className="grid grid-cols-1 gap-4 sm:grid-cols-2">
      <Field label="Class">
        {(control) => (
          <ClassSelect
            {...control}
            none={unset('No class')}
            value={form.className}
            onChange={(className) => onChange({ className })}
          />
        )}
      </Field>
      <SelectField
        label="Deletion policy"
        none={unset('Follow the class')}
        options={DELETION_POLICIES}
        value={form.deletionPolicy}
        onChange={(deletionPolicy) => onChange({ deletionPolicy })}
      />
      <TextField
        label="Labels"
        hint="One key=value to a line."
        rows={2}
        value={form.labels}
        onChange={(labels) => onChange({ labels })}
      />
      <TextField
        label="Annotations"
        hint="YAML: one key: value to a line."
        rows={2}
        value={form.annotations}
        onChange={(annotations) => onChange({ annotations })}
      />
      <div className="col-span-full">
        <Checkbox checked={form.registration} onChange={({ target }) => onChange({ registration: target.checked })}>
          {overrides ? 'Create a Registration, or override the inline one' : 'Create a Registration'}
        </Checkbox>
      </div>
      {form.registration && (
        <>
          <CheckboxSet
            legend="Services"
            options={SERVICES}
            value={form.services}
            onChange={(services) => onChange({ services })}
          />
          <SelectField
            label="Mode"
            none={unset('Default')}
            options={REGISTRATION_MODES}
            value={form.mode}
            onChange={(mode) => onChange({ mode })}
          />
          <TextField
            label="Kubeconfig Secret"
            hint="Empty means the control plane's own."
            value={form.secretName}
            onChange={(secretName) => onChange({ secretName })}
          />
          {form.secretName && has('registration.kubeconfigSecretRef.namespace') && (
            <TextField
              label="Secret's namespace"
              hint="Only control planes in that namespace pass the guards."
              value={form.secretNamespace}
              onChange={(secretNamespace) => onChange({ secretNamespace })}
            />
          )}
        </>
      )}
    </div>
  );
}
