'use client';

import { useQueryClient } from '@tanstack/react-query';
import { useEffect, useRef, type ReactNode } from 'react';
import { isAppError } from '@/lib/errors';
import { useSession } from '../api/queries';
import { PlainFrame } from '../ui/plain-frame';
import { SignInForm } from './sign-in-form';

const TITLE = 'Your sign-in has ended';

/** Covers the page when a login ends. The page stays mounted beneath, so whatever was typed there survives. */
export function SignInAgain(): ReactNode {
  const client = useQueryClient();
  const { data, error } = useSession();
  const firstUser = useRef<string>(undefined);

  useEffect(() => {
    firstUser.current ??= data?.user;
    // If another user has signed in, they must not see the previous user's data.
    if (data && data.user !== firstUser.current) location.reload();
  }, [data]);

  if (!isAppError(error, 'Unauthenticated')) return null;
  return (
    <dialog
      ref={open}
      onClose={({ currentTarget }) => open(currentTarget)}
      aria-label={TITLE}
      className="size-full max-h-none max-w-none bg-canvas text-ink"
    >
      <PlainFrame title={TITLE}>
        <p className="text-muted">Sign in again to carry on where you were. Nothing that you typed is lost.</p>
        <SignInForm next="/sign-in?done" newTab onSignedIn={() => void client.invalidateQueries()} />
      </PlainFrame>
    </dialog>
  );
}

function open(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
}
