import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { tenantPath } from '@/lib/api/paths';
import { validate } from '@/lib/api/validate';
import { keyOf } from '@/lib/kube/object';
import type { Member, MemberRemoval } from '@/lib/tenants/api';
import { MEMBER_ROLES, type MemberRole } from '@/lib/tenants/kinds';
import { plainSubject } from '@/lib/tenants/members';
import { memberRequest } from '@/lib/tenants/requests';
import { api } from '../api/client';
import { Callout } from '../ui/callout';
import { ChangeDialog } from '../ui/change-dialog';
import { ConfirmDialog } from '../ui/confirm-dialog';
import { Checkbox, Field, Select } from '../ui/field';
import { check } from '../ui/form';
import { SubjectFields, subjectOf, type SubjectText } from './fields';
import { useRefresh, useTenant } from './queries';

const ROLE_HINTS = {
  owner: 'Also manages members and projects, here and in every project below.',
  editor: 'Creates, edits and deletes control planes and downloads their kubeconfigs, here and in every project below.',
  viewer: 'Sees control planes, here and in every project below. No kubeconfigs.',
};

export function MemberDialog({ member, onClose }: { member?: Member; onClose(): void }): ReactNode {
  const { name } = useTenant();
  const [typed, setTyped] = useState<SubjectText>({ kind: 'User', text: '' });
  const [role, setRole] = useState<MemberRole>(member?.role ?? 'viewer');
  const subject = member ? plainSubject(member) : subjectOf(typed);
  const request = subject.name ? check(() => validate(memberRequest, { ...subject, role })) : undefined;
  return (
    <ChangeDialog
      title={member ? `Change the role of ${keyOf(member)}` : `Add a member to ${name}`}
      method="POST"
      verb={member ? 'Save' : 'Add'}
      path={`${tenantPath(name)}/members`}
      request={request}
      fileName={`${name}-member.yaml`}
      onSaved={useRefresh()}
      onClose={onClose}
    >
      {() => (
        <>
          {!member && (
            <SubjectFields
              label="Name"
              value={typed}
              onChange={setTyped}
              hint="As the API server knows it: kubectl auth whoami shows one's own."
              error={request?.error?.message}
            />
          )}
          <Field label="Role" hint={ROLE_HINTS[role]}>
            {(control) => (
              <Select {...control} value={role} onChange={({ target }) => setRole(target.value as MemberRole)}>
                {MEMBER_ROLES.map((each) => (
                  <option key={each}>{each}</option>
                ))}
              </Select>
            )}
          </Field>
          {member && member.role !== 'viewer' && role === 'viewer' && (
            <Callout tone="warn">Kubeconfigs that they have downloaded work until they expire.</Callout>
          )}
        </>
      )}
    </ChangeDialog>
  );
}

export function RemoveMemberDialog({ member, onClose }: { member: Member; onClose(): void }): ReactNode {
  const { name } = useTenant();
  const refresh = useRefresh();
  const [everywhere, setEverywhere] = useState(false);
  const [force, setForce] = useState(false);
  const remove = (dryRun?: true): Promise<MemberRemoval> =>
    api(`${tenantPath(name)}/members`, {
      method: 'DELETE',
      query: { ...plainSubject(member), everywhere, force, dryRun },
    });
  const { data, error } = useQuery({
    queryKey: ['dry-run', 'remove-member', name, member, everywhere],
    queryFn: () => remove(true),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });

  return (
    <ConfirmDialog
      title={`Remove ${keyOf(member)}`}
      name={member.name}
      verb="Remove"
      blocked={!data || (data.lastOwner && !force)}
      act={() => remove().then(refresh)}
      onClose={onClose}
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
        <Checkbox checked={everywhere} onChange={({ target }) => setEverywhere(target.checked)}>
          Also remove the roles that they were given in its projects
        </Checkbox>
      )}
      {data?.lastOwner && (
        <Callout tone="bad" title="This is the last owner">
          <Checkbox checked={force} onChange={({ target }) => setForce(target.checked)}>
            Leave {name} without an owner. Only a platform admin can then add one.
          </Checkbox>
        </Callout>
      )}
    </ConfirmDialog>
  );
}
