'use client';

import Link from 'next/link';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { keyOf } from '@/lib/kube/object';
import { controlPlanePage, tenantPath } from '@/lib/paths';
import { listSome } from '@/lib/text';
import { useCall } from '../api/client';
import { useControlPlane } from '../shared/control-plane-context';
import { Card, Facts } from '../ui/card';
import { Loaded } from '../ui/states';

export function AccessSummary(): ReactNode {
  const params = useControlPlane();
  const { namespace, denied } = params;
  const input = denied.tokens ? null : { params };
  const entitlements = useCall(`GET ${CP}/{name}/entitlements`, input, { gcTime: 0 });
  const tokens = useCall(`GET ${CP}/{name}/access`, input, { gcTime: 0 }).data?.items;
  if (denied.tokens) {
    return (
      <Card title="Who has access">
        <p className="wrap-anywhere text-muted">
          You have {!denied.admin ? 'admin' : !denied.view ? 'view' : 'no'} access. Owners of{' '}
          {namespace ? (
            <Link href={tenantPath(namespace)} prefetch={false} className="link">
              {namespace}
            </Link>
          ) : (
            'the cluster'
          )}{' '}
          can see who else does.
        </p>
      </Card>
    );
  }
  const manage = (
    <Link href={`${controlPlanePage(params)}/access`} prefetch={false} className="mr-2.5 link">
      Manage
    </Link>
  );
  return (
    <Card title="Who has access" action={manage}>
      <Loaded query={entitlements}>
        {({ items }) => {
          const at = (wanted: string): string[] =>
            items.flatMap(({ level, subject }) => (level === wanted ? keyOf(subject) : []));
          const admins = new Set(at('admin'));
          return (
            <Facts
              facts={{
                Admin: listSome([...admins, 'platform admins']),
                View: listSome([...new Set(at('view'))].filter((name) => !admins.has(name))) || undefined,
                'Named tokens': tokens ? listSome(tokens.flatMap(({ name }) => name ?? [])) || undefined : '…',
              }}
            />
          );
        }}
      </Loaded>
    </Card>
  );
}
