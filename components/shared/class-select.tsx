import type { ReactNode } from 'react';
import type { ClassList, ClassView } from '@/lib/classes/api';
import { useClassChoice } from '../api/queries';
import { Field, Select, type LabelledProps, type SelectProps } from '../ui/field';

export function describeClass({ deletionPolicy, hostnameTemplate, allowDestroy }: ClassView): string {
  const reach = hostnameTemplate ? 'Its own hostname, through a gateway.' : 'Reached through the shared API server.';
  return `${reach} Data is ${deletionPolicy === 'Destroy' ? 'destroyed' : 'retained'} on deletion${allowDestroy ? ' by default' : ''}.`;
}

/** The class that a form for a new control plane starts with. */
export function usualClass(choice: ClassList | undefined): string | undefined {
  return choice?.defaultClass ?? choice?.items.find(({ name }) => name === 'starter')?.name;
}

/** With `namespace`, only what that tenant may use is offered. */
type Placed = { namespace?: string };

function ClassSelect({ value, none, namespace, ...props }: Omit<SelectProps, 'options'> & Placed): ReactNode {
  const { items = [], required } = useClassChoice(namespace) ?? {};
  // A value that names no class is still shown, so that the form does not lie about it.
  const names = new Set([...items.map(({ name }) => name), ...(value ? [value] : [])]);
  const empty = none ?? (required && value ? undefined : 'No class');
  return <Select {...props} value={value} none={empty} options={[...names]} />;
}

type FieldProps = Omit<LabelledProps, 'label'> & Placed & { none?: string };

export function ClassField({ hint, error, ...select }: FieldProps): ReactNode {
  return (
    <Field label="Class" hint={hint} error={error}>
      {(control) => <ClassSelect {...control} {...select} />}
    </Field>
  );
}
