import clsx from 'clsx';
import { ChevronRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Hop, HopKind } from '@/lib/routing/hop';
import { Address } from '../ui/identifier';
import { HopDetail } from './hop-detail';
import { VERDICT_LOOKS } from './verdict';

const HOP_TITLES: Record<HopKind, string> = {
  field: 'Endpoint field',
  hostname: 'Hostname',
  gateway: 'Gateway',
  ingress: 'Ingress',
  route: 'Route',
  rewrite: 'Rewrite',
  grant: 'ReferenceGrant',
  tls: 'Backend TLS',
  service: 'Service',
  path: 'Cluster path',
  storage: 'etcd partition',
};

const TINTS = { ok: '', broken: 'bg-bad/6', unknown: 'bg-warn/6' };

/** A request's way from top to bottom. A hop that needs attention is spelled out in place, and any other on request. */
export function HopDiagram({ hops, fixFor }: { hops: Hop[]; fixFor?(hop: Hop): ReactNode }): ReactNode {
  return (
    <ol aria-label="Hops">
      {hops.map((hop, index) => (
        <Step key={`${index} ${hop.verdict}`} hop={hop} fix={hop.verdict === 'broken' && fixFor?.(hop)} />
      ))}
    </ol>
  );
}

function Step({ hop, fix }: { hop: Hop; fix: ReactNode }): ReactNode {
  const { kind, verdict, value, part, disagrees } = hop;
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? (verdict !== 'ok' || Boolean(disagrees));
  const { Icon, word, colour } = VERDICT_LOOKS[verdict];
  return (
    <li className="group/hop grid grid-cols-[1rem_minmax(0,1fr)] gap-x-2">
      <span aria-hidden className="flex flex-col items-center">
        <span className="h-2 border-l border-edge group-first/hop:invisible" />
        <Icon className={clsx('size-4 shrink-0', colour)} />
        <span className="flex-1 border-l border-edge group-last/hop:invisible" />
      </span>
      <div role="group" aria-label={HOP_TITLES[kind]} className={clsx('rounded-md', TINTS[verdict])}>
        <button
          type="button"
          aria-expanded={isOpen}
          onClick={() => choose(!isOpen)}
          className="grid w-full grid-cols-[minmax(0,1fr)_auto] items-baseline gap-x-3 rounded-md px-2 py-1.5 text-left hover:bg-raised/60 sm:grid-cols-[6rem_minmax(0,1fr)_auto]"
        >
          <span className="text-muted">{HOP_TITLES[kind]}</span>
          <span className="max-sm:order-last max-sm:col-span-2">
            {value ? <Address value={value} /> : <span className="text-muted">Not shown to you</span>}
            {part && <span className="text-xs text-muted"> {part}</span>}
          </span>
          <span className={clsx('flex items-center gap-1 text-xs', verdict === 'ok' && 'text-muted')}>
            {disagrees ? `${word}, disputed` : word}
            <ChevronRight aria-hidden className={clsx('size-3.5 text-muted', isOpen && 'rotate-90')} />
          </span>
        </button>
        {isOpen && <HopDetail hop={hop} button={fix} />}
      </div>
    </li>
  );
}
