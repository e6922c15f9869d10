import type { ReactNode } from 'react';
import type { DefinitionForm } from '@/lib/blueprints/form';
import { DELETION_POLICIES, REGISTRATION_MODES, SERVICES } from '@/lib/schemas/enums';
import { ClassField } from '../shared/class-select';
import { Checkbox, CheckboxSet, SelectField, TextField } from '../ui/field';
import { binder } from '../ui/form';

interface Props {
  form: DefinitionForm;
  /** In a variant, an empty field means the default's. */
  overrides?: boolean;
  /** Whether the blueprint's scope has the field at this path in a definition. */
  has(path: string): boolean;
  /** Where in the blueprint this definition is, for `error`. */
  path: string;
  error: unknown;
  onChange(changes: Partial<DefinitionForm>): void;
}

export function DefinitionFields({ form, overrides, has, path, error, onChange }: Props): ReactNode {
  const bind = binder(form, onChange, error, path);
  const unset = (otherwise: string): string => (overrides ? 'As the default' : otherwise);
  return (
    <div className="grid grid-cols-1 gap-4 sm:grid-cols-2">
      <ClassField none={unset('No class')} {...bind('className')} />
      <SelectField
        label="Deletion policy"
        none={unset('Follow the class')}
        options={DELETION_POLICIES}
        {...bind('deletionPolicy')}
      />
      <TextField
        label="Lifetime"
        hint="Such as 12h or 7d, from its creation."
        placeholder={unset("The class's")}
        {...bind('lifetime')}
      />
      <SelectField
        label="Protected"
        hint="From its creation, until an owner lifts that."
        none={unset('Not set')}
        options={['Yes', 'No']}
        {...bind('protected')}
      />
      <TextField label="Labels" hint="One key=value to a line." rows={2} {...bind('labels')} />
      <TextField label="Annotations" hint="One key: value to a line." rows={2} {...bind('annotations')} />
      <div className="col-span-full">
        <Checkbox {...bind('registration')}>
          {overrides ? 'Create a Registration, or override the default one' : 'Create a Registration'}
        </Checkbox>
      </div>
      {form.registration && (
        <>
          <CheckboxSet legend="Services" options={SERVICES} {...bind('services')} />
          <SelectField label="Mode" none={unset('Default')} options={REGISTRATION_MODES} {...bind('mode')} />
          <TextField
            label="Kubeconfig Secret"
            hint="Empty means the control plane's own."
            {...bind('secretName', 'registration.kubeconfigSecretRef.name')}
          />
          {form.secretName && has('registration.kubeconfigSecretRef.namespace') && (
            <TextField
              label="Secret's namespace"
              hint="Only control planes in that namespace pass the guards."
              {...bind('secretNamespace', 'registration.kubeconfigSecretRef.namespace')}
            />
          )}
        </>
      )}
    </div>
  );
}
