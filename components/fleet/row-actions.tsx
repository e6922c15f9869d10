import { Ellipsis } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { keyOf, type Ref } from '@/lib/kube/object';
import { controlPlanePage } from '@/lib/paths';
import { useCall } from '../api/client';
import { Popover } from '../ui/popover';

/** Each leads to the control plane's page, where `open` starts a dialog. */
const ACTIONS = [
  { name: 'Connect', path: '/access', needs: 'view' },
  { name: 'Explore', path: '/explore', needs: 'view' },
  { name: 'Snapshots', path: '/snapshots', needs: 'admin' },
  { name: 'Edit', path: '?open=edit', needs: 'edit' },
  { name: 'Change expiry', path: '?open=expiry', needs: 'edit' },
  { name: 'Delete', path: '?open=delete', needs: 'delete' },
] as const;

export function RowActions({ row }: { row: Ref }): ReactNode {
  return (
    <Popover tone="quiet" aria-label={`Actions for ${keyOf(row)}`} panel={<Actions row={row} />}>
      <Ellipsis />
    </Popover>
  );
}

function Actions({ row }: { row: Ref }): ReactNode {
  const denied = useCall(`GET ${CP}/{name}`, { params: row }).data?.denied;
  const reason = ACTIONS.map(({ needs }) => denied?.[needs]).find(Boolean);
  return (
    <>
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
    </>
  );
}
