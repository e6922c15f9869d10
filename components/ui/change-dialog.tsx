import { use, type ReactNode } from 'react';
import { isAppError } from '@/lib/errors';
import { planIn, useChange, type Write } from '../api/use-change';
import { Button } from './button';
import { Dialog } from './dialog';
import { CloseDialog } from './dialog-button';
import { PlanEffects, useAgreement } from './plan';
import { Yaml } from './yaml';

interface Props<View> {
  title: string;
  /** On the button. */
  verb?: string;
  /** Undefined while the form is too empty to judge, or is wrong. */
  change: Write<View> | undefined;
  /** What the user must type even if nothing is erased, as for a deletion. */
  name?: string;
  /** With this, the dialog ends with the YAML that the change would write. */
  fileName?: string;
  /** Whether the user has given what else this dry run calls for. */
  isConfirmed?(result: NoInfer<View>): boolean;
  whileBusy?: ReactNode;
  /** Lays what the user has typed over the object as it is now. */
  onReload?(): void;
  /** Called before it closes, with the reply. */
  onDone?(result: NoInfer<View>): void;
  /** What stands above the plan, and what stands between the plan and the confirmation. */
  children?: ReactNode | ((result: View | undefined) => ReactNode);
  below?(result: View | undefined): ReactNode;
}

/** Shows what a dry run of a change gave, or why it was refused, and makes the change only if that is all it does. */
export function ChangeDialog<View extends object>(props: Props<View>): ReactNode {
  const { title, verb = 'Save', change, name, fileName, isConfirmed, whileBusy, onReload, children, below } = props;
  const close = use(CloseDialog);
  function finish(reply: View): void {
    props.onDone?.(reply);
    close();
  }
  const { result, error, canSave, isSaving, save } = useChange(change, finish, title);
  const plan = planIn(result);
  const { isTyped, field } = useAgreement(plan, name);
  const isPlanning = change && !change.hasNoDryRun && !result;
  return (
    <Dialog
      title={title}
      verb={verb}
      tone={field ? 'danger' : 'primary'}
      canSubmit={canSave && isTyped && (!result || !isConfirmed || isConfirmed(result))}
      isBusy={isSaving}
      whileBusy={whileBusy}
      refusal={error?.message}
      wayOn={onReload && isAppError(error, 'Conflict') && <Button onClick={onReload}>Load the latest</Button>}
      onSubmit={save}
    >
      {typeof children === 'function' ? children(result) : children}
      {/* The YAML says what a form does, so a form is not told that its plan is empty or is on its way. */}
      {plan && (!fileName || plan.effects.length > 0) && <PlanEffects plan={plan} />}
      {isPlanning && !error && !fileName && (
        <p role="status" className="text-muted">
          Working out what this would do…
        </p>
      )}
      {below?.(result)}
      {!(isPlanning && error) && field}
      {fileName && result && 'manifest' in result && <Yaml text={String(result.manifest)} fileName={fileName} />}
    </Dialog>
  );
}
