'use client';

import { Bot, Plus, User, Users } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import type { Member } from '@/lib/tenants/api';
import { useCall } from '../api/client';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { EmptyState, Loaded } from '../ui/states';
import { KIND_NAMES } from './fields';
import { MemberDialog } from './member-dialog';
import { useTenant } from './queries';
import { RemoveMemberDialog } from './remove-member-dialog';

const ICONS = { User, Group: Users, ServiceAccount: Bot };

type Open = { dialog: 'set'; member?: Member } | { dialog: 'remove'; member: Member };

export function Members(): ReactNode {
  const { name, denied } = useTenant();
  const members = useCall('GET /tenants/{name}/members', { params: { name } }, { gcTime: 0 });
  const [open, setOpen] = useState<Open>();
  const close = (): void => setOpen(undefined);
  const add = (
    <Button denied={denied.members} onClick={() => setOpen({ dialog: 'set' })}>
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
            <ul className="divide-y">
              {items.map((member) => (
                <Row key={[member.binding, member.kind, keyOf(member)].join(' ')} member={member} onOpen={setOpen} />
              ))}
            </ul>
          )
        }
      </Loaded>
      {open?.dialog === 'set' && <MemberDialog member={open.member} onClose={close} />}
      {open?.dialog === 'remove' && <RemoveMemberDialog member={open.member} onClose={close} />}
    </Card>
  );
}

function originOf({ inheritedFrom, managedBy }: Member): string | undefined {
  if (inheritedFrom) return `Inherited from ${inheritedFrom}${managedBy ? `, by ${managedBy}` : ''}`;
  return managedBy && `Managed by ${managedBy}, and not passed on to projects`;
}

function Row({ member, onOpen }: { member: Member; onOpen(open: Open): void }): ReactNode {
  const origin = originOf(member);
  const { denied } = useTenant();
  const reason = denied.members ?? (origin && `${origin}. Change it there.`);
  const Icon = ICONS[member.kind];
  const name = keyOf(member);
  return (
    <li className="grid grid-cols-[auto_minmax(0,1fr)_auto] items-center gap-x-4 py-1.5 pr-1.5 pl-4 wrap-anywhere md:grid-cols-[minmax(0,1fr)_4rem_minmax(0,1fr)_auto]">
      <span className="flex items-center gap-2 max-md:col-span-3 max-md:pt-1">
        <Icon aria-hidden className="size-4 shrink-0 text-muted" strokeWidth={1.75} />
        <span>
          <code className="font-medium">{name}</code>{' '}
          <span className="text-xs text-muted">{KIND_NAMES[member.kind]}</span>
        </span>
      </span>
      <span className="capitalize">{member.role}</span>
      <span title={`RoleBinding ${member.binding}`} className="text-muted">
        {origin ?? 'Granted here'}
      </span>
      <span className="flex gap-1">
        <Button
          tone="quiet"
          aria-label={`Change ${name}`}
          denied={reason}
          onClick={() => onOpen({ dialog: 'set', member })}
        >
          Change
        </Button>
        <Button
          tone="quiet"
          aria-label={`Remove ${name}`}
          denied={reason}
          onClick={() => onOpen({ dialog: 'remove', member })}
        >
          Remove
        </Button>
      </span>
    </li>
  );
}
