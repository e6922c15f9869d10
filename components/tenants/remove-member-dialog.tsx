import { use, useRef, useState, type ReactNode } from 'react';
import type { Holdings } from '@/lib/access/api';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import type { Member, MemberRemoval } from '@/lib/tenants/api';
import { plainSubject } from '@/lib/tenants/subjects';
import { call, useCall } from '../api/client';
import { AS_TYPED } from '../api/queries';
import { EndAccessDialog, isLasting } from '../shared/holdings';
import { Callout } from '../ui/callout';
import { ConfirmDialog } from '../ui/confirm-dialog';
import { CloseDialog } from '../ui/dialog-button';
import { Checkbox } from '../ui/field';
import { useRefreshTenants, useTenant } from './queries';

const REMOVE = 'DELETE /tenants/{name}/members';

export function RemoveMemberDialog({ member }: { member: Member }): ReactNode {
  const { name } = useTenant();
  const refresh = useRefreshTenants();
  const [everywhere, setEverywhere] = useState(false);
  const [force, setForce] = useState(false);
  const [params, query] = [{ name }, { ...plainSubject(member), everywhere }];
  const [removal, setRemoval] = useState<MemberRemoval>();
  const { data, error } = useCall(REMOVE, removal ? null : { params, query: { ...query, dryRun: true } }, AS_TYPED);
  const close = use(CloseDialog);
  const hasMore = useRef(false);

  async function remove(): Promise<void> {
    const result = await call(REMOVE, { params, query: { ...query, force } });
    hasMore.current = isLasting(result.holdings);
    if (hasMore.current) setRemoval(result);
    await refresh();
  }

  if (removal) {
    const { holdings, keeps } = removal;
    return (
      <EndAccessDialog
        title={`${keyOf(member)} was removed`}
        holdings={{ ...holdings, tokens: holdings.tokens.filter((token) => token.name) }}
      >
        <p>
          Their personal kubectl access has ended{keeps.length > 0 && ', except where they keep a role'}. What follows
          has not.
        </p>
      </EndAccessDialog>
    );
  }

  return (
    <CloseDialog value={() => hasMore.current || close()}>
      <ConfirmDialog
        title={`Remove ${keyOf(member)}`}
        name={member.name.replace(/[\s\p{C}]+/gu, ' ').trim() || 'remove'}
        verb="Remove"
        blocked={error !== null}
        waiting={!data || (data.lastOwner && !force)}
        act={remove}
      >
        <p className="wrap-anywhere">
          They lose their role in {name}, and in every project that inherits it. The personal kubectl access that it
          gives ends within 10 seconds, open watches too.
        </p>
        {error && <Callout tone="bad">{error.message}</Callout>}
        {data && <Callout tone="warn">{data.kubeconfigs.notice}</Callout>}
        {data && isLasting(data.holdings) && (
          <Callout tone="warn" title="Some of their access does not end with the role">
            {lasting(data.holdings)}. The next step offers to end them.
          </Callout>
        )}
        {data && data.keeps.length > 0 && (
          <Callout tone="info" title="They keep other roles">
            <ul>
              {data.keeps.map(({ tenant, role, binding, inheritedFrom }) => (
                <li key={`${tenant}/${binding}`}>
                  {role} of {tenant}
                  {inheritedFrom && `, from ${inheritedFrom}`}
                </li>
              ))}
            </ul>
          </Callout>
        )}
        {(everywhere || data?.keeps.some(({ tenant }) => tenant !== name)) && (
          <Checkbox value={everywhere} onChange={setEverywhere}>
            Also remove the roles that they were given in its projects
          </Checkbox>
        )}
        {data?.lastOwner && (
          <Callout tone="bad" title="This is the last owner">
            <Checkbox value={force} onChange={setForce}>
              Leave {name} without an owner. Only a platform admin can then add one.
            </Checkbox>
          </Callout>
        )}
      </ConfirmDialog>
    </CloseDialog>
  );
}

function lasting({ tokens, downloads, credentials }: Holdings): string {
  const named = tokens.filter(({ name }) => name);
  const parts = [
    named.length > 0 && plural(named.length, 'named token'),
    downloads.length > 0 && plural(downloads.length, 'shared kubeconfig'),
    credentials.length > 0 && `${plural(credentials.length, 'credential')} made inside`,
  ];
  return parts.filter(Boolean).join(', ');
}
