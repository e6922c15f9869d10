import type { Plan, PlanQuery } from '@/lib/plan/api';
import { applyPlan, print, showPlan } from '../output';
import type { ClientOptions } from './connection';

export interface PlanOptions extends ClientOptions {
  dryRun?: boolean;
  yes?: boolean;
}

/**
 * For a change that its command names outright: shows the plan, asks on a terminal if it has any effect, and makes the
 * change. With `--dry-run` it prints the preview instead, and resolves to nothing.
 */
export async function makeChange<Reply extends { plan: Plan }>(
  question: string,
  { dryRun, yes, output }: PlanOptions,
  send: (query: PlanQuery) => Promise<Reply>,
): Promise<Reply | undefined> {
  const preview = await send({ dryRun: true });
  if (dryRun) {
    showPlan(preview.plan);
    print(output, preview, 'This was a dry run, so nothing was changed.');
    return undefined;
  }
  const asking = { question, yes: yes || preview.plan.effects.length === 0, isExplicit: true };
  return applyPlan(preview.plan, asking, (confirm) => send({ confirm }));
}
