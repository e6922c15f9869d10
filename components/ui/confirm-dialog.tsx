import { use, useState, type ReactNode } from 'react';
import { useAction } from '../api/use-action';
import { Callout } from './callout';
import { Dialog } from './dialog';
import { CloseDialog } from './dialog-button';
import { ConfirmField } from './plan';

interface Props {
  title: string;
  /** What the user must type. */
  name: string;
  verb: string;
  act(): Promise<unknown>;
  /** What will be lost. */
  children: ReactNode;
}

/** Asks for a name to be typed before a call that has no plan. A call that has one takes a `PlanDialog`. */
export function ConfirmDialog({ title, name, verb, act, children }: Props): ReactNode {
  const [typed, setTyped] = useState('');
  const action = useAction({ title, mutationFn: act, onSuccess: use(CloseDialog) });
  return (
    <Dialog
      title={title}
      verb={verb}
      tone="danger"
      canSubmit={typed.trim() === name}
      isBusy={action.isPending}
      refusal={action.error && <Callout tone="bad">{action.error.message}</Callout>}
      onSubmit={() => action.mutate()}
    >
      {children}
      <ConfirmField phrase={name} value={typed} onChange={setTyped} />
    </Dialog>
  );
}
