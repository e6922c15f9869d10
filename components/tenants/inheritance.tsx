'use client';

import { ArrowDownToLine, CircleMinus, Lock, Pin, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import { describeDenial, permission } from '@/lib/rbac/permissions';
import type { ObjectVerdict } from '@/lib/tenants/api';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { EmptyState } from '../ui/states';
import { Badge } from '../ui/status';
import { useTenant } from './queries';

export function Inheritance(): ReactNode {
  const { name, objects, hnc } = useTenant();
  return (
    <>
      {hnc && (
        <Callout tone="info">This namespace is in HNC&apos;s tree, so Planedeck leaves propagation to HNC.</Callout>
      )}
      <Card title="Roles and RoleBindings" flush>
        {!objects ? (
          <EmptyState icon={Lock} title="You do not have access">
            {describeDenial(permission('list', ROLE_BINDINGS, { namespace: name }))}
          </EmptyState>
        ) : objects.length === 0 ? (
          <EmptyState title="It has none, and inherits none" />
        ) : (
          <Verdicts objects={objects} tenant={name} />
        )}
      </Card>
    </>
  );
}

const LOOKS = {
  inherit: { Icon: ArrowDownToLine, word: 'Inherited', colour: 'text-good' },
  keep: { Icon: Pin, word: 'Kept', colour: 'text-muted' },
  conflict: { Icon: TriangleAlert, word: 'Conflict', colour: 'text-warn' },
};
const NOT_COPIED = { Icon: CircleMinus, word: 'Not copied', colour: 'text-muted' };
const ORDER = ['conflict', 'inherit', 'keep'];

function explain({ action, source, managedBy, shadows, reason }: ObjectVerdict): string {
  if (action === 'inherit') return `From ${source}.`;
  const sentences = [
    source ? `It stays in ${source}.` : !managedBy && "The namespace's own.",
    managedBy && `Managed by ${managedBy}.`,
    shadows && `It shadows the one in ${shadows}.`,
    reason,
  ];
  return sentences.filter(Boolean).join(' ');
}

/** Roles and RoleBindings, each with what inheritance does with it in `tenant` or, where it is named, in a project. */
export function Verdicts({ objects, tenant }: { objects: ObjectVerdict[]; tenant: string }): ReactNode {
  const sorted = objects.toSorted((a, b) => ORDER.indexOf(a.action) - ORDER.indexOf(b.action));
  return (
    <ul aria-label="Roles and RoleBindings" className="@container divide-y">
      {sorted.map((verdict) => {
        const { kind, name, namespace, action, source } = verdict;
        return (
          <li
            key={[namespace, kind, source, name].join('/')}
            className="grid grid-cols-[6rem_minmax(0,1fr)] gap-x-3 px-4 py-2 wrap-anywhere @3xl:grid-cols-[6rem_minmax(0,1fr)_minmax(0,1fr)]"
          >
            <span>
              <Badge {...(action === 'keep' && source ? NOT_COPIED : LOOKS[action])} />
            </span>
            <span>
              <span className="text-muted">{kind}</span>{' '}
              <code>{namespace === tenant ? name : `${namespace}/${name}`}</code>
            </span>
            <span className="text-muted @max-3xl:col-start-2">{explain(verdict)}</span>
          </li>
        );
      })}
    </ul>
  );
}
