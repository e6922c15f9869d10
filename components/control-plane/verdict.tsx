'use client';

import clsx from 'clsx';
import { CircleCheck, CircleDashed, CircleX, TriangleAlert } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import type { PendingDeletion } from '@/lib/control-planes/deletion';
import { verdictOf } from '@/lib/control-planes/verdict';
import { explainReason } from '@/lib/operator/explain';
import { controlPlanePage } from '@/lib/paths';
import { findingCodeOf } from '@/lib/problems/catalogue';
import { useControlPlane, useOwnFindingsQuery } from '../shared/control-plane-context';
import { Problems } from '../ui/problems';
import { RelativeTime, useNow } from '../ui/time';
import { LastUse } from './details';

const LOOKS = {
  good: { Icon: CircleCheck, colour: 'text-good' },
  waiting: { Icon: CircleDashed, colour: 'text-warn' },
  warn: { Icon: TriangleAlert, colour: 'text-warn' },
  bad: { Icon: CircleX, colour: 'text-bad' },
};

/** The page that says more about a reason for not being Ready. */
const PROGRESS = { path: '/snapshots', text: 'See the clone' };
const LEADS: Record<string, { path: string; text: string }> = {
  Cloning: PROGRESS,
  CloneFailed: PROGRESS,
  Bootstrapping: { path: '/routing', text: 'See its routing' },
};

/** Whether the control plane works, and if not, why and what to do. `children` are the states of its parts. */
export function Verdict({ findings, children }: { findings: ReactNode; children: ReactNode }): ReactNode {
  const controlPlane = useControlPlane();
  const { status, deletion } = controlPlane;
  const { items, isPending, error } = useOwnFindingsQuery();
  const reported: unknown[] = items.flatMap(({ code, severity }) => (severity === 'info' ? [] : code));
  const problems = controlPlane.problems.filter(({ code }) => !reported.includes(findingCodeOf(code)));
  const verdict = verdictOf(controlPlane, items, useNow());
  // Good news waits for the findings, which could turn it into bad news.
  const isChecking = isPending && verdict.tone === 'good';
  const { Icon, colour } = isChecking ? { Icon: CircleDashed, colour: 'text-muted' } : LOOKS[verdict.tone];

  return (
    <section aria-label="Health" className="grid grid-cols-[auto_minmax(0,1fr)] gap-x-3 gap-y-1">
      <Icon aria-hidden className={clsx('mt-1 size-6', colour)} />
      <h2 aria-live="polite" className="text-2xl font-semibold tracking-tight">
        {isChecking ? 'Checking…' : verdict.headline}
      </h2>
      <div className="col-span-2 grid grid-cols-1 gap-2 wrap-anywhere sm:col-span-1 sm:col-start-2">
        {deletion ? (
          <AwaitedFinalizers deletion={deletion} />
        ) : status !== 'ready' ? (
          <WhyNotReady />
        ) : (
          verdict.tone === 'good' && (
            <p className="text-muted">
              <LastUse />
            </p>
          )
        )}
        {error && <p className="text-warn">Its findings could not be checked, so there may be more. {error.message}</p>}
        <Problems problems={problems} />
        {findings}
        <div>{children}</div>
      </div>
    </section>
  );
}

function WhyNotReady(): ReactNode {
  const controlPlane = useControlPlane();
  const { reason, conditions, unreported } = controlPlane;
  const { meaning = `The operator reports ${reason}.`, remedy } = unreported ?? explainReason(reason) ?? {};
  const message = conditions.find((each) => each.type === 'Ready' && each.reason === reason)?.message;
  const lead = Object.hasOwn(LEADS, reason) ? LEADS[reason] : undefined;
  return (
    <div className="grid max-w-3xl gap-1">
      <p className="text-base">{meaning}</p>
      {remedy && (
        <p>
          {remedy}{' '}
          {lead && (
            <Link href={controlPlanePage(controlPlane) + lead.path} prefetch={false} className="link">
              {lead.text}
            </Link>
          )}
        </p>
      )}
      {message && !unreported && <p className="text-muted">The operator says: {message}</p>}
    </div>
  );
}

function AwaitedFinalizers({ deletion: { since, finalizers } }: { deletion: PendingDeletion }): ReactNode {
  return (
    <div className="max-w-3xl">
      <p>
        The deletion began <RelativeTime at={since} />, and is waiting for:
      </p>
      <ul className="mt-1 grid gap-1.5">
        {finalizers.map(({ name, why, ifForced }) => (
          <li key={name}>
            <code className="font-medium">{name}</code>. {why}{' '}
            <span className="text-muted">If it is removed by hand: {ifForced}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}
