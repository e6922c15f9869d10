import { skipToken, useQuery } from '@tanstack/react-query';
import type { z } from 'zod';
import type { CallInput, ReplyOf, RouteWith } from '@/lib/contract/client';
import type { dryRunQuery } from '@/lib/schemas/fields';
import type { Written } from '@/lib/schemas/replies';
import { call, callKey } from './client';
import { AS_TYPED } from './queries';
import { useAction } from './use-action';

/** A write, ready to be made or tried. */
export interface Write<View> {
  key: unknown[];
  run(dryRun?: true, signal?: AbortSignal): Promise<View>;
}

type WriteRoute = RouteWith<{ query: typeof dryRunQuery; reply: z.ZodType<Written<unknown>> }>;

export function write<R extends WriteRoute>(route: R, input: CallInput<R>): Write<ReplyOf<R>> {
  return { key: callKey(route, input), run: (dryRun, signal) => call(route, { ...input, query: { dryRun } }, signal) };
}

interface Change<View> {
  /** What the dry run gave. While the next one runs it is the last one's, and `canSave` is false. */
  result: View | undefined;
  error: Error | null;
  canSave: boolean;
  isSaving: boolean;
  save(): void;
}

/** Tries a write as a dry run whenever the form changes, and can save it once that has passed. */
export function useChange<View>(
  wanted: Write<View> | undefined,
  onSaved: (saved: View) => void,
  title?: string,
): Change<View> {
  const save = useAction({ title, mutationFn: ({ run }: Write<View>) => run(), onSuccess: (saved) => onSaved(saved) });
  const isSaving = save.isPending || save.isSuccess;
  const dryRun = useQuery({
    queryKey: wanted?.key ?? [],
    queryFn: wanted ? ({ signal }) => wanted.run(true, signal) : skipToken,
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
    save: () => wanted && save.mutate(wanted),
  };
}
