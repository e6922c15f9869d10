import clsx from 'clsx';
import { LoaderCircle, X } from 'lucide-react';
import { use, useEffect, useId, useRef, useState, type ReactNode } from 'react';
import { Button } from './button';
import { Callout } from './callout';
import { CloseDialog } from './dialog-button';
import { Form } from './field';
import { ClusterBand, useOwnCluster } from './own-cluster';

interface Props {
  title: string;
  onSubmit(): void;
  /** On the submit button. */
  verb: string;
  /** On the button that closes it. */
  dismissal?: string;
  tone?: 'primary' | 'danger';
  canSubmit: boolean;
  /** It was submitted, and the answer has not come. */
  isBusy: boolean;
  /** Words or a control, in place of the note that it cannot be called off. */
  whileBusy?: ReactNode;
  /** Why it was or would be refused. It stays in view with the buttons, however long the form is. */
  refusal?: ReactNode;
  /** A button beside a refusal that is given as text. */
  wayOn?: ReactNode;
  children: ReactNode;
}

/** A modal form, open for as long as it is rendered. */
export function Dialog({ title, verb, dismissal = 'Cancel', tone = 'primary', children, ...state }: Props): ReactNode {
  const { canSubmit, isBusy, whileBusy, refusal, wayOn, onSubmit } = state;
  const dialog = useRef<HTMLDialogElement>(null);
  const onClose = use(CloseDialog);
  const titleId = useId();
  const bandId = useId();
  const isNamed = useOwnCluster() !== undefined;
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('input:not([type=checkbox]), select, textarea')?.focus();
    // The browser gives the focus back when a dialog closes, but not when it is removed.
    return () => opener?.focus();
  }, [opener]);
  const isReady = canSubmit && !isBusy;
  const note = whileBusy || 'The request has been sent, and can no longer be cancelled.';

  return (
    <dialog
      ref={dialog}
      onCancel={(event) => isBusy && event.preventDefault()}
      // A browser lets a second Escape through, whatever the page says.
      onClose={({ currentTarget }) => (isBusy ? currentTarget.showModal() : onClose())}
      aria-labelledby={titleId}
      aria-describedby={isNamed ? bandId : undefined}
      // Held at the top, so that the fields stay put when a preview arrives below them.
      className={clsx(
        'mx-auto mt-3 max-h-[calc(100dvh-1.5rem)] w-xl max-w-[calc(100vw-1.5rem)] scroll-pb-20 rounded-xl border bg-surface text-ink shadow-2xl backdrop:bg-[#000]/50 sm:mt-[8dvh] sm:max-h-[88dvh]',
        isNamed && 'scroll-pt-10',
      )}
    >
      <ClusterBand id={bandId} className="sticky top-0 z-10 h-8 px-5" />
      <Form onSubmit={() => isReady && onSubmit()}>
        <div className="flex items-start justify-between gap-3 border-b py-3 pr-3 pl-5">
          <h2 id={titleId} className="py-1 text-base font-semibold wrap-anywhere">
            {title}
          </h2>
          <Button tone="quiet" aria-label="Close" disabled={isBusy} onClick={onClose}>
            <X />
          </Button>
        </div>
        <div className="grid grid-cols-1 gap-4 p-5">{children}</div>
        <div className="sticky bottom-0 flex flex-wrap justify-end gap-2 border-t bg-surface px-5 py-3">
          {refusal && (
            <div className="w-full">
              {typeof refusal === 'string' ? (
                <Callout tone="bad" action={wayOn}>
                  {refusal}
                </Callout>
              ) : (
                refusal
              )}
            </div>
          )}
          {isBusy &&
            (typeof note === 'string' ? (
              <p role="status" className="mr-auto self-center text-muted">
                {note}
              </p>
            ) : (
              note
            ))}
          <Button disabled={isBusy} onClick={onClose}>
            {dismissal}
          </Button>
          <Button type="submit" tone={tone} disabled={!isReady}>
            {isBusy && <LoaderCircle className="motion-safe:animate-spin" />} {verb}
          </Button>
        </div>
      </Form>
    </dialog>
  );
}
