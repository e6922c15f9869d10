import { useState, type ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import { validate } from '@/lib/schemas/validate';
import type { Member } from '@/lib/tenants/api';
import { MEMBER_ROLES, type MemberRole } from '@/lib/tenants/kinds';
import { plainSubject } from '@/lib/tenants/members';
import { memberRequest } from '@/lib/tenants/requests';
import { write } from '../api/use-change';
import { Callout } from '../ui/callout';
import { ChangeDialog } from '../ui/change-dialog';
import { check } from '../ui/form';
import { SelectField } from '../ui/labelled-fields';
import { SubjectFields, subjectOf, type SubjectText } from './fields';
import { useRefreshTenants, useTenant } from './queries';

const ROLE_HINTS = {
  owner: 'Also manages members and projects, here and in every project below.',
  editor: 'Creates, edits and deletes control planes and downloads their kubeconfigs, here and in every project below.',
  viewer: 'Sees control planes, here and in every project below. No kubeconfigs.',
};

export function MemberDialog({ member }: { member?: Member }): ReactNode {
  const { name } = useTenant();
  const [typed, setTyped] = useState<SubjectText>({ kind: 'User', text: '' });
  const [role, setRole] = useState<MemberRole>(member?.role ?? 'viewer');
  const subject = member ? plainSubject(member) : subjectOf(typed);
  const request = subject.name ? check(() => validate(memberRequest, { ...subject, role })) : undefined;
  return (
    <ChangeDialog
      title={member ? `Change the role of ${keyOf(member)}` : `Add a member to ${name}`}

      verb={member ? 'Save' : 'Add'}
      change={request?.value && write('POST /tenants/{name}/members', { params: { name }, body: request.value })}
      fileName={`${name}-member.yaml`}
      onSaved={useRefreshTenants()}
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
          <SelectField
            label="Role"
            hint={ROLE_HINTS[role]}
            options={MEMBER_ROLES}
            value={role}
            onChange={(chosen) => setRole(chosen as MemberRole)}
          />
          {member && member.role !== 'viewer' && role === 'viewer' && (
            <Callout tone="warn">Kubeconfigs that they have downloaded work until they expire.</Callout>
          )}
        </>
      )}
    </ChangeDialog>
  );
}
