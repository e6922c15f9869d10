import { useState, type ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import { validate } from '@/lib/schemas/validate';
import type { Member } from '@/lib/tenants/api';
import { MEMBER_ROLES, outranks, type MemberRole } from '@/lib/tenants/kinds';
import { describeSubject, plainSubject } from '@/lib/tenants/subjects';
import { newSubject } from '@/lib/tenants/requests';
import { write } from '../api/use-change';
import { Callout } from '../ui/callout';
import { ChangeDialog } from '../ui/change-dialog';
import { Checkbox, SelectField } from '../ui/field';
import { check } from '../ui/form';
import { SubjectFields, subjectOf, type SubjectText } from './fields';
import { useRefreshTenants, useTenant } from './queries';

const ROLE_HINTS = {
  owner: 'Also manages members, projects and named tokens, here and in every project below.',
  editor: 'Creates, edits and deletes control planes and is admin inside them, here and in every project below.',
  reader: 'Reads what is inside control planes, but not Secrets, here and in every project below.',
  viewer: 'Sees control planes, here and in every project below. Nothing inside them.',
};

export function MemberDialog({ member }: { member?: Member }): ReactNode {
  const { name } = useTenant();
  const [typed, setTyped] = useState<SubjectText>({ kind: 'User', text: '' });
  const [role, setRole] = useState<MemberRole>(member?.role ?? 'viewer');
  const subject = member ? plainSubject(member) : subjectOf(typed);
  const request = subject.name
    ? check(() => ({ ...(member ? subject : validate(newSubject, subject)), role }))
    : undefined;
  // Whom and to what the user has agreed to change, since either may be edited afterwards.
  const [agreed, setAgreed] = useState<string>();
  const asked = `${describeSubject(subject)} ${role}`;
  return (
    <ChangeDialog
      title={member ? `Change the role of ${keyOf(member)}` : `Add a member to ${name}`}

      verb={member ? 'Save' : 'Add'}
      change={request?.value && write('POST /tenants/{name}/members', { params: { name }, body: request.value })}
      fileName={`${name}-member.yaml`}
      isConfirmed={({ replaces }) => member !== undefined || replaces.length === 0 || agreed === asked}
      onDone={useRefreshTenants()}
    >
      {(result) => (
        <>
          {!member && (
            <SubjectFields
              label="Name"
              value={typed}
              onChange={setTyped}
              hint="As the API server knows it: kubectl auth whoami shows one's own."
              error={request?.error && `The ${request.error.message}`}
            />
          )}
          <SelectField
            label="Role"
            hint={ROLE_HINTS[role]}
            options={MEMBER_ROLES}
            value={role}
            onChange={(chosen) => setRole(chosen as MemberRole)}
          />
          {!member && result && result.replaces.length > 0 && (
            <Callout tone="warn" title={`They are already ${result.replaces.join(' and ')} of ${name}`}>
              <Checkbox value={agreed === asked} onChange={(isOn) => setAgreed(isOn ? asked : undefined)}>
                Take that role away, and make them {role}.
              </Checkbox>
            </Callout>
          )}
          {result?.keeps.map(({ role: kept, binding, inheritedFrom, managedBy }) => (
            <Callout key={binding} tone="warn" title={`They will still be ${kept} here`}>
              That role {inheritedFrom ? `is inherited from ${inheritedFrom}` : `comes from ${managedBy}`}. Change it
              there to take it away.
            </Callout>
          ))}
          {outranks('editor', role) && result?.replaces.some((old) => outranks(old, 'reader')) && (
            <Callout tone="warn">
              Their personal admin access ends. Named tokens that they made work until those are revoked. If they have
              downloaded a shared kubeconfig, it works until it expires or is rotated.
            </Callout>
          )}
        </>
      )}
    </ChangeDialog>
  );
}
