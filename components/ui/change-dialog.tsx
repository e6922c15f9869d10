import { use, type ReactNode } from 'react';
import { isAppError } from '@/lib/errors';
import type { Written } from '@/lib/schemas/replies';
import { planIn, useChange, type Write } from '../api/use-change';
import { Button } from './button';
import { Callout } from './callout';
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
  fileName: string;
  /** Whether the user has agreed to what the dry run showed, where that needs asking. */
  isConfirmed?(result: View): boolean;
  /** Lays what the user has typed over the object as it is now. */
  onReload?(): void;
  /** Called before it closes, with the reply. */
  onSaved?(result: NoInfer<View>): void;
  /** The form's fields, given what a dry run of the change gave. */
  children(result: View | undefined): ReactNode;
}

/** A form that shows, by dry run, its plan, the YAML that it would write, and whatever would refuse it. */
export function ChangeDialog<View extends Written<unknown>>({
  title,
  verb = 'Save',
  change,
  fileName,
  isConfirmed = () => true,
  onReload,
  onSaved,
  children,
}: Props<View>): ReactNode {
  const close = use(CloseDialog);
  const { result, error, canSave, isSaving, save } = useChange(
    change,
    (saved) => {
      onSaved?.(saved);
      close();
    },
    title,
  );
  const plan = planIn(result);
  const { isAgreed, field } = useAgreement(plan);
  const refusal = error && (
    <Callout
      tone="bad"
      action={onReload && isAppError(error, 'Conflict') && <Button onClick={onReload}>Load the latest</Button>}
    >
      {error.message}
    </Callout>
  );

  return (
    <Dialog
      title={title}
      verb={verb}
      canSubmit={canSave && result !== undefined && isConfirmed(result) && (!plan || isAgreed)}
      tone={field ? 'danger' : 'primary'}
      isBusy={isSaving}
      refusal={refusal}
      onSubmit={save}
    >
      {children(result)}
      {plan && plan.effects.length > 0 && <PlanEffects plan={plan} />}
      {field}
      {result && <Yaml text={result.manifest} fileName={fileName} />}
    </Dialog>
  );
}
