import { useState, type ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import type { Member } from '@/lib/tenants/api';
import { plainSubject } from '@/lib/tenants/members';
import { call, useCall } from '../api/client';
import { AS_TYPED } from '../api/queries';
import { Callout } from '../ui/callout';
import { ConfirmDialog } from '../ui/confirm-dialog';
import { Checkbox } from '../ui/field';
import { useRefreshTenants, useTenant } from './queries';

const REMOVE = 'DELETE /tenants/{name}/members';

export function RemoveMemberDialog({ member }: { member: Member }): ReactNode {
  const { name } = useTenant();
  const refresh = useRefreshTenants();
  const [everywhere, setEverywhere] = useState(false);
  const [force, setForce] = useState(false);
  const [params, query] = [{ name }, { ...plainSubject(member), everywhere }];
  const { data, error } = useCall(REMOVE, { params, query: { ...query, dryRun: true } }, AS_TYPED);

  return (
    <ConfirmDialog
      title={`Remove ${keyOf(member)}`}
      name={member.name.replace(/[\s\p{C}]+/gu, ' ').trim() || 'remove'}
      verb="Remove"
      blocked={error !== null}
      waiting={!data || (data.lastOwner && !force)}
      act={() => call(REMOVE, { params, query: { ...query, force } }).then(refresh)}
    >
      <p className="wrap-anywhere">They lose their role in {name}, and in every project that inherits it.</p>
      {error && <Callout tone="bad">{error.message}</Callout>}
      {data && <Callout tone="warn">{data.kubeconfigs.notice}</Callout>}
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
  );
}
