'use client';

import Link from 'next/link';
import type { ReactNode } from 'react';
import { addonPage } from '@/lib/paths';
import { useControlPlane } from '../shared/control-plane-context';
import { Card } from '../ui/card';
import { AddonBadge } from './standing';

export function AddonsCard(): ReactNode {
  const { addons } = useControlPlane();
  return (
    <Card title="Add-ons">
      {addons.length === 0 ? (
        <p className="text-muted">It has none. Platform admins give add-ons to control planes by class or by label.</p>
      ) : (
        <ul className="grid gap-3">
          {addons.map(({ name, state, reason }) => (
            <li key={name} className="grid gap-1 wrap-anywhere">
              <span className="flex flex-wrap items-baseline gap-x-3">
                <AddonBadge state={state} />
                {state === 'Missing' || state === 'Removing' ? (
                  <code>{name}</code>
                ) : (
                  <Link href={addonPage(name)} prefetch={false} className="font-mono link">
                    {name}
                  </Link>
                )}
              </span>
              {reason && <p className="text-muted">{reason}</p>}
            </li>
          ))}
        </ul>
      )}
    </Card>
  );
}
