import { ArrowUp, Plus, Trash2, X } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import { definitionForm, type BlueprintForm, type DefinitionForm, type PatchForm } from '@/lib/blueprints/form';
import { patchablePaths } from '@/lib/blueprints/render';
import { blueprintSpec, type PatchKind } from '@/lib/schemas/blueprint';
import { MODE_IGNORED } from '@/lib/control-planes/words';
import { DELETION_POLICIES, PATCH_KINDS, PATCH_OPS, REGISTRATION_MODES, SERVICES } from '@/lib/schemas/enums';
import { hasField, type Scope } from '@/lib/schemas/scope';
import { ClassField } from '../shared/class-select';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Checkbox, CheckboxSet, Input, Select, SelectField, TextField } from '../ui/field';
import { binder, fieldError } from '../ui/form';

/** For the fields of one part of a blueprint. */
interface FieldsProps<Form> {
  form: Form;
  /** Where in the blueprint this part is, for `error`. */
  path: string;
  error: unknown;
  onChange(changes: Partial<Form>): void;
}

interface Props extends Omit<FieldsProps<BlueprintForm>, 'path'> {
  scope: Scope;
  /** The fields that name a new blueprint. */
  children: ReactNode;
}

export function SpecFields({ scope, form, error, onChange, children }: Props): ReactNode {
  const { controlPlane, variants, patches } = form;
  const bind = binder(form, onChange, error, 'spec');
  const has = (path: string): boolean => hasField(blueprintSpec, scope, path);
  return (
    <>
      <Card title="Blueprint">
        {children}
        <TextField label="Description" {...bind('description')} />
        {has('namespaceSelector') && (
          <TextField
            label="Namespace selector"
            hint="Who may see and use it, as for kubectl -l. Empty means every namespace."
            placeholder="tier=gold"
            {...bind('namespaceSelector')}
          />
        )}
        {has('shareWithDescendants') && (
          <Checkbox {...bind('shareWithDescendants')}>Share it with the projects under this tenant</Checkbox>
        )}
      </Card>
      <Card title="Default">
        <DefinitionFields
          form={controlPlane}
          path="spec.controlPlane"
          error={error}
          has={(path) => has(`controlPlane.${path}`)}
          onChange={(changes) => onChange({ controlPlane: { ...controlPlane, ...changes } })}
        />
      </Card>
      <Items
        noun="Variant"
        items={variants}
        blank={{ ...definitionForm(), name: '', description: '' }}
        onChange={(changed) => onChange({ variants: changed })}
      >
        {(variant, edit, index) => {
          const fields = { form: variant, path: `spec.variants.${index}`, error, onChange: edit };
          const bindVariant = binder(variant, edit, error, fields.path);
          return (
            <>
              <div className="grid grid-cols-1 gap-4 sm:grid-cols-2">
                <TextField label="Name" {...bindVariant('name')} />
                <TextField label="Description" {...bindVariant('description')} />
              </div>
              <DefinitionFields overrides {...fields} has={(path) => has(`variants.${index}.${path}`)} />
            </>
          );
        }}
      </Items>
      <Items
        noun="Patch"
        items={patches}
        blank={{ name: '', kind: 'ControlPlane', variants: '', operations: [NEW_OPERATION] }}
        onChange={(changed) => onChange({ patches: changed })}
      >
        {(patch, edit, index) => (
          <PatchFields form={patch} path={`spec.patches.${index}`} error={error} onChange={edit} />
        )}
      </Items>
    </>
  );
}

interface ItemsProps<Item> {
  noun: string;
  items: Item[];
  blank: Item;
  onChange(items: Item[]): void;
  children(item: Item, edit: (changes: Partial<Item>) => void, index: number): ReactNode;
}

function Items<Item>({ noun, items, blank, onChange, children }: ItemsProps<Item>): ReactNode {
  return (
    <>
      {items.map((item, index) => {
        const rest = items.toSpliced(index, 1);
        const actions = (
          <div className="flex gap-1">
            <Button tone="quiet" disabled={index === 0} onClick={() => onChange(rest.toSpliced(index - 1, 0, item))}>
              <ArrowUp /> Move up
            </Button>
            <Button tone="quiet" onClick={() => onChange(rest)}>
              <Trash2 /> Remove
            </Button>
          </div>
        );
        return (
          <Card key={index} title={`${noun} ${index + 1}`} action={actions}>
            {children(item, (changes) => onChange(items.with(index, { ...item, ...changes })), index)}
          </Card>
        );
      })}
      <Button className="justify-self-start" onClick={() => onChange([...items, blank])}>
        <Plus /> Add {noun.toLowerCase()}
      </Button>
    </>
  );
}

interface DefinitionProps extends FieldsProps<DefinitionForm> {
  /** In a variant, an empty field means the default's. */
  overrides?: boolean;
  /** Whether the blueprint's scope has the field at this path in a definition. */
  has(path: string): boolean;
}

function DefinitionFields({ form, overrides, has, path, error, onChange }: DefinitionProps): ReactNode {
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
      <TextField
        label="Snapshot every"
        hint="Such as 1d. It is required of all its control planes at once."
        placeholder={unset('Not required')}
        {...bind('snapshotEvery', 'snapshotSchedule.every')}
      />
      <TextField
        label="Snapshots kept"
        hint="Older ones of this schedule are erased."
        inputMode="numeric"
        placeholder="7"
        {...bind('snapshotKeep', 'snapshotSchedule.keep')}
      />
      <TextField label="Labels" hint="Write one key=value on each line." rows={2} {...bind('labels')} />
      <TextField label="Annotations" hint="Write one key: value on each line." rows={2} {...bind('annotations')} />
      <div className="col-span-full">
        <Checkbox {...bind('registration')}>
          {overrides ? 'Create a Registration, or override the default one' : 'Create a Registration'}
        </Checkbox>
      </div>
      {form.registration && (
        <>
          <CheckboxSet legend="Services" options={SERVICES} {...bind('services')} />
          <SelectField
            label="Mode"
            hint={MODE_IGNORED}
            none={unset('Default')}
            options={REGISTRATION_MODES}
            {...bind('mode')}
          />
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

const NEW_OPERATION = { op: 'add', path: '', value: '' };

function PatchFields({ form, path: at, error, onChange }: FieldsProps<PatchForm>): ReactNode {
  const bind = binder(form, onChange, error, at);
  const paths = useId();
  const { operations } = form;
  return (
    <>
      <div className="grid grid-cols-1 gap-4 sm:grid-cols-3">
        <TextField label="Name" {...bind('name')} />
        <SelectField label="Kind" options={PATCH_KINDS} {...bind('kind', 'selector.kind')} />
        <TextField
          label="Variants"
          hint="Names, *, prefix* or *suffix. Empty also takes in the default."
          {...bind('variants', 'selector.variants')}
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
        const place = `${at}.jsonPatches.${index}`;
        const fault = fieldError(error, `${place}.value`) ?? fieldError(error, place);
        const faulty = fault && (fieldError(error, `${place}.value`) ? 'value' : 'path');
        const cell = (field: keyof typeof operation, label: string): object => ({
          'aria-label': `${label} ${index + 1}`,
          'aria-invalid': field === faulty,
          'aria-describedby': field === faulty ? `${paths}-fault` : undefined,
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
            {fault && (
              <p id={`${paths}-fault`} className="col-span-full text-xs wrap-anywhere text-bad">
                {fault}
              </p>
            )}
          </div>
        );
      })}
      <Button className="justify-self-start" onClick={() => onChange({ operations: [...operations, NEW_OPERATION] })}>
        <Plus /> Add operation
      </Button>
    </>
  );
}
