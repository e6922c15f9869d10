import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Hop } from '@/lib/routing/hop';
import { Facts } from '../ui/card';
import { Tag } from '../ui/status';
import { Yaml } from '../ui/yaml';

export function HopDetail({ hop, button }: { hop: Hop; button: ReactNode }): ReactNode {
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
