import { ShieldCheck } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { count, plural } from '@/lib/numbers';
import { CODES, FINDING_CODES } from '@/lib/problems/catalogue';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { Causes } from '../shared/causes';
import { SeverityBadge } from '../shared/severity';
import { Card } from '../ui/card';
import { Loaded } from '../ui/states';
import { StatusBadge } from '../ui/status';

const KINDS_SHOWN = 6;

/** Faults of the whole cluster, the worst kinds of finding, and failing control planes. */
export function Attention({ failing }: { failing: number }): ReactNode {
  const findings = useCall('GET /findings', { query: { grouped: true, limit: 1 } }, POLLED);
  const all = (
    <Link href="/findings" className="mr-2.5 link">
      All findings
    </Link>
  );
  return (
    <>
      <Causes causes={findings.data?.causes} />
      <Card title="Needs attention" action={all} flush>
        <Loaded query={findings}>
          {({ codes }) => {
            const pressing = FINDING_CODES.filter((code) => codes[code] && CODES[code].finding.severity !== 'info');
            // An expiry acts by itself, so other findings must not crowd it out.
            const shown = pressing.filter((code, index) => index < KINDS_SHOWN || code === 'ExpiresSoon');
            return pressing.length + failing === 0 ? (
              <p className="flex items-center gap-2 px-4 py-3">
                <ShieldCheck aria-hidden className="size-4 text-good" /> No control plane is failing, and there is no
                warning or critical finding.
              </p>
            ) : (
              <ul className="divide-y">
                {shown.map((code) => (
                  <Line
                    key={code}
                    href={`/findings?code=${code}`}
                    badge={<SeverityBadge severity={CODES[code].finding.severity} />}
                    title={CODES[code].finding.title}
                    total={codes[code] ?? 0}
                  />
                ))}
                {failing > 0 && (
                  <Line
                    href="/control-planes?status=failing"
                    badge={<StatusBadge status="failing" />}
                    title="Not Ready, and will not become so without help"
                    total={failing}
                  />
                )}
                {pressing.length > shown.length && (
                  <li className="px-4 py-2 text-xs text-muted">
                    And {plural(pressing.length - shown.length, 'more kind')} of finding.
                  </li>
                )}
              </ul>
            );
          }}
        </Loaded>
      </Card>
    </>
  );
}

function Line({
  href,
  badge,
  title,
  total,
}: {
  href: string;
  badge: ReactNode;
  title: string;
  total: number;
}): ReactNode {
  return (
    <li>
      <Link
        href={href}
        prefetch={false}
        className="grid grid-cols-[5.5rem_minmax(0,1fr)_auto] items-baseline gap-3 px-4 py-2.5 -outline-offset-2 hover:bg-raised/60"
      >
        {badge} <span>{title}</span> <span className="text-muted tabular-nums">{count(total)}</span>
      </Link>
    </li>
  );
}
