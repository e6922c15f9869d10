import { X } from 'lucide-react';
import { useEffect, useId, useRef, type ReactNode } from 'react';
import { Button } from './button';

interface Props {
  title: string;
  onClose(): void;
  onSubmit(): void;
  /** The buttons after Cancel. */
  actions: ReactNode;
  children: ReactNode;
}

/** A modal form, open for as long as it is rendered. */
export function Dialog({ title, onClose, onSubmit, actions, children }: Props): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useEffect(() => {
    dialog.current?.showModal();
    dialog.current?.querySelector<HTMLElement>('input, select, textarea')?.focus();
  }, []);
  // Closed through the element, so that the browser gives focus back to what opened it.
  const close = (): void => dialog.current?.close();

  return (
    <dialog
      ref={dialog}
      onClose={onClose}
      aria-labelledby={titleId}
      className="m-auto w-xl max-w-[calc(100vw-1.5rem)] rounded-xl border bg-surface text-ink shadow-2xl backdrop:bg-[#000]/50"
    >
      <form
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      >
        <div className="flex items-start justify-between gap-3 border-b py-3 pr-3 pl-5">
          <h2 id={titleId} className="py-1 text-base font-semibold wrap-anywhere">
            {title}
          </h2>
          <Button tone="quiet" aria-label="Close" onClick={close}>
            <X />
          </Button>
        </div>
        <div className="grid grid-cols-1 gap-4 p-5">{children}</div>
        <div className="sticky bottom-0 flex flex-wrap justify-end gap-2 border-t bg-surface px-5 py-3">
          <Button onClick={close}>Cancel</Button>
          {actions}
        </div>
      </form>
    </dialog>
  );
}
