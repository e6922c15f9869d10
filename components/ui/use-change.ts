import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';
import type { Written } from '@/lib/schemas/replies';
import { api } from '../api/client';

interface ChangeRequest {
  method: 'POST' | 'PUT' | 'PATCH';
  path: string;
  /** Undefined while the form makes no request. */
  body: object | undefined;
}

interface Change<View> {
  /** What the dry run gave. While the next one runs it is the last one's, and `canSave` is false. */
  result: Written<View> | undefined;
  error: Error | null;
  canSave: boolean;
  isSaving: boolean;
  save(): void;
}

/** A write that is tried as a dry run whenever the form changes, and can be saved once that has passed. */
export function useChange<View>({ method, path, body }: ChangeRequest, onSaved: (saved: View) => void): Change<View> {
  const request = JSON.stringify([path, body]);
  const save = useMutation<View, Error, string>({
    mutationFn: () => api(path, { method, body }),
    onSuccess: (saved) => onSaved(saved),
  });
  const isSaving = save.isPending || save.isSuccess;
  const dryRun = useQuery({
    queryKey: ['dry-run', path, body],
    queryFn: ({ signal }) => api<Written<View>>(path, { method, body, query: { dryRun: true }, signal }),
    enabled: body !== undefined && !isSaving,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const result = body && !dryRun.error ? dryRun.data : undefined;
  // A refusal is of what was sent, and says nothing of what the form holds since.
  const refusal = save.variables === request ? save.error : null;
  return {
    result,
    error: body ? (dryRun.error ?? refusal) : null,
    canSave: result !== undefined && !dryRun.isPlaceholderData && !isSaving,
    isSaving,
    save: () => save.mutate(request),
  };
}
