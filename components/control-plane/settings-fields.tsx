import type { ReactNode } from 'react';
import { useClasses } from '../api/queries';
import { ClassSelect, describeClass } from '../pickers/class-select';
import { Field, Select, Textarea } from '../ui/field';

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
      <Field
        label="Deletion policy"
        hint={
          destroys
            ? 'Deleting it erases everything in it, for good.'
            : 'Deleting it keeps its data, and the same name brings that back.'
        }
        error={errorFor('deletionPolicy')}
      >
        {(control) => (
          <Select
            {...control}
            value={settings.deletionPolicy}
            onChange={({ target }) => onChange({ deletionPolicy: target.value })}
          >
            <option value="">{chosen ? `Follow the class (now ${inherited})` : 'Default (Retain)'}</option>
            <option>Retain</option>
            <option>Destroy</option>
          </Select>
        )}
      </Field>
      <Field label="Labels" hint="One key=value to a line." error={errorFor('labels')}>
        {(control) => (
          <Textarea
            {...control}
            rows={3}
            value={settings.labels}
            onChange={({ target }) => onChange({ labels: target.value })}
          />
        )}
      </Field>
    </>
  );
}
