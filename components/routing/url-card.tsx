import { Activity } from 'lucide-react';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { UrlKind } from '@/lib/endpoints/urls';
import type { Fix } from '@/lib/findings/finding';
import type { Hop, HopKind, Trace } from '@/lib/routing/hop';
import { call } from '../api/client';
import { useAction } from '../api/use-action';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { useRouteRef } from '../ui/use-route-ref';
import { HopDiagram } from './hop-diagram';
import { LiveResult } from './live-result';
import { UrlText } from './url-text';
import { NotProbed, VerdictBadge } from './verdict';
import { FixButton } from '../shared/fix-button';
import { useOwnFindings } from '../shared/own-findings';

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
