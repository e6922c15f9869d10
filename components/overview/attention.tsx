import clsx from 'clsx';
import { CircleDashed, Clock, ShieldCheck, Snowflake } from 'lucide-react';
import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { needsOf, type Case, type Need } from '@/lib/findings/needs';
import type { Overview } from '@/lib/fleet/api';
import { keyOf, type Ref } from '@/lib/kube/object';
import { count, plural } from '@/lib/numbers';
import { controlPlanePage, withQuery } from '@/lib/paths';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { Causes } from '../shared/causes';
import { FixButton, Fixes } from '../shared/fix-button';
import { SeverityBadge } from '../shared/severity';
import { WithTimes } from '../shared/with-times';
import { Button, ButtonLink } from '../ui/button';
import { Shortened } from '../ui/identifier';
import { Loaded } from '../ui/states';
import { Badge, StatusBadge } from '../ui/status';

const KINDS_SHOWN = 6;
const CASES_SHOWN = 3;
const FINDINGS_FETCHED = 100;

const BADGES: Record<Need['kind'], ReactNode> = {
  critical: <SeverityBadge severity="critical" />,
  failing: <StatusBadge status="failing" />,
  warning: <SeverityBadge severity="warning" />,
  frozen: <Badge Icon={Snowflake} word="Frozen" colour="text-warn" />,
};

interface Props {
  overview: Overview;
  /** The platform team gets a count of each kind. A developer gets each control plane, with its next action. */
  isPlatformTeam: boolean;
  /** Why finding nothing would prove nothing. */
  doubt?: string;
}

export function Attention({ overview, isPlatformTeam, doubt }: Props): ReactNode {
  const limit = isPlatformTeam ? 1 : FINDINGS_FETCHED;
  const findings = useCall('GET /findings', { query: { grouped: true, limit } }, POLLED);
  const total = overview.counts.failing;
  const named = total > 0 && !isPlatformTeam ? { query: { status: 'failing' as const, limit: CASES_SHOWN } } : null;
  const failing = { items: useCall('GET /control-planes', named).data?.items ?? [], total };
  return (
    <>
      <Causes causes={findings.data?.causes} />
      <section aria-label="Needs attention" className="min-w-0 rounded-xl border bg-surface shadow-xs">
        <Loaded query={findings}>
          {(page) => {
            const needs = needsOf({ findings: page, failing, frozen: overview.frozen });
            return (
              <Fixes>
                <Headline total={needs.reduce((sum, need) => sum + need.total, 0)} doubt={doubt} />
                <Needs needs={needs} isPlatformTeam={isPlatformTeam} />
              </Fixes>
            );
          }}
        </Loaded>
      </section>
    </>
  );
}

function Headline({ total, doubt }: { total: number; doubt?: string }): ReactNode {
  const calm = doubt ? 'Planedeck cannot tell what needs attention' : 'Nothing needs attention';
  const below =
    doubt ?? (total === 0 && 'No control plane is failing or frozen, and no finding is a warning or worse.');
  return (
    <div className="flex flex-wrap items-baseline justify-between gap-x-4 gap-y-1 px-4 py-4 md:px-5">
      <h2 className="flex items-baseline gap-2 text-lg font-semibold tracking-tight">
        {total === 0 && doubt && <CircleDashed aria-hidden className="size-5 shrink-0 self-center text-warn" />}
        {total === 0 && !doubt && <ShieldCheck aria-hidden className="size-5 shrink-0 self-center text-good" />}
        {total === 0 ? calm : `${plural(total, 'thing')} ${total === 1 ? 'needs' : 'need'} attention`}
      </h2>
      <Link href="/findings" prefetch={false} className="link">
        All findings
      </Link>
      {below && <p className="w-full text-muted">{below}</p>}
    </div>
  );
}

function Needs({ needs, isPlatformTeam }: { needs: Need[]; isPlatformTeam: boolean }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  if (needs.length === 0) return null;
  // An expiry acts by itself, so other kinds must not crowd it out.
  const shown = needs.filter(({ code }, index) => showsAll || index < KINDS_SHOWN || code === 'ExpiresSoon');
  return (
    <>
      <ul className="divide-y border-t">
        {shown.map((need) => (
          <NeedRow key={need.title} need={need} namesCases={!isPlatformTeam || !need.href} />
        ))}
      </ul>
      {(showsAll || shown.length < needs.length) && (
        <div className="border-t p-1.5 md:px-2.5">
          <Button tone="quiet" aria-expanded={showsAll} onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? 'Show fewer' : `Show ${plural(needs.length - shown.length, 'more kind')}`}
          </Button>
        </div>
      )}
    </>
  );
}

function NeedRow({ need, namesCases }: { need: Need; namesCases: boolean }): ReactNode {
  const { kind, title, risk, total, href } = need;
  const cases = namesCases ? need.cases.slice(0, href ? CASES_SHOWN : undefined) : [];
  const isOneLink = cases.length === 0;
  return (
    <li
      className={clsx(
        'relative grid grid-cols-[minmax(0,1fr)_auto] items-baseline gap-x-3 gap-y-1 px-4 py-3 sm:grid-cols-[5.5rem_minmax(0,1fr)_auto] md:px-5',
        isOneLink && 'last:rounded-b-xl hover:bg-raised/60',
      )}
    >
      <span className="max-sm:col-span-2">{BADGES[kind]}</span>
      <h3 className="font-medium">
        {href ? (
          <Link
            href={href}
            prefetch={false}
            className={clsx('rounded hover:text-accent', isOneLink && 'after:absolute after:inset-0')}
          >
            {title}
          </Link>
        ) : (
          title
        )}
      </h3>
      <span className="font-medium tabular-nums">{isOneLink && count(total)}</span>
      <div className="col-span-2 grid grid-cols-1 gap-3 sm:col-start-2">
        {isOneLink && <p className="text-muted">{risk}</p>}
        {cases.map((each, index) => (
          <CaseRow key={`${keyOf(each)} ${index}`} item={each} />
        ))}
        {!isOneLink && total > cases.length && (
          <Link href={href ?? '/control-planes'} prefetch={false} className="justify-self-start link">
            {count(total - cases.length)} more
          </Link>
        )}
      </div>
    </li>
  );
}

function CaseRow({ item }: { item: Case }): ReactNode {
  const { namespace, name, message, remedy, finding } = item;
  const isControlPlane = !finding || finding.kind === 'ControlPlane';
  const isExpiring = finding?.code === 'ExpiresSoon';
  const page = isControlPlane ? controlPlanePage(item) : withQuery('/findings', { namespace, name });
  return (
    <div className="flex flex-wrap items-start gap-x-4 gap-y-2">
      <div className="grid min-w-0 flex-1 basis-64 grid-cols-1 gap-0.5 wrap-anywhere">
        <Link href={page} prefetch={false} className="flex max-w-full min-w-0 justify-self-start link">
          <Shortened value={keyOf(item)} />
        </Link>
        <p className="max-w-prose">
          <WithTimes text={message} />
        </p>
        {remedy && !isExpiring && <p className="max-w-prose whitespace-pre-line text-muted">{remedy}</p>}
      </div>
      {isExpiring && <ExtendButton namespace={namespace} name={name} />}
      {finding && <FixButton finding={finding} />}
    </div>
  );
}

function ExtendButton(params: Ref): ReactNode {
  const denied = useCall(`GET ${CP}/{name}`, { params }).data?.denied.edit;
  return (
    <ButtonLink href={withQuery(controlPlanePage(params), { open: 'expiry' })} denied={denied}>
      <Clock /> Extend
    </ButtonLink>
  );
}
