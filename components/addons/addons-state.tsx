'use client';

import Link from 'next/link';
import type { ReactNode } from 'react';
import { isAddonStuck } from '@/lib/control-planes/verdict';
import { addonPage } from '@/lib/paths';
import { useControlPlane } from '../shared/control-plane-context';
import { Fold } from '../ui/section';
import { AddonBadge } from './standing';

export function AddonsState(): ReactNode {
  const { addons, reason: statusReason } = useControlPlane();
  const stuck = addons.find(isAddonStuck);
  const worst = stuck ?? addons.find(({ state }) => state !== 'Applied') ?? addons[0];
  const summary = (
    <>
      <span className="w-20">Add-ons</span>{' '}
      {worst ? (
        <>
          <AddonBadge state={worst.state} /> {addons.filter(({ state }) => state === worst.state).length} of{' '}
          {addons.length}
        </>
      ) : (
        'None'
      )}
    </>
  );
  return (
    <Fold label="Add-ons" summary={summary} open={stuck !== undefined || statusReason === 'ApplyingAddons'}>
      {addons.length === 0 ? (
        <p>Platform admins give add-ons to control planes by class or by label.</p>
      ) : (
        <ul className="grid gap-2">
          {addons.map(({ name, state, reason }) => (
            <li key={name} className="grid gap-0.5">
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
    </Fold>
  );
}
