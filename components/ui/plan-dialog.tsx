import { use, type ReactNode } from 'react';
import type { Planned } from '@/lib/plan/api';
import { useChange, type Write } from '../api/use-change';
import { Callout } from './callout';
import { Dialog } from './dialog';
import { CloseDialog } from './dialog-button';
import { PlanEffects, useAgreement } from './plan';

interface Props<View> {
  title: string;
  /** On the button. */
  verb: string;
  /** Undefined while there is nothing to plan. */
  change: Write<View> | undefined;
  /** What the user must type even if nothing is erased, as for a deletion. */
  name?: string;
  /** It cannot be confirmed yet, or at all. */
  waiting?: boolean;
  /** Whether the user has given what else this dry run calls for. */
  isConfirmed?(result: NoInfer<View>): boolean;
  whileBusy?: ReactNode;
  /** Called before it closes, with the reply. */
  onDone?(result: NoInfer<View>): void;
  /** What stands above the plan, and what stands between the plan and the confirmation. */
  children?: ReactNode;
  below?(result: View | undefined): ReactNode;
}

/** Shows the plan of a change, and makes the change only if that is still all that it does. */
export function PlanDialog<View extends Planned<object>>(props: Props<View>): ReactNode {
  const { title, verb, change, name, waiting, isConfirmed, whileBusy, onDone, children, below } = props;
  const close = use(CloseDialog);
  const { result, error, canSave, isSaving, save } = useChange(
    change,
    (done) => {
      onDone?.(done);
      close();
    },
    title,
  );
  const { isAgreed, field } = useAgreement(result?.plan, name);
  return (
    <Dialog
      title={title}
      verb={verb}
      tone={field ? 'danger' : 'primary'}
      canSubmit={canSave && isAgreed && !waiting && (!result || !isConfirmed || isConfirmed(result))}
      isBusy={isSaving}
      whileBusy={whileBusy}
      refusal={error && <Callout tone="bad">{error.message}</Callout>}
      onSubmit={save}
    >
      {children}
      {result && <PlanEffects plan={result.plan} />}
      {change && !result && !error && (
        <p role="status" className="text-muted">
          Working out what this would do…
        </p>
      )}
      {below?.(result)}
      {(result || !error) && field}
    </Dialog>
  );
}
