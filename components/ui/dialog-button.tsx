import { createContext, useState, type ComponentProps, type ReactNode } from 'react';
import { Button } from './button';

/** How the dialog inside closes. */
export const CloseDialog = createContext<() => void>(() => undefined);

/** `dialog` is mounted afresh each time that the button opens it. */
export function DialogButton({ dialog, ...button }: ComponentProps<typeof Button> & { dialog: ReactNode }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {isOpen && <CloseDialog value={() => setOpen(false)}>{dialog}</CloseDialog>}
    </>
  );
}
