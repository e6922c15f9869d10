import { use, useRef, useState, type ReactNode } from 'react';
import type { IssuedAccess } from '@/lib/access/api';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import type { Member, MemberRemoval } from '@/lib/tenants/api';
import { plainSubject } from '@/lib/tenants/subjects';
import { write } from '../api/use-change';
import { EndAccessDialog, isLasting } from '../shared/issued-access';
import { Callout } from '../ui/callout';
import { CloseDialog } from '../ui/dialog-button';
import { Checkbox } from '../ui/field';
import { ChangeDialog } from '../ui/change-dialog';
import { useRefreshTenants, useTenant } from './queries';

export function RemoveMemberDialog({ member }: { member: Member }): ReactNode {
  const { name } = useTenant();
  const refresh = useRefreshTenants();
  const [everywhere, setEverywhere] = useState(false);
  const [force, setForce] = useState(false);
  const query = { ...plainSubject(member), everywhere, force };
  const [removal, setRemoval] = useState<MemberRemoval>();
  const close = use(CloseDialog);
  const hasMore = useRef(false);

  function onDone(result: MemberRemoval): void {
    hasMore.current = isLasting(result.holdings);
    if (hasMore.current) setRemoval(result);
    void refresh();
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
      <ChangeDialog
        title={`Remove ${keyOf(member)}`}
        name={member.name.replace(/[\s\p{C}]+/gu, ' ').trim() || 'remove'}
        verb="Remove"
        change={write('DELETE /tenants/{name}/members', { params: { name }, query })}
        isConfirmed={({ lastOwner }) => force || !lastOwner}
        onDone={onDone}
        below={(data) =>
          data && (
            <>
              <p className="text-muted">
                Their personal kubectl access ends within 10 seconds of the role, open watches too.
              </p>
              <Callout tone={data.kubeconfigs.until ? 'warn' : 'info'}>{data.kubeconfigs.notice}</Callout>
              {isLasting(data.holdings) && (
                <Callout tone="warn" title="Some of their access does not end with the role">
                  {lasting(data.holdings)}. The next step offers to end them.
                </Callout>
              )}
              {data.keeps.length > 0 && (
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
              {(everywhere || data.keeps.some(({ tenant }) => tenant !== name)) && (
                <Checkbox value={everywhere} onChange={setEverywhere}>
                  Also remove the roles that they were given in its projects
                </Checkbox>
              )}
              {data.lastOwner && (
                <Callout tone="bad" title="This is the last owner">
                  <Checkbox value={force} onChange={setForce}>
                    Leave {name} without an owner. Only a platform admin can then add one.
                  </Checkbox>
                </Callout>
              )}
            </>
          )
        }
      />
    </CloseDialog>
  );
}

function lasting({ tokens, downloads, credentials }: IssuedAccess): string {
  const named = tokens.filter(({ name }) => name);
  const parts = [
    named.length > 0 && plural(named.length, 'named token'),
    downloads.length > 0 && plural(downloads.length, 'shared kubeconfig'),
    credentials.length > 0 && `${plural(credentials.length, 'credential')} made inside`,
  ];
  return parts.filter(Boolean).join(', ');
}
