import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { keyOf, type Ref } from '@/lib/kube/object';
import { controlPlanePage } from '@/lib/paths';
import { useCall } from '../api/client';

/** Each leads to the control plane's page, where `open` starts a dialog. */
const ACTIONS = [
  { name: 'Connect', path: '/access', needs: 'view' },
  { name: 'Explore', path: '/explore', needs: 'view' },
  { name: 'Snapshots', path: '/snapshots', needs: 'admin' },
  { name: 'Edit', path: '?open=edit', needs: 'edit' },
  { name: 'Change expiry', path: '?open=expiry', needs: 'edit' },
  { name: 'Delete', path: '?open=delete', needs: 'delete' },
] as const;

/** It keeps the control plane that it was opened for, even if another takes that place in the table. */
export function RowMenu(props: { row: Ref }): ReactNode {
  const [row] = useState(props.row);
  const denied = useCall(`GET ${CP}/{name}`, { params: row }).data?.denied;
  const reason = ACTIONS.map(({ needs }) => denied?.[needs]).find(Boolean);
  return (
    <div role="group" aria-label={keyOf(row)}>
      <p className="mb-1 border-b px-2 py-1.5 font-mono wrap-anywhere">
        <span className="block font-medium">{row.name}</span>
        <span className="block text-xs text-muted">{row.namespace}</span>
      </p>
      {ACTIONS.map(({ name, path, needs }) =>
        denied?.[needs] ? (
          <p key={name} role="link" aria-disabled title={denied[needs]} className="px-2 py-1.5 opacity-50">
            {name}
          </p>
        ) : (
          <Link
            key={name}
            href={controlPlanePage(row) + path}
            prefetch={false}
            className="block rounded px-2 py-1.5 -outline-offset-2 hover:bg-raised"
          >
            {name}
          </Link>
        ),
      )}
      {reason && <p className="mt-1 border-t px-2 py-1.5 text-xs wrap-anywhere text-muted">{reason}</p>}
    </div>
  );
}
