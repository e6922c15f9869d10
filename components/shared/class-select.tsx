import type { ReactNode } from 'react';
import type { ClassView } from '@/lib/classes/api';
import { useClasses } from '../api/queries';
import { Field, Select, type LabelledProps, type SelectProps } from '../ui/field';

export function describeClass({ deletionPolicy, hostnameTemplate, allowDestroy }: ClassView): string {
  const reach = hostnameTemplate ? 'Its own hostname, through a gateway.' : 'Reached through the shared API server.';
  return `${reach} Data is ${deletionPolicy === 'Destroy' ? 'destroyed' : 'retained'} on deletion${allowDestroy ? ' by default' : ''}.`;
}

export function ClassSelect({ value, none = 'No class', ...props }: Omit<SelectProps, 'options'>): ReactNode {
  // A value that names no class is still shown, so that the form does not lie about it.
  const names = new Set([...(useClasses() ?? []).map(({ name }) => name), ...(value ? [value] : [])]);
  return <Select {...props} value={value} none={none} options={[...names]} />;
}

export function ClassField({ hint, error, ...select }: Omit<LabelledProps, 'label'> & { none?: string }): ReactNode {
  return (
    <Field label="Class" hint={hint} error={error}>
      {(control) => <ClassSelect {...control} {...select} />}
    </Field>
  );
}
