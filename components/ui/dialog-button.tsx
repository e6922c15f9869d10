import { createContext, useState, type ComponentProps, type ReactNode } from 'react';
import { Button } from './button';
import { useUrlState } from './use-url-state';

/** How the dialog inside closes. */
export const CloseDialog = createContext<() => void>(() => undefined);

type Props = ComponentProps<typeof Button> & { dialog: ReactNode };

/** `dialog` is mounted afresh each time that the button opens it. */
export function DialogButton({ dialog, ...button }: Props): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {isOpen && <CloseDialog value={() => setOpen(false)}>{dialog}</CloseDialog>}
    </>
  );
}

/** The same, for a dialog that a link can open with `?open=`. */
export function LinkedDialogButton({ opensAs, dialog, ...button }: Props & { opensAs: string }): ReactNode {
  const [{ open }, update] = useUrlState<'open'>();
  return (
    <>
      <Button {...button} onClick={() => update({ open: opensAs })} />
      {open === opensAs && !button.denied && (
        <CloseDialog value={() => update({ open: undefined })}>{dialog}</CloseDialog>
      )}
    </>
  );
}
