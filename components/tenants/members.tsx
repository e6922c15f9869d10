'use client';

import { Bot, Plus, User, Users } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import type { Member } from '@/lib/tenants/api';
import { useCall } from '../api/client';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { CloseDialog } from '../ui/dialog-button';
import { EmptyState, Loaded } from '../ui/states';
import { KIND_NAMES } from './fields';
import { MemberDialog } from './member-dialog';
import { useTenant } from './queries';
import { RemoveMemberDialog } from './remove-member-dialog';

const ICONS = { User, Group: Users, ServiceAccount: Bot };

export function Members(): ReactNode {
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
            <ul className="divide-y">
              {items.map((member) => (
                <Row key={[member.binding, member.kind, keyOf(member)].join(' ')} member={member} onOpen={setOpen} />
              ))}
            </ul>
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

function Row({ member, onOpen }: { member: Member; onOpen(dialog: ReactNode): void }): ReactNode {
  const origin = originOf(member);
  const { denied } = useTenant();
  const reason = denied.members ?? (origin && `${origin}. Change it there.`);
  const Icon = ICONS[member.kind];
  // Quotes show a stray space, with which the name is nobody's.
  const name = /^\s|\s$|\p{C}/u.test(member.name) ? JSON.stringify(keyOf(member)) : keyOf(member);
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
          onClick={() => onOpen(<MemberDialog member={member} />)}
        >
          Change
        </Button>
        <Button
          tone="quiet"
          aria-label={`Remove ${name}`}
          denied={reason}
          onClick={() => onOpen(<RemoveMemberDialog member={member} />)}
        >
          Remove
        </Button>
      </span>
    </li>
  );
}
