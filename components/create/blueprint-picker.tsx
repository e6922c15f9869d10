import { useState, type ReactNode } from 'react';
import type { BlueprintView } from '@/lib/blueprints/api';
import { NO_BLUEPRINT, type Picked } from '@/lib/blueprints/offer';
import { keyOf } from '@/lib/kube/object';
import { choiceName, describeChoice, factsOfChoice, inShownOrder } from '../shared/blueprint-choices';
import { Button } from '../ui/button';

interface Props extends Picked {
  offered: BlueprintView[];
  onChange(picked: Picked): void;
}

/** Shows one blueprint's choices at a time. */
export function BlueprintPicker({ offered, blueprint, variant, onChange }: Props): ReactNode {
  const [browsed, browse] = useState<string>();
  const named = (key: string | undefined): BlueprintView | undefined => offered.find((item) => keyOf(item) === key);
  const shown = named(browsed) ?? named(blueprint) ?? offered[0];
  if (!shown) return null;
  return (
    <div role="group" aria-label="Blueprint" className="grid grid-cols-1 gap-1.5">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <h2 className="mr-auto font-medium">What is it for?</h2>
        {offered.length > 1 &&
          offered.map((item) => (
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
      <div className="divide-y overflow-hidden rounded-lg border bg-surface">
        {inShownOrder(shown.choices).map((choice) => (
          <Option
            key={choice.variant ?? ''}
            title={choiceName(choice.variant)}
            label={`${shown.name}: ${choiceName(choice.variant)}`}
            isChosen={blueprint === keyOf(shown) && variant === (choice.variant ?? '')}
            description={describeChoice(choice)}
            onChoose={() => onChange({ blueprint: keyOf(shown), variant: choice.variant ?? '' })}
          >
            <span className="flex flex-wrap gap-x-4 text-xs">
              {Object.entries(factsOfChoice(choice)).map(([term, value]) => (
                <span key={term} className="flex min-w-0 gap-1.5">
                  <span className="shrink-0 text-muted">{term}</span> <span className="min-w-0">{value}</span>
                </span>
              ))}
            </span>
            {choice.problems.map(({ message }) => (
              <span key={message} className="text-xs text-bad">
                {message}
              </span>
            ))}
          </Option>
        ))}
        <Option
          title="No blueprint"
          label="No blueprint"
          isChosen={!blueprint}
          description="Choose the class and the deletion policy yourself."
          onChoose={() => onChange(NO_BLUEPRINT)}
        />
      </div>
      <p className="text-xs wrap-anywhere text-muted">
        These choices come from the blueprint <code>{keyOf(shown)}</code>. {shown.spec.description}
      </p>
    </div>
  );
}

interface OptionProps {
  title: string;
  label: string;
  description: string | undefined;
  isChosen: boolean;
  onChoose(): void;
  children?: ReactNode;
}

function Option({ title, label, description, isChosen, onChoose, children }: OptionProps): ReactNode {
  return (
    <label className="flex cursor-pointer gap-2.5 px-3 py-2 wrap-break-word hover:bg-raised/60 has-checked:bg-accent/6">
      <input
        type="radio"
        name="blueprint"
        aria-label={label}
        className="mt-0.5 size-4 shrink-0 accent-accent"
        checked={isChosen}
        onChange={onChoose}
      />
      <span className="grid min-w-0 grid-cols-1 gap-0.5">
        <span>
          <span className="mr-1 font-medium">{title}</span> <span className="text-muted">{description}</span>
        </span>
        {children}
      </span>
    </label>
  );
}
