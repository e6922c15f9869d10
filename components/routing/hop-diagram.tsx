import clsx from 'clsx';
import { ArrowRight, ChevronRight, TriangleAlert } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { plural } from '@/lib/numbers';
import { foldHealthy } from '@/lib/routing/fold';
import type { Hop, Verdict } from '@/lib/routing/hop';
import { HOP_TITLES } from '@/lib/routing/words';
import { Facts } from '../ui/card';
import { Address, Shortened } from '../ui/identifier';
import { Tag } from '../ui/status';
import { Yaml } from '../ui/yaml';
import { VERDICT_LOOKS } from './verdict';

const TINTS = { ok: '', broken: 'bg-bad/6', unknown: 'bg-warn/6' };

interface Props {
  hops: Hop[];
  /** Folded hops show their values as well as their names. */
  showsValues?: boolean;
  fixFor?(hop: Hop): ReactNode;
}

/** A request's way from top to bottom. A hop that needs attention is spelled out, and healthy ones are folded. */
export function HopDiagram({ hops, showsValues, fixFor }: Props): ReactNode {
  return (
    <ol aria-label="Hops">
      {foldHealthy(hops).map((part, index) =>
        Array.isArray(part) ? (
          <Fold key={`${index} folded`} hops={part} showsValues={showsValues} />
        ) : (
          <Step key={`${index} ${part.verdict}`} hop={part} fix={part.verdict === 'broken' && fixFor?.(part)} />
        ),
      )}
    </ol>
  );
}

function Stop({ verdict, children }: { verdict: Verdict; children: ReactNode }): ReactNode {
  const { Icon, colour } = VERDICT_LOOKS[verdict];
  return (
    <li className="group/hop grid grid-cols-[1rem_minmax(0,1fr)] gap-x-2">
      <span aria-hidden className="flex flex-col items-center">
        <span className="h-2 border-l border-edge group-first/hop:invisible" />
        <Icon className={clsx('size-4 shrink-0', colour)} />
        <span className="flex-1 border-l border-edge group-last/hop:invisible" />
      </span>
      {children}
    </li>
  );
}

function Fold({ hops, showsValues }: Pick<Props, 'hops' | 'showsValues'>): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <Stop verdict="ok">
      <div>
        <button
          type="button"
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
          className="grid w-full grid-cols-[minmax(0,1fr)_auto] items-baseline gap-x-3 rounded-md px-2 py-1.5 text-left text-muted hover:bg-raised/60"
        >
          <span className={clsx('flex flex-wrap gap-y-1.5', showsValues ? 'gap-x-3 max-sm:flex-col' : 'gap-x-1.5')}>
            {hops.map(({ kind, value }, index) => (
              <span key={index} className={clsx('flex max-w-full min-w-0', showsValues ? 'gap-3' : 'gap-1.5')}>
                {index > 0 && (
                  <ArrowRight aria-hidden className={clsx('mt-1 size-3 shrink-0', showsValues && 'max-sm:hidden')} />
                )}
                <span className="grid min-w-0 grid-cols-1">
                  {HOP_TITLES[kind]}{' '}
                  {showsValues && (
                    <span className="flex text-ink">
                      <Shortened value={value} />
                    </span>
                  )}
                </span>
              </span>
            ))}
          </span>
          <span className="flex items-center gap-1 text-xs">
            {plural(hops.length, 'hop')} OK
            <ChevronRight aria-hidden className={clsx('size-3.5', isOpen && 'rotate-90')} />
          </span>
        </button>
        {isOpen && (
          <ol className="mb-1.5 ml-2 border-l pl-1">
            {hops.map((hop, index) => (
              <li key={index}>
                <HopRow hop={hop} startsOpen={showsValues === true || hops.length === 1} />
              </li>
            ))}
          </ol>
        )}
      </div>
    </Stop>
  );
}

function Step({ hop, fix }: { hop: Hop; fix: ReactNode }): ReactNode {
  return (
    <Stop verdict={hop.verdict}>
      <HopRow hop={hop} fix={fix} startsOpen />
    </Stop>
  );
}

function HopRow({ hop, fix, startsOpen }: { hop: Hop; fix?: ReactNode; startsOpen: boolean }): ReactNode {
  const { kind, verdict, value, part, disagrees } = hop;
  const [isOpen, setOpen] = useState(startsOpen);
  const { word } = VERDICT_LOOKS[verdict];
  return (
    <div role="group" aria-label={HOP_TITLES[kind]} className={clsx('rounded-md', TINTS[verdict])}>
      <button
        type="button"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
        className="grid w-full grid-cols-[minmax(0,1fr)_auto] items-baseline gap-x-3 rounded-md px-2 py-1.5 text-left hover:bg-raised/60 sm:grid-cols-[6rem_minmax(0,1fr)_auto]"
      >
        <span className={verdict === 'ok' ? 'text-muted' : 'font-medium'}>{HOP_TITLES[kind]}</span>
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
  );
}

function HopDetail({ hop, button }: { hop: Hop; button: ReactNode }): ReactNode {
  const { reason, object, yaml } = hop;
  const fix =
    hop.fix ?? (hop.cause && 'Many control planes share this fault. It is described once, at the top of the page.');
  return (
    <div className="grid grid-cols-1 gap-2 px-2 pb-2.5 max-sm:[&_dl]:grid-cols-1 max-sm:[&_dl]:gap-y-0.5">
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
