import { skipToken, useQuery } from '@tanstack/react-query';
import type { z } from 'zod';
import type { CallInput, ReplyOf, RouteWith } from '@/lib/contract/client';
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
}

type WriteRoute = RouteWith<{ query: { shape: typeof dryRunQuery.shape }; reply: z.ZodType }>;

export function write<R extends WriteRoute>(route: R, input: CallInput<R>): Write<ReplyOf<R>> {
  const { query: own }: { query?: object } = input;
  return {
    key: callKey(route, input),
    run: (query, signal) => call(route, { ...input, query: { ...own, ...query } }, signal),
  };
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
 * plan, saving confirms the plan on screen, and a refusal because it has grown brings up the new one.
 */
export function useChange<View extends object>(
  wanted: Write<View> | undefined,
  onSaved: (saved: View) => void,
  title?: string,
): Change<View> {
  const save = useAction({
    title,
    mutationFn: ({ run, plan }: Write<View> & { plan?: Plan }) => run({ confirm: plan?.confirmation }),
    onSuccess: (saved) => onSaved(saved),
    onError: async (error): Promise<unknown> => isAppError(error, 'PlanChanged') && dryRun.refetch(),
  });
  const isSaving = save.isPending || save.isSuccess;
  const dryRun = useQuery({
    queryKey: wanted?.key ?? [],
    queryFn: wanted ? ({ signal }) => wanted.run({ dryRun: true }, signal) : skipToken,
    enabled: !isSaving,
    ...AS_TYPED,
  });
  const result = wanted && !dryRun.error ? dryRun.data : undefined;
  // A refusal is of what was sent, and says nothing of what the form holds since.
  const refusal = JSON.stringify(save.variables?.key) === JSON.stringify(wanted?.key) ? save.error : null;
  return {
    result,
    error: wanted ? (dryRun.error ?? refusal) : null,
    canSave: result !== undefined && !dryRun.isPlaceholderData && !isSaving,
    isSaving,
    save: () => wanted && save.mutate({ ...wanted, plan: planIn(result) }),
  };
}

export const planIn = (reply: object | undefined): Plan | undefined => (reply as { plan?: Plan } | undefined)?.plan;
