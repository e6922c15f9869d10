import type { ComponentProps, ReactNode } from 'react';
import type { ClassView } from '@/lib/classes/api';
import { useClasses } from '../api/queries';
import { Field, Select, type LabelledProps } from '../ui/field';

export function describeClass({ deletionPolicy, hostnameTemplate, allowDestroy }: ClassView): string {
  const reach = hostnameTemplate ? 'Its own hostname, through a gateway.' : 'Reached through the shared API server.';
  return `${reach} Data is ${deletionPolicy === 'Destroy' ? 'destroyed' : 'retained'} on deletion${allowDestroy ? ' by default' : ''}.`;
}

interface Props extends Omit<ComponentProps<'select'>, 'value' | 'onChange'> {
  value: string;
  onChange(value: string): void;
  /** What the empty choice is called. */
  none?: string;
}

export function ClassSelect({ value, onChange, none = 'No class', ...props }: Props): ReactNode {
  // A value that names no class is still shown, so that the form does not lie about it.
  const names = new Set([...(useClasses() ?? []).map(({ name }) => name), ...(value ? [value] : [])]);
  return (
    <Select {...props} value={value} onChange={({ target }) => onChange(target.value)}>
      <option value="">{none}</option>
      {[...names].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </Select>
  );
}

export function ClassField({ hint, error, ...select }: Omit<LabelledProps, 'label'> & { none?: string }): ReactNode {
  return (
    <Field label="Class" hint={hint} error={error}>
      {(control) => <ClassSelect {...control} {...select} />}
    </Field>
  );
}
