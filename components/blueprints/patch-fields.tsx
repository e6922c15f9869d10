import { Plus, X } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import type { PatchForm } from '@/lib/blueprints/form';
import { patchablePaths } from '@/lib/blueprints/patches';
import type { PatchKind } from '@/lib/schemas/blueprint';
import { PATCH_KINDS, PATCH_OPS } from '@/lib/schemas/enums';
import { Button } from '../ui/button';
import { Input, Select, SelectField, TextField } from '../ui/field';
import { binder } from '../ui/form';

export const NEW_OPERATION = { op: 'add', path: '', value: '' };

export function PatchFields({
  form,
  path: at,
  error,
  onChange,
}: {
  form: PatchForm;
  path: string;
  error: unknown;
  onChange(changes: Partial<PatchForm>): void;
}): ReactNode {
  const bind = binder(form, onChange, error, at);
  const paths = useId();
  const { operations } = form;
  return (
    <>
      <div className="grid grid-cols-1 gap-4 sm:grid-cols-3">
        <TextField label="Name" {...bind('name')} />
        <SelectField label="Kind" options={PATCH_KINDS} {...bind('kind')} />
        <TextField
          label="Variants"
          hint="Names, *, prefix* or *suffix. Empty also takes in the default."
          {...bind('variants')}
        />
      </div>
      <datalist id={paths}>
        {patchablePaths(form.kind as PatchKind).map((path) => (
          <option key={path} value={path.replace('KEY', '')} />
        ))}
      </datalist>
      {operations.map((operation, index) => {
        const edit = (changes: Partial<typeof operation>): void =>
          onChange({ operations: operations.with(index, { ...operation, ...changes }) });
        const cell = (field: keyof typeof operation, label: string): object => ({
          'aria-label': `${label} ${index + 1}`,
          value: operation[field],
          onChange: ({ target }: { target: { value: string } }) => edit({ [field]: target.value }),
        });
        return (
          <div key={index} className="grid grid-cols-1 gap-2 sm:grid-cols-[6rem_3fr_2fr_auto]">
            <Select
              aria-label={`Operation ${index + 1}`}
              options={PATCH_OPS}
              value={operation.op}
              onChange={(op) => edit({ op })}
            />
            <Input {...cell('path', 'Path')} list={paths} placeholder="Path" />
            <Input {...cell('value', 'Value')} placeholder="Value" disabled={operation.op === 'remove'} />
            <Button
              tone="quiet"
              aria-label={`Remove operation ${index + 1}`}
              onClick={() => onChange({ operations: operations.toSpliced(index, 1) })}
            >
              <X />
            </Button>
          </div>
        );
      })}
      <Button className="justify-self-start" onClick={() => onChange({ operations: [...operations, NEW_OPERATION] })}>
        <Plus /> Add operation
      </Button>
    </>
  );
}
