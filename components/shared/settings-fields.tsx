import type { ReactNode } from 'react';
import { DELETION_POLICIES } from '@/lib/schemas/enums';
import { useClasses } from '../api/queries';
import type { Bind } from '../ui/form';
import { SelectField, TextField, type LabelledProps } from '../ui/field';
import { ClassField, describeClass } from './class-select';

export interface Settings {
  className: string;
  deletionPolicy: string;
  /** `key=value`, one to a line. */
  labels: string;
}

/** What can be set at creation and changed later. */
export function SettingsFields({
  bind,
  namespace,
}: {
  bind: Bind<Settings>;
  namespace: string | undefined;
}): ReactNode {
  const chosen = useClasses()?.find(({ name }) => name === bind('className').value);
  const inherited = chosen?.deletionPolicy ?? 'Retain';
  const destroys = (bind('deletionPolicy').value || inherited) === 'Destroy';
  return (
    <>
      <ClassField namespace={namespace} hint={chosen && describeClass(chosen)} {...bind('className')} />
      <SelectField
        label="Deletion policy"
        hint={
          destroys
            ? 'Deleting it erases everything in it, for good.'
            : 'Deleting it keeps its data, and creating one with the same name brings the data back.'
        }
        none={chosen ? `Follow the class (now ${inherited})` : 'Default (Retain)'}
        options={DELETION_POLICIES}
        {...bind('deletionPolicy')}
      />
      <LabelsField {...bind('labels')} />
    </>
  );
}

export function LabelsField({ hint = '', ...bound }: Omit<LabelledProps, 'label'> & { hint?: string }): ReactNode {
  return <TextField label="Labels" hint={`Write one key=value on each line. ${hint}`.trim()} rows={3} {...bound} />;
}
