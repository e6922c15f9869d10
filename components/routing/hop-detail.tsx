import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Hop, HopKind } from '@/lib/routing/hop';
import { Facts } from '../ui/card';
import { Identifier } from '../ui/identifier';
import { Tag } from '../ui/status';
import { Yaml } from '../ui/yaml';
import { VerdictBadge } from './verdict';

export const HOP_TITLES: Record<HopKind, string> = {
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

export function HopDetail({ hop }: { hop: Hop }): ReactNode {
  const { kind, verdict, value, reason, object, yaml } = hop;
  const fix =
    hop.fix ?? (hop.cause && 'Many control planes share this fault. It is described once, at the top of the page.');
  return (
    <div role="group" aria-label={HOP_TITLES[kind]} className="grid grid-cols-1 gap-2 border-t pt-3">
      <div className="flex flex-wrap items-baseline gap-x-3">
        <VerdictBadge verdict={verdict} />
        <span className="font-medium">{HOP_TITLES[kind]}</span>
        {value && <Identifier value={value} />}
      </div>
      <Facts
        facts={{ Why: reason, ...(fix && { Fix: fix }), ...(hop.reported && { Controller: <Reported hop={hop} /> }) }}
      />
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
