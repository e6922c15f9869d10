import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Button } from './button';
import { Callout } from './callout';
import { Dialog } from './dialog';
import { Field, Input } from './field';

interface Props {
  title: string;
  /** What the user must type. */
  name: string;
  verb: string;
  blocked?: boolean;
  act(): Promise<unknown>;
  onClose(): void;
  /** What will be lost. */
  children: ReactNode;
}

export function ConfirmDialog({ title, name, verb, blocked, act, onClose, children }: Props): ReactNode {
  const [typed, setTyped] = useState('');
  const action = useMutation({ mutationFn: act, onSuccess: onClose });
  const confirmed = typed.trim() === name && !blocked && !action.isPending;
  const label = (
    <>
      Type <code>{name}</code> to confirm
    </>
  );
  return (
    <Dialog
      title={title}
      onClose={onClose}
      onSubmit={() => confirmed && action.mutate()}
      actions={
        <Button type="submit" tone="danger" disabled={!confirmed}>
          {verb}
        </Button>
      }
    >
      {children}
      {!blocked && (
        <Field label={label}>
          {(control) => <Input {...control} value={typed} onChange={({ target }) => setTyped(target.value)} />}
        </Field>
      )}
      {action.error && <Callout tone="bad">{action.error.message}</Callout>}
    </Dialog>
  );
}
