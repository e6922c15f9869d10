import { useEffect, useState, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { keyOf, type Ref } from '@/lib/kube/object';
import { useCall } from '../api/client';
import { AS_TYPED, POLLED } from '../api/queries';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Combobox } from '../ui/combobox';
import { Address, Identifier } from '../ui/identifier';
import { Loaded } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { HopDiagram } from './hop-diagram';
import { VerdictBadge } from './verdict';

const OFFERED = 20;

/** The route of Planedeck's own URL. No notice names a trace, so it is repeated whenever `readAt` moves on. */
export function ProxyRoute({ url, readAt }: { url: string; readAt: number }): ReactNode {
  const trace = useCall('POST /routing/traces', { body: { url } }, { gcTime: 0, meta: { follows: 'nothing' } });
  const { refetch } = trace;
  useEffect(() => void refetch({ cancelRefetch: false }), [refetch, readAt]);
  return (
    <>
      <div className="flex flex-wrap items-baseline justify-between gap-x-4 gap-y-1">
        <div className="min-w-0 text-base">
          <Identifier value={url}>
            <Address value={url} />
          </Identifier>
        </div>
        {trace.data && (
          <div className="flex items-center gap-2">
            <VerdictBadge verdict={trace.data.verdict} />
            <span className="text-xs text-muted">
              checked <RelativeTime at={new Date(trace.dataUpdatedAt).toISOString()} />
            </span>
          </div>
        )}
      </div>
      <Loaded query={trace}>{({ hops }) => <HopDiagram hops={hops} showsValues />}</Loaded>
    </>
  );
}

/** That route for any control plane, beginning with the first of the reader's. */
export function AnyProxyRoute(): ReactNode {
  const [text, setText] = useState('');
  const [chosen, choose] = useState<Required<Ref>>();
  const [isEntered, setEntered] = useState(false);
  const typed = text.trim();
  const list = useCall('GET /control-planes', { query: { q: typed.replace('/', ' '), limit: OFFERED } }, AS_TYPED);
  const { items = [], total = 0 } = list.data ?? {};
  // It is kept once chosen, so that the picture does not turn to another control plane when the list changes.
  if (!chosen && items[0]) choose(items[0]);
  // What was entered is looked up only in its own list, which may arrive after Enter.
  const isLookedUp = isEntered && typed !== '' && list.isSuccess && !list.isPlaceholderData;
  const named = items.filter((each) => keyOf(each) === typed || each.name === typed);
  const [found] = isLookedUp && named.length === 1 ? named : [];
  if (found && found !== chosen) choose(found);
  if (!chosen) return list.error && <Callout tone="bad">{list.error.message}</Callout>;
  return (
    <Card title="How kubectl gets to a control plane">
      <div className="max-w-md">
        <Combobox
          aria-label="Control plane"
          placeholder="Choose another control plane"
          value={text}
          onChange={(next) => (setText(next), setEntered(false))}
          onCommit={() => setEntered(true)}
          options={items.map(keyOf)}
          more={total - items.length}
        />
        {isLookedUp && !found && (
          <p role="alert" className="mt-1 wrap-anywhere text-bad">
            Choose one from the list, as tenant/name. The route below is still that of {keyOf(chosen)}.
          </p>
        )}
      </div>
      <RouteOf key={keyOf(chosen)} namespace={chosen.namespace} name={chosen.name} />
    </Card>
  );
}

function RouteOf(params: Required<Ref>): ReactNode {
  const routing = useCall(`GET ${CP}/{name}/routing`, { params }, { refetchInterval: POLLED.refetchInterval });
  return (
    <Loaded query={routing}>{({ proxyUrl }) => <ProxyRoute url={proxyUrl} readAt={routing.dataUpdatedAt} />}</Loaded>
  );
}
