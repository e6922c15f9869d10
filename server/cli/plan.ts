import { isAppError } from '@/lib/errors';
import type { Plan } from '@/lib/plan/api';
import { describeEffect, isErasing } from '@/lib/plan/words';
import { confirm, note } from './output';

export function showPlan({ effects }: Plan): void {
  for (const entry of effects) note(`${isErasing(entry) ? '!' : '-'} ${describeEffect(entry)}`);
}

interface Asking {
  /** Such as `Delete team/dev?`. */
  question: string;
  yes?: boolean;
  /** Without a terminal it goes ahead, since the command itself says what it does, as `delete` does. */
  isExplicit?: boolean;
}

/**
 * Shows a plan, asks for agreement, and makes the change with the plan's confirmation. If the effects have grown
 * meanwhile, a person is shown the new plan and asked again, and a script fails with it.
 */
export async function applyPlan<Result>(
  plan: Plan,
  asking: Asking,
  apply: (confirmation: string) => Promise<Result>,
): Promise<Result> {
  const { question, yes, isExplicit } = asking;
  const isAsked = process.stdin.isTTY && !yes;
  showPlan(plan);
  if (isAsked || (!yes && !isExplicit)) await confirm(question, false, { aside: true, phrase: plan.typeToConfirm });
  return apply(plan.confirmation).catch((error: unknown) => {
    const grown = isAppError(error, 'PlanChanged') && error.details.plan;
    if (!grown) throw error;
    if (!isAsked) {
      showPlan(grown);
      throw error;
    }
    note(error.message);
    return applyPlan(grown, asking, apply);
  });
}
