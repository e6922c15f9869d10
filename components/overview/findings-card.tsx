import { ShieldCheck } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { count } from '@/lib/numbers';
import { CODES, FINDING_CODES } from '@/lib/problems/catalogue';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { SeverityBadge } from '../shared/severity';
import { EmptyState, Loaded } from '../ui/states';

const CODES_SHOWN = 8;

/** The worst kinds of finding, each with its count. */
export function FindingsCard(): ReactNode {
  return (
    <Loaded query={useCall('GET /findings', { query: { limit: 1 } }, POLLED)}>
      {({ codes, total }) =>
        total === 0 ? (
          <EmptyState icon={ShieldCheck} title="No findings" />
        ) : (
          <ul className="divide-y">
            {FINDING_CODES.filter((code) => codes[code])
              .slice(0, CODES_SHOWN)
              .map((code) => (
                <li key={code}>
                  <Link
                    href={`/findings?code=${code}`}
                    prefetch={false}
                    className="grid grid-cols-[5.5rem_minmax(0,1fr)_auto] items-baseline gap-3 px-4 py-2.5 -outline-offset-2 hover:bg-raised/60"
                  >
                    <SeverityBadge severity={CODES[code].finding.severity} />{' '}
                    <span className="truncate font-mono">{code}</span>{' '}
                    <span className="text-muted tabular-nums">{count(codes[code] ?? 0)}</span>
                  </Link>
                </li>
              ))}
          </ul>
        )
      }
    </Loaded>
  );
}
