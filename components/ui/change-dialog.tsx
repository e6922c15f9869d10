import { keepPreviousData, useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Written } from '@/lib/api/responses';
import { isAppError } from '@/lib/errors';
import { api } from '../api/client';
import { Button } from './button';
import { Callout } from './callout';
import { Dialog } from './dialog';
import type { Checked } from './form';
import { Yaml } from './yaml';

interface Props<View> {
  title: string;
  method: 'POST' | 'PATCH';
  /** On the button. The default suits the method. */
  verb?: string;
  path: string;
  /** Undefined while the form is too empty to judge. */
  request: Checked<object> | undefined;
  fileName: string;
  /** Whether the user has agreed to what the dry run showed, where that needs asking. */
  isConfirmed?(result: View): boolean;
  /** Starts the form again from the object as it is now. */
  onReload?(): void;
  /** Called before `onClose`, with the reply. */
  onSaved?(result: View): void;
  onClose(): void;
  /** The form's fields, given what a dry run of the change gave. */
  children(result: View | undefined): ReactNode;
}

/** A form that shows, by dry run, the YAML that it would write and whatever would refuse it. */
export function ChangeDialog<View>({
  title,
  method,
  verb = method === 'POST' ? 'Add' : 'Save',
  path,
  request,
  fileName,
  isConfirmed = () => true,
  onReload,
  onSaved,
  onClose,
  children,
}: Props<View>): ReactNode {
  const body = request?.value;
  const save = useMutation({
    mutationFn: (change: object) => api<View>(path, { method, body: change }),
    onSuccess(saved) {
      onSaved?.(saved);
      onClose();
    },
  });
  const dryRun = useQuery({
    queryKey: ['dry-run', path, body],
    queryFn: ({ signal }) => api<Written<View>>(path, { method, body, query: { dryRun: true }, signal }),
    enabled: body !== undefined && !save.isPending && !save.isSuccess,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const result = body && !dryRun.error ? dryRun.data : undefined;
  const saveError = JSON.stringify(save.variables) === JSON.stringify(body) ? save.error : null;
  const error = body && (dryRun.error ?? saveError);
  const canSave = result !== undefined && isConfirmed(result) && !dryRun.isPlaceholderData && !save.isPending;

  return (
    <Dialog
      title={title}
      onClose={onClose}
      onSubmit={() => canSave && body && save.mutate(body)}
      actions={
        <Button type="submit" tone="primary" disabled={!canSave}>
          {verb}
        </Button>
      }
    >
      {children(result)}
      {error && (
        <Callout
          tone="bad"
          action={onReload && isAppError(error, 'Conflict') && <Button onClick={onReload}>Load the latest</Button>}
        >
          {error.message}
        </Callout>
      )}
      {result && <Yaml text={result.manifest} fileName={fileName} />}
    </Dialog>
  );
}
