'use client';

import Link from 'next/link';
import type { ReactNode } from 'react';
import type { FindingView } from '@/lib/findings/api';
import { keyOf, refOf } from '@/lib/kube/object';
import { count } from '@/lib/numbers';
import { controlPlanePage } from '@/lib/paths';
import { CODES } from '@/lib/problems/catalogue';
import { Fixes } from '../shared/fix-button';
import { useOwnFindings } from '../shared/control-plane-context';
import { SeverityBadge } from '../shared/severity';
import { Card, Facts } from '../ui/card';
import { Identifier, Shortened } from '../ui/identifier';
import { RemedyButton } from './remedy-button';

export function FindingList({ findings, hideSubject }: { findings: FindingView[]; hideSubject?: boolean }): ReactNode {
  return (
    <Fixes>
      <ul className="divide-y">
        {findings.map((finding) => (
          <FindingRow
            key={[finding.code, finding.kind, keyOf(finding), finding.clusterPath].join(' ')}
            finding={finding}
            hideSubject={hideSubject}
          />
        ))}
      </ul>
    </Fixes>
  );
}

function FindingRow({ finding, hideSubject }: { finding: FindingView; hideSubject?: boolean }): ReactNode {
  const { severity, code, kind, message, risk, remedy, others = [], parties = 1 } = finding;
  const named = hideSubject ? others : [keyOf(finding), ...others];
  const unnamed = parties - others.length - 1;
  const subjects = (
    <span className="flex flex-wrap items-baseline gap-x-4">
      {named.map((key) =>
        kind === 'ControlPlane' ? (
          <Link
            key={key}
            href={controlPlanePage(refOf(key))}
            prefetch={false}
            className="flex min-w-0 rounded py-0.5 text-accent hover:underline"
          >
            <Shortened value={key} />
          </Link>
        ) : (
          <Identifier key={key} value={key} />
        ),
      )}
      {unnamed > 0 && `and ${count(unnamed)} more`}
    </span>
  );
  return (
    <li className="grid grid-cols-1 gap-2 px-4 py-3">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <span className="flex w-24">
          <SeverityBadge severity={severity} />
        </span>
        <span className="font-semibold">{CODES[code].finding.title}</span>
        <code className="mr-auto text-xs text-muted">{code}</code>
        <RemedyButton finding={finding} />
      </div>
      <Facts
        facts={{
          ...(named.length > 0 && { [hideSubject ? 'With' : 'Affects']: subjects }),
          Found: message,
          Risk: risk,
          Fix: <span className="whitespace-pre-line">{remedy}</span>,
        }}
      />
    </li>
  );
}

/** The findings of this page's control plane, if it has any. */
export function ControlPlaneFindings({ pressingOnly }: { pressingOnly?: boolean }): ReactNode {
  const findings = useOwnFindings().filter(({ severity }) => !pressingOnly || severity !== 'info');
  if (findings.length === 0) return null;
  return (
    <Card title="Findings" flush>
      <FindingList findings={findings} hideSubject />
    </Card>
  );
}
