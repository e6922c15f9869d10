'use client';

import { useSearchParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { safeReturnPath } from '@/lib/paths';
import { SIGN_IN_FAILURES } from '@/lib/sign-in/failures';
import { call } from '../api/client';
import { useSession } from '../api/queries';
import { useAction } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { useOwnCluster } from '../ui/own-cluster';
import { PlainFrame } from '../ui/plain-frame';
import { SignInForm } from './sign-in-form';

function useToCluster(): string {
  const cluster = useOwnCluster();
  return cluster ? ` to ${cluster.name}` : '';
}

export function SignInPage(): ReactNode {
  const toCluster = useToCluster();
  const search = useSearchParams();
  const next = safeReturnPath(search.get('next'));
  const failure = Object.entries(SIGN_IN_FAILURES).find(([code]) => code === search.get('failure'))?.[1];

  if (search.has('done')) {
    return (
      <main>
        <PlainFrame title={`You are signed in${toCluster}`}>
          <p className="text-muted">You can close this tab, and continue in the one where you were working.</p>
        </PlainFrame>
      </main>
    );
  }
  return (
    <main>
      <PlainFrame title={`Sign in${toCluster}`}>
        {search.get('link') === 'spent' && (
          <Callout tone="warn">
            That link has been used, and works only once. Start Planedeck again for a new one, or use a token.
          </Callout>
        )}
        {failure && <Callout tone="bad">{failure}</Callout>}
        <SignInForm next={next} onSignedIn={() => location.replace(next)} />
      </PlainFrame>
    </main>
  );
}

/** Where `planedeck login` sends the browser. */
export function CliSignInPage(): ReactNode {
  const toCluster = useToCluster();
  const search = useSearchParams();
  const user = useSession().data?.user;
  const approve = useAction({
    mutationFn: () => call('POST /sign-in/cli', { body: { cli: search.get('cli') ?? '' } }),
    onSuccess: ({ next }) => location.assign(next),
  });
  if (search.has('done')) {
    return (
      <main>
        <PlainFrame title={`The CLI is signed in${toCluster}`}>
          <p className="text-muted">Close this tab, and go back to your terminal.</p>
        </PlainFrame>
      </main>
    );
  }
  return (
    <main>
      <PlainFrame title={`Sign in the CLI${toCluster}`}>
        <p className="wrap-anywhere">
          A program on this machine asks to act as <code className="font-medium">{user}</code> for 12 hours. Continue
          only if you have just run <code>planedeck login</code> or kubectl.
        </p>
        {approve.error && <Callout tone="bad">{approve.error.message}</Callout>}
        <Button tone="primary" disabled={!user || approve.isPending} onClick={() => approve.mutate()}>
          Sign it in
        </Button>
      </PlainFrame>
    </main>
  );
}
