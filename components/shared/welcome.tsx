import { useQueryClient } from '@tanstack/react-query';
import { Lock } from 'lucide-react';
import Link from 'next/link';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { labelFault } from '@/lib/kube/dns';
import { plural } from '@/lib/numbers';
import { withQuery } from '@/lib/paths';
import { call, useCall } from '../api/client';
import { useSession } from '../api/queries';
import { useAction } from '../api/use-action';
import { Button, ButtonLink } from '../ui/button';
import { Callout } from '../ui/callout';
import { Form, TextField } from '../ui/field';
import { fieldError } from '../ui/form';
import { EmptyState, Loading } from '../ui/states';

export function HelpAdvice(): ReactNode {
  const { user, helpUrl } = useSession().data ?? {};
  return (
    <>
      <p>
        To join your team&apos;s tenant, ask one of its owners to add the user <code>{user}</code>. This page fills in
        as soon as they do.
      </p>
      {helpUrl && (
        <p>
          If your team has none, ask at{' '}
          <a href={helpUrl} rel="noreferrer" className="link">
            {helpUrl.replace(/^mailto:/, '')}
          </a>
          .
        </p>
      )}
    </>
  );
}

/** The first page of someone who is in no tenant. With self-service it is the first of three steps to kubectl. */
export function Welcome(): ReactNode {
  const quota = useSession().data?.selfServiceQuota;
  const tenants = useCall('GET /tenants', quota ? { query: { limit: 1 } } : null, {
    meta: { follows: 'nothing' },
    gcTime: 0,
  });
  if (quota && tenants.isPending) return <Loading />;
  const denied = tenants.data?.denied.createOrganisation;
  if (quota && !denied) return <FirstOrganisation quota={quota} />;
  return (
    <EmptyState icon={Lock} title="You are not a member of any tenant">
      {denied && <p>{denied}</p>}
      <HelpAdvice />
    </EmptyState>
  );
}

function FirstOrganisation({ quota }: { quota: number }): ReactNode {
  const router = useRouter();
  const client = useQueryClient();
  const [name, setName] = useState('');
  const fault = labelFault(name.trim());
  const create = useAction({
    title: 'Creating your organisation',
    mutationFn: (body: { name: string }) => call('POST /tenants', { body }),
    async onSuccess({ name: namespace }) {
      router.push(withQuery('/control-planes/new', { namespace, name: 'dev', first: 'true' }));
      await client.invalidateQueries({ queryKey: ['GET /session'] });
    },
  });
  const refusal = create.variables?.name === name.trim() ? create.error : null;
  const isBusy = create.isPending || create.isSuccess;
  return (
    <Form
      className="mx-auto grid max-w-lg gap-4 px-6 py-10"
      onSubmit={() => fault ?? create.mutate({ name: name.trim() })}
    >
      <div className="grid gap-1">
        <p className="text-xs text-muted">Step 1 of 3</p>
        <h2 className="text-lg font-semibold">Get a Kubernetes API of your own</h2>
        <p className="text-muted">
          Name an organisation for you or your team. You own it, and it holds up to {plural(quota, 'control plane')}.
          Next you choose what to create, and then you get a kubectl command.
        </p>
      </div>
      <TextField
        label="Organisation"
        hint="Lowercase letters, digits and dashes. It cannot be changed, and each person gets one."
        placeholder="team-payments"
        autoFocus
        error={(name.trim() && fault && `The name ${fault}.`) || fieldError(refusal, 'name')}
        value={name}
        onChange={setName}
      />
      {refusal && !fieldError(refusal, 'name') && <Callout tone="bad">{refusal.message}</Callout>}
      <Button type="submit" tone="primary" className="justify-self-start" disabled={Boolean(fault) || isBusy}>
        {isBusy ? 'Creating…' : 'Create and continue'}
      </Button>
      <div className="grid gap-1 border-t pt-3 text-xs text-muted">
        <HelpAdvice />
      </div>
    </Form>
  );
}

export function FirstControlPlane(): ReactNode {
  const session = useSession().data;
  return (
    <EmptyState title="No control planes yet" aboutFleet>
      Each is a Kubernetes API of your own, ready in seconds.
      {session?.denied.create === null && (
        <ButtonLink href="/control-planes/new" tone="primary">
          Create the first one
        </ButtonLink>
      )}
      {session?.platformAdmin && (
        <p>
          For a team, start with{' '}
          <Link href="/tenants" className="link">
            an organisation
          </Link>
          , which has an owner and a quota.
        </p>
      )}
    </EmptyState>
  );
}
