import clsx from 'clsx';
import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChoiceView } from '@/lib/blueprints/api';
import { describeSchedule } from '@/lib/schemas/lifetime';
import { Badge, Tag } from '../ui/status';

interface Props {
  choices: ChoiceView[];
  /** Makes each a radio button, and leaves out the labels and services to keep the form short. */
  control?(choice: ChoiceView): ReactNode;
}

export const choiceName = (variant: string | undefined): string => variant ?? 'Default';

/** A blueprint's variants and its default, side by side. */
export function Choices({ choices, control }: Props): ReactNode {
  const Box = control ? 'label' : 'div';
  return (
    <div className="grid grid-cols-[repeat(auto-fit,minmax(min(100%,8.5rem),1fr))] gap-2">
      {choices
        .toSorted((a, b) => Number(!a.variant) - Number(!b.variant))
        .map((choice) => (
          <Box
            key={choice.variant ?? ''}
            className={clsx(
              'row-span-3 grid min-w-0 grid-cols-1 grid-rows-subgrid gap-1.5 rounded-md border p-2.5 wrap-anywhere',
              control && 'cursor-pointer hover:border-edge has-checked:border-accent has-checked:bg-accent/6',
            )}
          >
            <span className="flex items-start gap-1.5">
              {control?.(choice)}
              <span className="font-semibold">{choiceName(choice.variant)}</span>
            </span>
            <span className="text-xs text-muted">{choice.variant ? choice.description : 'Its basic settings.'}</span>
            <Summary choice={choice} isBrief={Boolean(control)} />
          </Box>
        ))}
    </div>
  );
}

function Summary({
  choice: {
    controlPlane,
    registration,
    deletionPolicy,
    lifetime,
    protected: isProtected,
    snapshotSchedule,
    problems,
    defaultClass,
  },
  isBrief,
}: {
  choice: ChoiceView;
  isBrief: boolean;
}): ReactNode {
  const { classRef, mode } = controlPlane.spec;
  const facts = {
    Class: classRef?.name ?? defaultClass ?? 'None',
    Deletion:
      deletionPolicy.policy === 'Destroy' ? <Badge Icon={TriangleAlert} word="Destroy" colour="text-warn" /> : 'Retain',
    ...(!isBrief && { Services: registration ? (registration.spec.services?.join(', ') ?? 'Default') : 'None' }),
    ...(lifetime && { Lifetime: lifetime }),
    ...(snapshotSchedule && { Snapshots: describeSchedule(snapshotSchedule) }),
    ...(isProtected && { Guard: 'Protected' }),
    ...(mode === 'Dedicated' && { Mode: mode }),
  };
  return (
    <span className="grid grid-cols-1 content-start gap-1 text-xs">
      {Object.entries(facts).map(([term, value]) => (
        <span key={term} className="flex gap-2">
          <span className="w-13 shrink-0 text-muted">{term}</span>
          <span>{value}</span>
        </span>
      ))}
      <span className="flex flex-wrap gap-1">
        {Object.entries((!isBrief && controlPlane.metadata.labels) || {}).map(([key, value]) => (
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
