'use client';

import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import type { PersonAccess } from '@/lib/access/api';
import { keyOf } from '@/lib/kube/object';
import { controlPlanePage, tenantPath } from '@/lib/paths';
import { useCall } from '../api/client';
import { POLLED, useSession } from '../api/queries';
import { EndAccessDialog, IncompleteUsage, InsideCredentials } from '../shared/issued-access';
import { Page } from '../shared/page';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { DialogButton } from '../ui/dialog-button';
import { Form, Input } from '../ui/field';
import { Loaded } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { useUrlState } from '../ui/use-url-state';
import { AccessTabs } from './access-tabs';
import { EntitlementTable } from './entitlement-table';
import { TokenTable } from './token-table';

export function PersonPage(): ReactNode {
  const [{ user }, update] = useUrlState<'user'>();
  const [typed, setTyped] = useState(user ?? '');
  const query = useCall('GET /access', { query: { user } }, { refetchInterval: POLLED.refetchInterval, gcTime: 0 });
  const lookUp = useSession().data?.platformAdmin && (
    <Form onSubmit={() => update({ user: typed.trim() })} className="flex gap-2">
      <Input
        aria-label="User"
        placeholder="Another user's name"
        value={typed}
        onChange={({ target }) => setTyped(target.value)}
      />
      <Button type="submit">Look up</Button>
    </Form>
  );
  return (
    <Page
      title={user ? `Access of ${user}` : 'Your access'}
      description="Where kubectl can get in, and with which tokens."
      actions={lookUp}
    >
      <AccessTabs />
      <Loaded query={query}>{(person) => <Person person={person} refresh={query.refetch} />}</Loaded>
    </Page>
  );
}

function Person({ person, refresh }: { person: PersonAccess; refresh(): unknown }): ReactNode {
  const { user, groups, entitlements, tokens, downloads, credentials } = person;
  const tenants = [
    ...new Set(entitlements.flatMap(({ namespace, inheritedFrom }) => inheritedFrom ?? namespace ?? [])),
  ];
  const stillIn = entitlements.length > 0 && (
    <Callout tone="warn" title="While they have a role, their CLI gets a new token by itself">
      To keep them out, first take their roles away.{' '}
      {tenants.map((tenant) => (
        <Link key={tenant} href={`${tenantPath(tenant)}/members`} className="mr-2 link">
          Members of {tenant}
        </Link>
      ))}
    </Callout>
  );
  const end = (
    <DialogButton
      denied={tokens.length + downloads.length === 0 ? 'There is no token or download to revoke.' : null}
      dialog={
        <EndAccessDialog title={`Revoke what ${user} holds`} holdings={person}>
          {stillIn}
        </EndAccessDialog>
      }
    >
      Revoke several
    </DialogButton>
  );
  return (
    <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-2">
      <Card title="Roles that give access" flush>
        <EntitlementTable rows={entitlements} empty="No role gives access to a control plane" byPlace />
        {!groups && (
          <p className="border-t px-4 py-2.5 text-xs text-muted">
            They hold no token, so their groups are not known. What a group gives them is not listed.
          </p>
        )}
      </Card>
      <div className="grid grid-cols-1 gap-4">
        <Card title="Tokens" action={end} flush>
          <TokenTable rows={tokens} byPlace onRevoked={refresh} />
        </Card>
        {person.incomplete && <IncompleteUsage />}
        {downloads.length > 0 && (
          <Card title="Shared kubeconfigs that still work">
            {downloads.map(({ controlPlane, at }) => (
              <p key={keyOf(controlPlane)} className="wrap-anywhere">
                <Link href={`${controlPlanePage(controlPlane)}/access`} className="link">
                  {keyOf(controlPlane)}
                </Link>
                , downloaded <RelativeTime at={at} />
              </p>
            ))}
          </Card>
        )}
        {credentials.length > 0 && (
          <Card title="Made inside">
            <InsideCredentials items={credentials} />
          </Card>
        )}
      </div>
    </div>
  );
}
