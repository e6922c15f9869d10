'use client';

import { Activity } from 'lucide-react';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { UrlKind } from '@/lib/endpoints/urls';
import type { Fix } from '@/lib/findings/finding';
import type { RegistrationRouting, Target } from '@/lib/operator/api';
import type { LiveCheck } from '@/lib/routing/api';
import type { Hop, HopKind, Trace } from '@/lib/routing/hop';
import { call, useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { useAction } from '../api/use-action';
import { Causes } from '../shared/causes';
import { useOwnFindings } from '../shared/control-plane-context';
import { FixButton, Fixes } from '../shared/fix-button';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { Identifier } from '../ui/identifier';
import { Loaded } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { useRouteRef } from '../ui/use-url-state';
import { HopDiagram } from './hop-diagram';
import { UrlText } from './links';
import { ProxyRoute } from './proxy-route';
import { NotProbed, VerdictBadge } from './verdict';

const SHOWN_ORDER = ['external', 'internal', 'join'] as const;

export function RoutingTab({ findings }: { findings: ReactNode }): ReactNode {
  const routing = useCall(
    `GET ${CP}/{name}/routing`,
    { params: useRouteRef() },
    { refetchInterval: POLLED.refetchInterval },
  );
  return (
    <Loaded query={routing}>
      {(data) => (
        <Fixes>
          <Causes causes={data.causes} />
          <div className="grid grid-cols-1 items-start gap-4 2xl:grid-cols-[minmax(0,1fr)_26rem]">
            <div className="grid grid-cols-1 gap-4">
              <Card title="How kubectl gets here">
                <ProxyRoute url={data.proxyUrl} readAt={routing.dataUpdatedAt} />
              </Card>
              <div className="mt-3">
                <h2 className="font-semibold">Direct URLs</h2>
                <p className="text-muted">
                  These go to the shared API server without passing through Planedeck. The shared kubeconfig and joining
                  nodes use them.
                </p>
              </div>
              {SHOWN_ORDER.map((kind) => (
                <UrlCard
                  // A live check of one URL says nothing of the next.
                  key={`${kind} ${data[kind].url}`}
                  kind={kind}
                  trace={data[kind]}
                  checkRefusal={data.checkRefusals[kind]}
                />
              ))}
            </div>
            <div className="grid grid-cols-1 gap-4">
              {findings}
              <RegistrationsCard registrations={data.registrations} />
            </div>
          </div>
        </Fixes>
      )}
    </Loaded>
  );
}

function RegistrationsCard({ registrations }: { registrations: RegistrationRouting[] | null }): ReactNode {
  return (
    <Card title="Registrations">
      {registrations === null && (
        <p className="text-muted">You need the permission &quot;list&quot; on Registrations.</p>
      )}
      {registrations?.length === 0 && <p className="text-muted">Nothing is registered with this control plane.</p>}
      {registrations?.map(({ name, source, resolved, current, stale }) => (
        <div key={name} className="grid grid-cols-1 gap-2">
          <h3 className="font-medium">
            <Identifier value={name} />
          </h3>
          <Facts facts={{ ...factsOf(resolved), From: source }} />
          {stale && (
            <Callout tone="warn" title="This is out of date. After its next edit, the operator will resolve it to:">
              <Facts facts={factsOf(current)} />
            </Callout>
          )}
        </div>
      ))}
    </Card>
  );
}

function factsOf({ endpoint, secret }: Target): Record<string, ReactNode> {
  return {
    Endpoint: endpoint ? <UrlText url={endpoint} /> : undefined,
    Secret: secret ? <Identifier value={secret} /> : undefined,
  };
}

const TITLES = { internal: 'Internal URL', external: 'External URL', join: 'Join URL' };

const FIX_AT: Partial<Record<HopKind, Fix>> = { grant: 'add-grant', route: 'recreate-route' };

interface Props {
  kind: UrlKind;
  trace: Trace;
  checkRefusal: string | null;
}

function UrlCard({ kind, trace, checkRefusal }: Props): ReactNode {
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
