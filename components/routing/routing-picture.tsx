import clsx from 'clsx';
import type { ReactNode } from 'react';
import { plural } from '@/lib/numbers';
import type { RouteGroupSummary } from '@/lib/routing/api';
import { pictureOf, type Line, type Stop } from '@/lib/routing/picture';
import { Shortened } from '../ui/identifier';
import { VERDICT_LOOKS, VerdictCounts } from './verdict';

const NO_ENTRY = {
  Gateway: 'Not shown to you',
  Ingress: 'Not shown to you',
  Direct: 'No gateway',
  Unrouted: 'Nothing known',
};
const ROW_PX = 64;
const BOX = 'my-1 grid h-14 w-full grid-cols-1 content-center rounded-md border bg-surface px-3 text-left';

const entryOf = ({ via, entry }: RouteGroupSummary): ReactNode => named(entry, NO_ENTRY[via]);
const backendOf = ({ via, backend }: RouteGroupSummary): ReactNode =>
  named(backend, via === 'Direct' ? 'The shared API server' : 'Not reached');

function named(value: string, otherwise: string): ReactNode {
  return value ? <Shortened value={value} /> : <span className="text-muted">{otherwise}</span>;
}

interface Props {
  ways: RouteGroupSummary[];
  chosen: string | undefined;
  onChoose(id: string): void;
}

/** Requests go from left to right. A line has the colour of the worst verdict that travels it. */
export function RoutingPicture({ ways, chosen, onChoose }: Props): ReactNode {
  const { entries, backends, toEntries, toBackends } = pictureOf(ways);
  return (
    <div className="relative overflow-x-auto p-4">
      <div className="grid min-w-176 grid-cols-[minmax(0,5fr)_minmax(0,1fr)_minmax(0,4fr)_minmax(0,1fr)_minmax(0,5fr)]">
        <Column title="Hostnames">
          {ways.map((way) => (
            <button
              key={way.id}
              type="button"
              aria-pressed={way.id === chosen}
              onClick={() => onChoose(way.id)}
              className={clsx(BOX, 'hover:border-accent aria-pressed:border-accent aria-pressed:bg-accent/6')}
            >
              {named(way.hosts, 'No URL')}
              <span className="sr-only">
                through {entryOf(way)} to {backendOf(way)}
              </span>
              <span className="flex gap-3 text-xs">
                <VerdictCounts counts={way.counts} />
                {!way.backend && way.via !== 'Direct' && (
                  <span className="truncate text-muted">No backend is reached</span>
                )}
              </span>
            </button>
          ))}
        </Column>
        <Lines lines={toEntries} rows={ways.length} />
        <Stops title="Gateways and Ingresses" stops={entries} nameOf={entryOf} />
        <Lines lines={toBackends} rows={ways.length} />
        <Stops title="Backends" stops={backends} nameOf={backendOf} />
      </div>
    </div>
  );
}

function Column({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div role="group" aria-label={title} className="flex flex-col">
      <p className="h-6 text-xs font-medium text-muted">{title}</p>
      {children}
    </div>
  );
}

function Stops({ title, stops, nameOf }: { title: string; stops: Stop[]; nameOf: typeof entryOf }): ReactNode {
  return (
    <Column title={title}>
      {stops.map(({ id, way, total }) => (
        <div key={id} className={BOX}>
          {nameOf(way)}
          <span className="text-xs text-muted">{plural(total, 'control plane')}</span>
        </div>
      ))}
    </Column>
  );
}

function Lines({ lines, rows }: { lines: Line[]; rows: number }): ReactNode {
  return (
    <svg
      aria-hidden
      viewBox={`0 -0.5 2 ${rows}`}
      preserveAspectRatio="none"
      height={rows * ROW_PX}
      className="mt-6 w-full"
    >
      {lines.map(({ from, to, verdict }) => (
        <path
          key={`${from} ${to}`}
          d={`M0 ${from}C1 ${from} 1 ${to} 2 ${to}`}
          vectorEffect="non-scaling-stroke"
          strokeDasharray={verdict === 'ok' ? undefined : '4 3'}
          className={clsx('fill-none stroke-current stroke-[1.5]', VERDICT_LOOKS[verdict].colour)}
        />
      ))}
    </svg>
  );
}
