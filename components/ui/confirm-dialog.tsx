import { use, useState, type ReactNode } from 'react';
import { useAction } from '../api/use-action';
import { Callout } from './callout';
import { Dialog } from './dialog';
import { CloseDialog } from './dialog-button';
import { TextField } from './field';

interface Props {
  title: string;
  /** What the user must type. */
  name: string;
  verb: string;
  /** It cannot be done, so nothing is asked. */
  blocked?: boolean;
  /** It cannot be done yet, but the name can be typed meanwhile. */
  waiting?: boolean;
  act(): Promise<unknown>;
  whileBusy?: ReactNode;
  /** What will be lost. */
  children: ReactNode;
}

export function ConfirmDialog({ title, name, verb, blocked, waiting, act, whileBusy, children }: Props): ReactNode {
  const [typed, setTyped] = useState('');
  const action = useAction({ title, mutationFn: act, onSuccess: use(CloseDialog) });
  const label = (
    <>
      Type <code>{name}</code> to confirm
    </>
  );
  return (
    <Dialog
      title={title}
      verb={verb}
      tone="danger"
      canSubmit={typed.trim() === name && !blocked && !waiting}
      isBusy={action.isPending}
      whileBusy={whileBusy}
      refusal={action.error && <Callout tone="bad">{action.error.message}</Callout>}
      onSubmit={() => action.mutate()}
    >
      {children}
      {!blocked && <TextField label={label} value={typed} onChange={setTyped} />}
    </Dialog>
  );
}
