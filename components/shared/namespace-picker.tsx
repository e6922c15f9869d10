import { keepPreviousData, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { NamespaceList } from '@/lib/fleet/api';
import { useCall } from '../api/client';
import { Combobox, type ComboboxProps } from '../ui/combobox';
import { Field, type LabelledProps } from '../ui/field';

type Verb = 'list' | 'create';

export function useNamespaces(verb: Verb, q = ''): UseQueryResult<NamespaceList> {
  return useCall('GET /namespaces', { query: { verb, q } }, { placeholderData: keepPreviousData });
}

/** Suggests the namespaces where the user has `verb` on control planes, searched on the server. */
function NamespacePicker({ verb, ...props }: { verb: Verb } & Omit<ComboboxProps, 'options'>): ReactNode {
  const { items = [], total = 0 } = useNamespaces(verb, props.value).data ?? {};
  return <Combobox {...props} options={items} more={total - items.length} />;
}

type FieldProps = LabelledProps & { verb: Verb } & Pick<ComboboxProps, 'placeholder' | 'onCommit'>;

export function NamespaceField({ label, hint, error, ...picker }: FieldProps): ReactNode {
  return <Field {...{ label, hint, error }}>{(control) => <NamespacePicker {...control} {...picker} />}</Field>;
}
