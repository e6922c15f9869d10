'use client';

import { Bot, Plus, User, Users, Workflow } from 'lucide-react';
import { use, useRef, useState, type ReactNode } from 'react';
import type { IssuedAccess } from '@/lib/access/api';
import { keyOf } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import { pipelineKey, pipelineOfSubject } from '@/lib/rbac/pipelines';
import { validate } from '@/lib/schemas/validate';
import type { Member, MemberRemoval } from '@/lib/tenants/api';
import { MEMBER_ROLES, outranks, type MemberRole } from '@/lib/tenants/kinds';
import { newSubject } from '@/lib/tenants/requests';
import { describeSubject, plainSubject } from '@/lib/tenants/subjects';
import { useCall } from '../api/client';
import { write } from '../api/use-change';
import { EndAccessDialog, IncompleteUsage, isLasting } from '../shared/issued-access';
import { RoleLegend } from '../shared/role-legend';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { ChangeDialog } from '../ui/change-dialog';
import { CloseDialog } from '../ui/dialog-button';
import { Checkbox } from '../ui/field';
import { check } from '../ui/form';
import { EmptyState, Loaded } from '../ui/states';
import { KIND_NAMES, RoleField, SubjectFields, subjectOf, type SubjectText } from './fields';
import { Pipelines } from './pipelines';
import { useRefreshTenants, useTenant } from './queries';

const ICONS = { User, Group: Users, ServiceAccount: Bot };

export function MembersTab(): ReactNode {
  return (
    <>
      <Members />
      <Pipelines />
    </>
  );
}

function Members(): ReactNode {
  const { name, denied } = useTenant();
  const members = useCall('GET /tenants/{name}/members', { params: { name } }, { gcTime: 0 });
  // Held here and not in the row, which goes as soon as its binding does.
  const [open, setOpen] = useState<ReactNode>();
  const add = (
    <Button denied={denied.members} onClick={() => setOpen(<MemberDialog />)}>
      <Plus /> Add a member
    </Button>
  );
  return (
    <Card title="Members" action={add} flush>
      <Loaded query={members}>
        {({ items }) =>
          items.length === 0 ? (
            <EmptyState icon={Users} title="No members">
              Only those with cluster-wide rights can reach it.
            </EmptyState>
          ) : (
            <>
              <ul className="divide-y">
                {items.map((member) => (
                  <Row key={[member.binding, member.kind, keyOf(member)].join(' ')} member={member} onOpen={setOpen} />
                ))}
              </ul>
              <RoleLegend roles={items.map(({ role }) => role)} />
            </>
          )
        }
      </Loaded>
      <CloseDialog value={() => setOpen(undefined)}>{open}</CloseDialog>
    </Card>
  );
}

function originOf({ inheritedFrom, managedBy, declared }: Member): string | undefined {
  if (inheritedFrom) return `Inherited from ${inheritedFrom}${managedBy ? `, by ${managedBy}` : ''}`;
  if (declared) return `Declared in ${managedBy}`;
  return managedBy && `Managed by ${managedBy}, and not passed on to projects`;
}

function nameOf(member: Member): string {
  const pipeline = pipelineOfSubject(member);
  return pipeline ? pipelineKey(pipeline) : keyOf(member);
}

function Row({ member, onOpen }: { member: Member; onOpen(dialog: ReactNode): void }): ReactNode {
  const origin = originOf(member);
  const { denied } = useTenant();
  const reason = denied.members ?? (origin && `${origin}. Change it there.`);
  const pipeline = pipelineOfSubject(member);
  const Icon = pipeline ? Workflow : ICONS[member.kind];
  // Quotes show a stray space, with which the name is nobody's.
  const name = /^\s|\s$|\p{C}/u.test(member.name) ? JSON.stringify(keyOf(member)) : nameOf(member);
  const action = (verb: string, dialog: ReactNode): ReactNode => (
    <Button tone="quiet" aria-label={`${verb} ${name}`} denied={reason} onClick={() => onOpen(dialog)}>
      {verb}
    </Button>
  );
  return (
    <li className="grid grid-cols-[auto_minmax(0,1fr)_auto] items-center gap-x-4 py-1.5 pr-1.5 pl-4 wrap-anywhere md:grid-cols-[minmax(0,1fr)_4rem_minmax(0,1fr)_auto]">
      <span className="flex items-center gap-2 max-md:col-span-3 max-md:pt-1">
        <Icon aria-hidden className="size-4 shrink-0 text-muted" strokeWidth={1.75} />
        <span>
          <code className="font-medium">{name}</code>{' '}
          <span className="text-xs text-muted">{pipeline ? 'Pipeline' : KIND_NAMES[member.kind]}</span>
        </span>
      </span>
      <span className="capitalize">{member.role}</span>
      <span title={`RoleBinding ${member.binding}`} className="text-muted">
        {origin ?? 'Granted here'}
      </span>
      <span className="flex gap-1">
        {action('Change', <MemberDialog member={member} />)}
        {action('Remove', <RemoveMemberDialog member={member} />)}
      </span>
    </li>
  );
}

function MemberDialog({ member }: { member?: Member }): ReactNode {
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
      title={member ? `Change the role of ${nameOf(member)}` : `Add a member to ${name}`}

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
              hint="Use the name that Kubernetes knows them by. They can find it with kubectl auth whoami."
              error={request?.error && `The ${request.error.message}`}
            />
          )}
          <RoleField options={MEMBER_ROLES} value={role} onChange={setRole} />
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

function RemoveMemberDialog({ member }: { member: Member }): ReactNode {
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
        title={`${nameOf(member)} was removed`}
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
        title={`Remove ${nameOf(member)}`}
        name={(pipelineOfSubject(member) ?? member).name.replace(/[\s\p{C}]+/gu, ' ').trim() || 'remove'}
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
              {data.holdings.incomplete && <IncompleteUsage />}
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
