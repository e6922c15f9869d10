'use client';

import { useMutation, useQuery } from '@tanstack/react-query';
import { ArrowRight } from 'lucide-react';
import { useSearchParams } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { safeReturnPath } from '@/lib/api/paths';
import type { SignInRequest } from '@/lib/api/requests';
import type { SignInOptions } from '@/lib/api/responses';
import { api } from '../api/client';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Field, Input } from '../ui/field';
import { Logo } from '../ui/logo';

export function SignInPage(): ReactNode {
  const search = useSearchParams();
  const [token, setToken] = useState('');
  const options = useQuery({ queryKey: ['sign-in'], queryFn: () => api<SignInOptions>('/sign-in') });
  const users = options.data?.users ?? [];
  const signIn = useMutation({
    mutationFn: (body: SignInRequest) => api('/sign-in', { method: 'POST', body }),
    onSuccess: () => location.replace(safeReturnPath(search.get('next'))),
  });
  const error = signIn.error ?? options.error;

  return (
    <main className="mx-auto grid max-w-md grid-cols-1 gap-4 px-4 py-[12vh]">
      <Logo />
      <h1 className="text-xl font-semibold tracking-tight">Sign in</h1>
      {search.get('link') === 'spent' && (
        <Callout tone="warn">
          That link has been used, and works only once. Start Planedeck again for a new one, or use a token.
        </Callout>
      )}
      {error && <Callout tone="bad">{error.message}</Callout>}
      {users.length > 0 && (
        <Card title="As a sandbox user" flush>
          <ul className="divide-y">
            {users.map(({ name, description }) => (
              <li key={name}>
                <button
                  type="button"
                  onClick={() => signIn.mutate({ user: name })}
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
      )}
      {!options.isPending && (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            signIn.mutate({ token });
          }}
        >
          <Card>
            <Field
              label="Kubernetes token"
              hint="Any bearer token that the management cluster accepts. The browser does not keep it."
            >
              {(control) => (
                <Input {...control} type="password" value={token} onChange={({ target }) => setToken(target.value)} />
              )}
            </Field>
            <Button
              type="submit"
              tone={users.length > 0 ? 'plain' : 'primary'}
              disabled={!token.trim() || signIn.isPending}
            >
              Sign in with the token
            </Button>
          </Card>
        </form>
      )}
    </main>
  );
}
