import { useState, type ReactNode } from 'react';
import type { ChoiceView } from '@/lib/blueprints/api';
import { labelFault } from '@/lib/kube/dns';
import { keyOf } from '@/lib/kube/object';
import { useCall } from '../api/client';
import { AS_TYPED } from '../api/queries';
import { choiceName, Choices } from '../shared/blueprint-choices';
import { Button } from '../ui/button';

export interface Picked {
  /** `namespace/name`, or a ClusterBlueprint's name. */
  blueprint: string;
  variant: string;
}

interface Props extends Picked {
  namespace: string;
  onChange(picked: Picked): void;
}

const isAllowed = ({ problems }: ChoiceView): boolean =>
  !problems.some(({ code }) => code === 'ClassNotAllowed' || code === 'ClassRequired');

/** The blueprints that are open to a tenant, one at a time and its own first. Until there is a tenant, those of the whole cluster. */
export function BlueprintPicker({ namespace, blueprint, variant, onChange }: Props): ReactNode {
  const hasTenant = !labelFault(namespace);
  const { data } = useCall('GET /blueprints', { query: hasTenant ? { namespace } : {} }, AS_TYPED);
  const usable = (data?.items ?? [])
    .map((item) => ({ ...item, choices: item.choices.filter(isAllowed) }))
    .filter((item) => item.choices.length > 0 && (hasTenant || !item.namespace));
  const [browsed, browse] = useState<string>();
  const shown =
    usable.find((item) => keyOf(item) === (browsed ?? blueprint)) ?? usable.find((item) => item.namespace) ?? usable[0];
  if (!shown) return null;
  return (
    <div role="group" aria-label="Blueprint" className="grid grid-cols-1 gap-2">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <h2 className="mr-auto font-semibold">What is it for?</h2>
        {usable.length > 1 &&
          usable.map((item) => (
            <Button
              key={keyOf(item)}
              tone="quiet"
              aria-pressed={item === shown}
              className="max-w-full aria-pressed:bg-raised aria-pressed:text-ink"
              onClick={() => browse(keyOf(item))}
            >
              <span className="truncate font-mono">{keyOf(item)}</span>
            </Button>
          ))}
      </div>
      <Choices
        choices={shown.choices}
        control={({ variant: name }) => (
          <input
            type="radio"
            name="blueprint"
            aria-label={`${shown.name}: ${choiceName(name)}`}
            className="mt-0.5 size-4 shrink-0 accent-accent"
            checked={blueprint === keyOf(shown) && variant === (name ?? '')}
            onChange={() => onChange({ blueprint: keyOf(shown), variant: name ?? '' })}
          />
        )}
      />
      <p className="text-xs wrap-anywhere text-muted">
        From the blueprint <code>{keyOf(shown)}</code>. {shown.spec.description} Choose none to use the settings below.
      </p>
    </div>
  );
}
