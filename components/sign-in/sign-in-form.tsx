import { ArrowRight, KeyRound } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { urlOf } from '@/lib/contract/client';
import type { SignInOptions, SignInRequest } from '@/lib/sign-in/api';
import { call, useCall } from '../api/client';
import { useAction } from '../api/use-action';
import { Button, buttonClass } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Field, Form, Input } from '../ui/field';
import { Loading } from '../ui/states';

interface Props {
  /** Where single sign-on comes back to, and whether it runs in a tab of its own. */
  next: string;
  newTab?: boolean;
  onSignedIn(): void;
}

export function SignInForm({ next, newTab, onSignedIn }: Props): ReactNode {
  const options = useCall('GET /sign-in', {});
  const { users = [], singleSignOn } = options.data ?? {};
  const signIn = useAction({
    mutationFn: (body: SignInRequest) => call('POST /sign-in', { body }),
    onSuccess: onSignedIn,
  });
  const error = signIn.error ?? options.error;

  return (
    <>
      {error && <Callout tone="bad">{error.message}</Callout>}
      {singleSignOn && (
        <a
          href={urlOf('GET /sign-in/oidc', { query: { next } })}
          target={newTab ? '_blank' : undefined}
          className={buttonClass('primary')}
        >
          <KeyRound aria-hidden /> Continue with single sign-on
        </a>
      )}
      {users.length > 0 && <SandboxUsers users={users} onPick={(user) => signIn.mutate({ user })} />}
      {options.isPending ? (
        <Loading />
      ) : (
        <TokenForm
          isOnlyWay={!singleSignOn && users.length === 0}
          isBusy={signIn.isPending}
          onSubmit={(token) => signIn.mutate({ token })}
        />
      )}
    </>
  );
}

function SandboxUsers({ users, onPick }: { users: SignInOptions['users']; onPick(user: string): void }): ReactNode {
  return (
    <Card title="As a sandbox user" flush>
      <ul className="divide-y">
        {users.map(({ name, description }) => (
          <li key={name}>
            <button
              type="button"
              onClick={() => onPick(name)}
              className="flex w-full items-center justify-between gap-3 px-4 py-2.5 text-left -outline-offset-2 hover:bg-raised"
            >
              <span className="grid">
                <span className="font-mono font-medium">{name}</span>{' '}
                <span className="text-xs text-muted">{description}</span>
              </span>
              <ArrowRight aria-hidden className="size-4 text-muted" />
            </button>
          </li>
        ))}
      </ul>
    </Card>
  );
}

interface TokenFormProps {
  isOnlyWay: boolean;
  isBusy: boolean;
  onSubmit(token: string): void;
}

function TokenForm({ isOnlyWay, isBusy, onSubmit }: TokenFormProps): ReactNode {
  const [token, setToken] = useState('');
  return (
    <Form onSubmit={() => onSubmit(token)}>
      <Card>
        <Field
          label="Kubernetes token"
          hint="Any bearer token that the management cluster accepts. The browser does not keep it."
        >
          {(control) => (
            <Input {...control} type="password" value={token} onChange={({ target }) => setToken(target.value)} />
          )}
        </Field>
        <Button type="submit" tone={isOnlyWay ? 'primary' : 'plain'} disabled={!token.trim() || isBusy}>
          Sign in with the token
        </Button>
      </Card>
    </Form>
  );
}
