import { skipToken, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import type { z } from 'zod';
import type { CallInput, JsonRoute, ReplyOf, RouteWith } from '@/lib/contract/client';
import { isAppError } from '@/lib/errors';
import type { Plan, PlanQuery } from '@/lib/plan/api';
import type { dryRunQuery } from '@/lib/schemas/fields';
import { call, callKey } from './client';
import { AS_TYPED } from './queries';
import { useAction } from './use-action';

/** A write, ready to be made or tried. */
export interface Write<View> {
  key: unknown[];
  run(query: PlanQuery, signal?: AbortSignal): Promise<View>;
  hasNoDryRun?: true;
}

type WriteRoute = RouteWith<{ query: { shape: typeof dryRunQuery.shape }; reply: z.ZodType }>;

export function write<R extends WriteRoute>(route: R, input: CallInput<R>): Write<ReplyOf<R>> {
  const { query: own }: { query?: object } = input;
  return {
    key: callKey(route, input),
    run: (query, signal) => call(route, { ...input, query: { ...own, ...query } }, signal),
  };
}

/** For a call that takes no `dryRun`. It is sent only when the user confirms. */
export function directWrite<R extends JsonRoute>(route: R, input: CallInput<R>): Write<ReplyOf<R>> {
  return { key: callKey(route, input), run: () => call(route, input), hasNoDryRun: true };
}

interface Change<View> {
  /** What the dry run gave. While the next one runs it is the last one's, and `canSave` is false. */
  result: View | undefined;
  error: Error | null;
  canSave: boolean;
  isSaving: boolean;
  save(): void;
}

/**
 * Tries a write as a dry run whenever the form changes, and can save it once that has passed. Where the reply has a
 * plan, saving confirms the first plan that was shown for what the form holds. One that grows on screen is easily
 * missed, so it is refused once with an explanation, and only then confirmed.
 */
export function useChange<View extends object>(
  wanted: Write<View> | undefined,
  onSaved: (saved: View) => void,
  title?: string,
): Change<View> {
  const key = JSON.stringify(wanted?.key);
  const [shown, setShown] = useState<{ key: string; plan?: Plan }>();
  const save = useAction({
    title,
    mutationFn: ({ run, plan }: Write<View> & { plan?: Plan }) => run({ confirm: plan?.confirmation }),
    onSuccess: (saved) => onSaved(saved),
    async onError(error): Promise<void> {
      if (!isAppError(error, 'PlanChanged')) return;
      setShown({ key, plan: error.details.plan });
      await dryRun.refetch();
    },
  });
  const isSaving = save.isPending || save.isSuccess;
  const tried = wanted?.hasNoDryRun ? undefined : wanted;
  const dryRun = useQuery({
    queryKey: tried?.key ?? [],
    queryFn: tried ? ({ signal }) => tried.run({ dryRun: true }, signal) : skipToken,
    enabled: !isSaving,
    ...AS_TYPED,
  });
  const result = tried && !dryRun.error ? dryRun.data : undefined;
  if (result && !dryRun.isPlaceholderData && shown?.key !== key) setShown({ key, plan: planIn(result) });
  // A refusal is of what was sent, and says nothing of what the form holds since.
  const refusal = JSON.stringify(save.variables?.key) === key ? save.error : null;
  return {
    result,
    error: wanted ? (dryRun.error ?? refusal) : null,
    canSave: !isSaving && (wanted?.hasNoDryRun ?? (result !== undefined && !dryRun.isPlaceholderData)),
    isSaving,
    save: () => wanted && save.mutate({ ...wanted, plan: shown?.plan }),
  };
}

export const planIn = (reply: object | undefined): Plan | undefined => (reply as { plan?: Plan } | undefined)?.plan;
