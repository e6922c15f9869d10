import { Activity } from 'lucide-react';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { UrlKind } from '@/lib/endpoints/urls';
import type { Fix } from '@/lib/findings/finding';
import type { LiveCheck } from '@/lib/routing/api';
import type { Hop, HopKind, Trace } from '@/lib/routing/hop';
import { call } from '../api/client';
import { useAction } from '../api/use-action';
import { FixButton } from '../shared/fix-button';
import { useOwnFindings } from '../shared/control-plane-context';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { RelativeTime } from '../ui/time';
import { useRouteRef } from '../ui/use-url-state';
import { HopDiagram } from './hop-diagram';
import { UrlText } from './links';
import { NotProbed, VerdictBadge } from './verdict';

const TITLES = { internal: 'Internal URL', external: 'External URL', join: 'Join URL' };

const FIX_AT: Partial<Record<HopKind, Fix>> = { grant: 'add-grant', route: 'recreate-route' };

interface Props {
  kind: UrlKind;
  trace: Trace;
  checkRefusal: string | null;
}

export function UrlCard({ kind, trace, checkRefusal }: Props): ReactNode {
  const params = useRouteRef();
  const check = useAction({
    mutationFn: () => call(`POST ${CP}/{name}/routing/checks`, { params, body: { url: kind } }),
  });
  const findings = useOwnFindings();
  function fixFor(hop: Hop): ReactNode {
    const finding = findings.find(({ fix }) => fix && fix === FIX_AT[hop.kind]);
    return finding && <FixButton finding={finding} />;
  }
  const action = (
    <div className="flex items-center gap-2">
      <VerdictBadge verdict={trace.verdict} />
      {!check.data && <NotProbed />}
      <Button denied={checkRefusal} disabled={check.isPending} onClick={() => check.mutate()}>
        <Activity /> {check.isPending ? 'Checking…' : 'Check live'}
      </Button>
    </div>
  );
  return (
    <Card title={TITLES[kind]} action={action}>
      {trace.url && <UrlText url={trace.url} />}
      <HopDiagram hops={trace.hops} fixFor={fixFor} />
      {check.error && <Callout tone="bad">{check.error.message}</Callout>}
      {check.data && <LiveResult check={check.data} at={check.submittedAt} />}
    </Card>
  );
}

const STEP_TITLES = { dns: 'DNS', tls: 'TLS', readyz: '/readyz', identity: 'Identity' };

function LiveResult({ check, at }: { check: LiveCheck; at: number }): ReactNode {
  const { steps, certificateExpiresAt, latencyMs } = check;
  const facts: Record<string, ReactNode> = {};
  for (const { step, verdict, detail } of steps) {
    facts[STEP_TITLES[step]] = (
      <>
        <VerdictBadge verdict={verdict} /> <span className="ml-1.5">{detail}</span>
      </>
    );
  }
  if (certificateExpiresAt) facts.Expiry = new Date(certificateExpiresAt).toLocaleString();
  if (latencyMs !== undefined) facts.Latency = `${latencyMs} ms`;
  return (
    <div role="status" aria-label="Live check" className="grid grid-cols-1 gap-2 rounded-md bg-raised p-3">
      <p className="font-medium">
        Checked from Planedeck <RelativeTime at={new Date(at).toISOString()} />
      </p>
      <Facts facts={facts} />
    </div>
  );
}
