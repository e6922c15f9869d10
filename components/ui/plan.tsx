import clsx from 'clsx';
import { Archive, Clock, Eraser, Hand, UserMinus, UserPlus, type LucideIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Plan, PlanEntry } from '@/lib/plan/api';
import { describeEffect, hasMoreNames, isErasing, NO_EFFECTS } from '@/lib/plan/words';
import { TextField } from './field';
import { InCluster } from './own-cluster';

const ICONS: Record<PlanEntry['type'], LucideIcon> = {
  erased: Eraser,
  expires: Clock,
  'taken-over': Hand,
  'access-gained': UserPlus,
  'access-lost': UserMinus,
  kept: Archive,
};

/** What a change will do. Every preview shows its plan with this, so that erasing always looks the same. */
export function PlanEffects({ plan }: { plan: Plan }): ReactNode {
  if (plan.effects.length === 0) return <p className="text-muted">{NO_EFFECTS}</p>;
  return (
    <ul aria-label="What this does" className="max-h-96 divide-y overflow-y-auto rounded-lg border" tabIndex={0}>
      {plan.effects.map((entry, index) => (
        <Entry key={index} entry={entry} />
      ))}
    </ul>
  );
}

function Entry({ entry }: { entry: PlanEntry }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const Icon = ICONS[entry.type];
  const erases = isErasing(entry);
  return (
    <li className={clsx('flex gap-2.5 px-3 py-2', erases && 'bg-bad/6 font-medium text-bad')}>
      <Icon aria-hidden className={clsx('mt-0.5 size-4 shrink-0', !erases && 'text-muted')} />
      <p className="min-w-0 wrap-anywhere">
        {describeEffect(entry, showsAll ? Infinity : undefined)}{' '}
        {hasMoreNames(entry) && (
          <button type="button" className="font-normal underline" onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? 'Show fewer' : 'Show all'}
          </button>
        )}
      </p>
    </li>
  );
}

interface Agreement {
  /** The user has typed what is asked for, if anything is. */
  isTyped: boolean;
  /** The plan has arrived too. */
  isAgreed: boolean;
  /** The field to type that in, where the plan asks for anything. */
  field: ReactNode;
}

/**
 * Asks the user to type what a plan that erases data asks for, or else `name` if one is given. What they typed counts
 * only while the plan erases what it did then, so a plan that grows on screen must be agreed to again.
 */
export function useAgreement(plan: Plan | undefined, name?: string): Agreement {
  const phrase = plan?.typeToConfirm ?? name;
  const atStake = plan?.effects
    .filter(isErasing)
    .map(({ type, what, part, count, names }) => JSON.stringify([type, what, part, count, names]));
  const [typed, setTyped] = useState({ text: '', atStake });
  // Whoever types before the first plan has arrived is typing for that plan.
  if (atStake && !typed.atStake) setTyped({ ...typed, atStake });
  const text = atStake?.some((each) => typed.atStake?.includes(each) === false) ? '' : typed.text;
  const isTyped = phrase === undefined || text.trim() === phrase;
  const label = (
    <>
      Type <code>{phrase}</code> to confirm
      <InCluster />
    </>
  );
  return {
    isTyped,
    isAgreed: plan !== undefined && isTyped,
    field: phrase && <TextField label={label} value={text} onChange={(value) => setTyped({ text: value, atStake })} />,
  };
}
