import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChoiceView } from '@/lib/blueprints/api';
import { describeSchedule } from '@/lib/schemas/lifetime';
import { Badge, Tag } from '../ui/status';

export const choiceName = (variant: string | undefined): string => variant ?? 'Default';

export const describeChoice = ({ variant, description }: ChoiceView): string | undefined =>
  variant ? description : "The blueprint's basic settings.";

/** The default comes first, since the variants are changes to it. */
export const inShownOrder = (choices: ChoiceView[]): ChoiceView[] =>
  choices.toSorted((a, b) => Number(Boolean(a.variant)) - Number(Boolean(b.variant)));

export function factsOfChoice(choice: ChoiceView): Record<string, ReactNode> {
  const { controlPlane, deletionPolicy, lifetime, snapshotSchedule, defaultClass } = choice;
  const { classRef, mode } = controlPlane.spec;
  return {
    Class: classRef?.name ?? defaultClass ?? 'None',
    Deletion:
      deletionPolicy.policy === 'Destroy' ? <Badge Icon={TriangleAlert} word="Destroy" colour="text-warn" /> : 'Retain',
    ...(lifetime && { Lifetime: lifetime }),
    ...(snapshotSchedule && { Snapshots: describeSchedule(snapshotSchedule) }),
    ...(choice.protected && { Protected: 'Yes' }),
    ...(mode === 'Dedicated' && { Mode: mode }),
  };
}

/** A blueprint's default and its variants, side by side. */
export function Choices({ choices }: { choices: ChoiceView[] }): ReactNode {
  return (
    <div className="grid grid-cols-[repeat(auto-fit,minmax(min(100%,12rem),1fr))] gap-2">
      {inShownOrder(choices).map((choice) => (
        <div
          key={choice.variant ?? ''}
          className="row-span-3 grid min-w-0 grid-cols-1 grid-rows-subgrid gap-1.5 rounded-md border p-2.5 wrap-anywhere"
        >
          <span className="font-semibold">{choiceName(choice.variant)}</span>
          <span className="text-xs text-muted">{describeChoice(choice)}</span>
          <Summary choice={choice} />
        </div>
      ))}
    </div>
  );
}

function Summary({ choice }: { choice: ChoiceView }): ReactNode {
  const { controlPlane, registration, problems } = choice;
  const services = registration ? (registration.spec.services?.join(', ') ?? 'Default') : 'None';
  return (
    <span className="grid grid-cols-1 content-start gap-1 text-xs">
      {Object.entries({ ...factsOfChoice(choice), Services: services }).map(([term, value]) => (
        <span key={term} className="flex gap-2">
          <span className="w-16 shrink-0 text-muted">{term}</span>
          <span>{value}</span>
        </span>
      ))}
      <span className="flex flex-wrap gap-1">
        {Object.entries(controlPlane.metadata.labels ?? {}).map(([key, value]) => (
          <Tag key={key}>{`${key}=${value}`}</Tag>
        ))}
      </span>
      {problems.map(({ message }) => (
        <span key={message} className="text-bad">
          {message}
        </span>
      ))}
    </span>
  );
}
