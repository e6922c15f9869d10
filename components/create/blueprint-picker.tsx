import type { ReactNode } from 'react';
import { labelFault } from '@/lib/kube/dns';
import { keyOf } from '@/lib/kube/object';
import { useCall } from '../api/client';
import { choiceName, Choices } from '../shared/blueprint-choices';
import { Card } from '../ui/card';
import { Tag } from '../ui/status';

export interface Picked {
  /** `namespace/name`, or a ClusterBlueprint's name. */
  blueprint: string;
  variant: string;
}

interface Props extends Picked {
  namespace: string;
  onChange(picked: Picked): void;
}

/** The blueprints that are open to a namespace. It shows nothing where there are none. */
export function BlueprintPicker({ namespace, blueprint, variant, onChange }: Props): ReactNode {
  const { data } = useCall('GET /blueprints', labelFault(namespace) ? null : { query: { namespace } });
  const usable = data?.items.filter(({ choices }) => choices.length > 0) ?? [];
  if (usable.length === 0) return null;
  return (
    <Card title="Start from a blueprint">
      {usable.map((item) => (
        <div key={keyOf(item)} role="group" aria-label={keyOf(item)} className="grid grid-cols-1 gap-2">
          <p className="flex flex-wrap items-baseline gap-x-2 gap-y-1 wrap-anywhere">
            <span className="font-mono font-semibold">{item.name}</span>
            <Tag>{item.namespace ?? 'cluster-wide'}</Tag>
            <span className="text-muted">{item.spec.description}</span>
          </p>
          <Choices
            choices={item.choices}
            control={({ variant: name }) => (
              <input
                type="radio"
                name="blueprint"
                aria-label={`${item.name}: ${choiceName(name)}`}
                className="mt-0.5 size-4 shrink-0 accent-accent"
                checked={blueprint === keyOf(item) && variant === (name ?? '')}
                onChange={() => onChange({ blueprint: keyOf(item), variant: name ?? '' })}
              />
            )}
          />
        </div>
      ))}
    </Card>
  );
}
