import type { ReactNode } from 'react';
import type { Entitlement } from '@/lib/access/api';
import { keyOf } from '@/lib/kube/object';
import { subjectKey } from '@/lib/rbac/subjects';
import { RoleLegend } from '../shared/role-legend';
import { PagedTable } from '../ui/paged-table';

interface Props {
  rows: Entitlement[];
  empty: string;
  /** For one person's list, which spans namespaces. */
  byPlace?: boolean;
}

export function EntitlementTable({ rows, empty, byPlace }: Props): ReactNode {
  const who = ({ subject }: Entitlement): ReactNode => (
    <>
      <code className="font-medium">{keyOf(subject)}</code>{' '}
      {subject.kind !== 'User' && <span className="text-xs text-muted">{subject.kind}</span>}
    </>
  );
  const where = ({ namespace, only }: Entitlement): ReactNode => (
    <>
      {namespace ? <code className="font-medium">{namespace}</code> : 'Everywhere'}{' '}
      {only && <span className="text-xs text-muted">only {only.join(', ')}</span>}
    </>
  );
  const why = ({ subject, role, binding, namespace, inheritedFrom }: Entitlement): ReactNode => (
    <span title={`${namespace ? 'RoleBinding' : 'ClusterRoleBinding'} ${binding}`} className="text-muted">
      {role.replace(/^planedeck-/, '')} {namespace ? `of ${inheritedFrom ?? namespace}` : 'across the cluster'}
      {byPlace && subject.kind === 'Group' && `, through the group ${subject.name}`}
    </span>
  );
  return (
    <>
      <PagedTable
        rows={rows}
        empty={empty}
        keyOf={({ subject, namespace, binding }) => [namespace, binding, subjectKey(subject)].join(' ')}
        columns={[
          { title: byPlace ? 'Where' : 'Who', className: 'wrap-anywhere', cell: byPlace ? where : who },
          { title: 'Level', className: 'w-16', cell: ({ level }) => level },
          { title: 'Why', className: 'wrap-anywhere', cell: why },
        ]}
      />
      <RoleLegend roles={rows.map(({ role }) => role)} />
    </>
  );
}
