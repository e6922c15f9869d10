import { ArrowUp, Plus, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { definitionForm, type BlueprintForm } from '@/lib/blueprints/form';
import { blueprintSpec } from '@/lib/schemas/blueprint';
import { hasField, type Scope } from '@/lib/schemas/scope';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Checkbox, TextField } from '../ui/field';
import { binder } from '../ui/form';
import { DefinitionFields } from './definition-fields';
import { NEW_OPERATION, PatchFields } from './patch-fields';

interface Props {
  scope: Scope;
  form: BlueprintForm;
  error: unknown;
  onChange(changes: Partial<BlueprintForm>): void;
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
        {(variant, edit, index) => (
          <>
            <div className="grid grid-cols-1 gap-4 sm:grid-cols-2">
              <TextField label="Name" {...binder(variant, edit, error, `spec.variants.${index}`)('name')} />
              <TextField
                label="Description"
                {...binder(variant, edit, error, `spec.variants.${index}`)('description')}
              />
            </div>
            <DefinitionFields
              overrides
              form={variant}
              path={`spec.variants.${index}`}
              error={error}
              has={(path) => has(`variants.${index}.${path}`)}
              onChange={edit}
            />
          </>
        )}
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
