import type { ReactNode } from 'react';
import { DELETION_POLICIES } from '@/lib/schemas/enums';
import { useClasses } from '../api/queries';
import { Field } from '../ui/field';
import { SelectField, TextField } from '../ui/labelled-fields';
import { ClassSelect, describeClass } from './class-select';

export interface Settings {
  className: string;
  deletionPolicy: string;
  /** `key=value`, one to a line. */
  labels: string;
}

interface Props {
  settings: Settings;
  onChange(changes: Partial<Settings>): void;
  errorFor(field: string): string | undefined;
}

/** What can be set at creation and changed later. */
export function SettingsFields({ settings, onChange, errorFor }: Props): ReactNode {
  const chosen = useClasses()?.find(({ name }) => name === settings.className);
  const inherited = chosen?.deletionPolicy ?? 'Retain';
  const destroys = (settings.deletionPolicy || inherited) === 'Destroy';
  return (
    <>
      <Field label="Class" hint={chosen && describeClass(chosen)} error={errorFor('className')}>
        {(control) => (
          <ClassSelect {...control} value={settings.className} onChange={(className) => onChange({ className })} />
        )}
      </Field>
      <SelectField
        label="Deletion policy"
        hint={
          destroys
            ? 'Deleting it erases everything in it, for good.'
            : 'Deleting it keeps its data, and the same name brings that back.'
        }
        error={errorFor('deletionPolicy')}
        none={chosen ? `Follow the class (now ${inherited})` : 'Default (Retain)'}
        options={DELETION_POLICIES}
        value={settings.deletionPolicy}
        onChange={(deletionPolicy) => onChange({ deletionPolicy })}
      />
      <TextField
        label="Labels"
        hint="One key=value to a line."
        error={errorFor('labels')}
        rows={3}
        value={settings.labels}
        onChange={(labels) => onChange({ labels })}
      />
    </>
  );
}
