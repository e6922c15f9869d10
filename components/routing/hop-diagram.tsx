import clsx from 'clsx';
import { ChevronRight, TriangleAlert } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Hop, HopKind } from '@/lib/routing/hop';
import { Facts } from '../ui/card';
import { Address } from '../ui/identifier';
import { Tag } from '../ui/status';
import { Yaml } from '../ui/yaml';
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

function HopDetail({ hop, button }: { hop: Hop; button: ReactNode }): ReactNode {
  const { reason, object, yaml } = hop;
  const fix =
    hop.fix ?? (hop.cause && 'Many control planes share this fault. It is described once, at the top of the page.');
  return (
    <div className="grid grid-cols-1 gap-2 px-2 pb-2.5">
      <Facts
        facts={{ Why: reason, ...(fix && { Fix: fix }), ...(hop.reported && { Controller: <Reported hop={hop} /> }) }}
      />
      {button && <div className="sm:pl-27">{button}</div>}
      {object && yaml && (
        <details>
          <summary className="w-fit cursor-pointer rounded py-0.5 text-muted hover:text-ink">
            {object.kind} YAML
          </summary>
          <Yaml text={yaml} fileName={`${object.name}.yaml`} />
        </details>
      )}
    </div>
  );
}

function Reported({ hop: { reported, disagrees } }: { hop: Hop }): ReactNode {
  if (!reported) return null;
  const { type, status, reason, outdated } = reported;
  return (
    <span className="flex flex-wrap items-center gap-x-2 gap-y-1">
      <Tag>
        {type}={status}
      </Tag>
      {reason !== type && <span className="font-mono text-xs">{reason}</span>}
      {outdated && <span className="text-muted">It has not seen the latest change yet.</span>}
      {disagrees && (
        <span className="inline-flex items-center gap-1.5 font-medium">
          <TriangleAlert aria-hidden className="size-3.5 shrink-0 text-warn" />
          It disagrees with the objects. Its message in the status may say why.
        </span>
      )}
    </span>
  );
}
