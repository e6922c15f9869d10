import { Plus } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import { count } from '@/lib/numbers';
import { controlPlanePage, withQuery } from '@/lib/paths';
import { useCall } from '../api/client';
import { RowStatus } from '../shared/row-status';
import { ButtonLink } from '../ui/button';
import { Card } from '../ui/card';
import { Shortened } from '../ui/identifier';
import { EmptyState, Loaded } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { useTenant } from './queries';

const SHOWN = 10;

/** Its own and its projects', with those that need attention first. */
export function ControlPlanesCard(): ReactNode {
  const { name, denied } = useTenant();
  const fleet = useCall('GET /control-planes', { query: { organisation: name, sort: 'status', limit: SHOWN } });
  const action = (
    <ButtonLink href={withQuery('/control-planes/new', { namespace: name })} denied={denied.createControlPlane}>
      <Plus /> New control plane
    </ButtonLink>
  );
  return (
    <Card title="Control planes" action={action} flush>
      <Loaded query={fleet}>
        {({ items, total }) =>
          total === 0 ? (
            <EmptyState title="No control planes yet" />
          ) : (
            <ul className="divide-y">
              {items.map((row) => (
                <li
                  key={keyOf(row)}
                  className="grid min-h-10 grid-cols-[minmax(0,1fr)_auto] items-center gap-x-3 px-4 sm:grid-cols-[minmax(0,1fr)_12rem_8rem]"
                >
                  <Link
                    href={controlPlanePage(row)}
                    prefetch={false}
                    className="flex min-w-0 rounded py-1 font-medium hover:text-accent"
                  >
                    <Shortened value={row.namespace === name ? row.name : keyOf(row)} />
                  </Link>
                  <RowStatus {...row} />
                  <span className="truncate text-muted max-sm:hidden">
                    {row.protected
                      ? 'Protected'
                      : row.expiresAt && (
                          <>
                            Expiry <RelativeTime at={row.expiresAt} />
                          </>
                        )}
                  </span>
                </li>
              ))}
              <li className="px-4 py-2.5">
                <Link href={withQuery('/control-planes', { organisation: name })} prefetch={false} className="link">
                  {total > SHOWN ? `List all ${count(total)}` : 'Filter, select or export these'}
                </Link>
              </li>
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
