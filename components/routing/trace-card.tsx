import { useState, type ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import { call } from '../api/client';
import { useAction } from '../api/use-action';
import { RoutingLink } from './links';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Form, Input } from '../ui/field';
import { HopDiagram } from './hop-diagram';
import { NotProbed, VerdictBadge } from './verdict';

export function TraceCard(): ReactNode {
  // Kept out of the page's own URL, since what is pasted here may hold a token.
  const [url, setUrl] = useState('');
  const trace = useAction({ mutationFn: () => call('POST /routing/traces', { body: { url } }) });
  return (
    <Card title="Trace a URL">
      <Form className="flex gap-2" onSubmit={() => trace.mutate()}>
        <Input
          aria-label="URL to trace"
          placeholder="Paste a URL. It is followed through the objects, and no request is sent."
          value={url}
          onChange={({ target }) => setUrl(target.value)}
        />
        <Button type="submit" tone="primary" disabled={url.trim() === ''}>
          Trace
        </Button>
      </Form>
      {trace.error && <Callout tone="bad">{trace.error.message}</Callout>}
      {trace.data && (
        <>
          <div role="status" className="flex flex-wrap items-baseline gap-x-3 gap-y-1">
            <VerdictBadge verdict={trace.data.verdict} />
            <NotProbed />
            {trace.data.controlPlanes.length > 0 && <span>It leads to</span>}
            {trace.data.controlPlanes.map((ref) => (
              <RoutingLink key={keyOf(ref)} to={ref} />
            ))}
          </div>
          <HopDiagram hops={trace.data.hops} />
        </>
      )}
    </Card>
  );
}
