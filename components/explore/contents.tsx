'use client';

import clsx from 'clsx';
import { RotateCw } from 'lucide-react';
import Link from 'next/link';
import { useTransition, type ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { Contents } from '@/lib/explore/api';
import { describeCount, mostTellingFirst } from '@/lib/explore/counts';
import { explorePage } from '@/lib/explore/place';
import { count, plural } from '@/lib/numbers';
import { listSome } from '@/lib/text';
import { useControlPlane } from '../shared/control-plane-context';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { Answer } from '../ui/section';
import { RelativeTime } from '../ui/time';
import { LoadedContents, useContents, type ContentsQuery } from './use-contents';

const TYPES_IN_BRIEF = 4;

/** A count reads every type, so it is not polled. It says how old it is instead. */
function useCounts(enabled: boolean): ContentsQuery<Contents> {
  return useContents(`GET ${CP}/{name}/contents`, { params: useControlPlane() }, { enabled, once: true });
}

const typesWithObjects = ({ types }: Contents): Contents['types'] =>
  mostTellingFirst(types).filter(({ count }) => count > 0);

/** The Overview's few lines on what the control plane holds. */
export function ContentsBrief(): ReactNode {
  const controlPlane = useControlPlane();
  const { denied, ready } = controlPlane;
  const counts = useCounts(!denied.view && ready);
  const { data, error } = counts;
  const obstacle = denied.view
    ? 'Looking inside takes the role reader or above.'
    : !ready && 'It is counted once it is Ready.';
  if (obstacle || !data) {
    const reason = obstacle || error?.message;
    return (
      <Answer
        topic="What is in it"
        headline={<span className="text-muted">{reason ? 'Not counted' : 'Counting…'}</span>}
      >
        {reason && <p className="text-muted">{reason}</p>}
      </Answer>
    );
  }
  const { objects, namespaces } = data;
  const types = typesWithObjects(data);
  const headline = `${objects.exact ? '' : 'At least '}${plural(objects.count, 'object')}, ${namespaces.exact ? '' : 'at least '}${plural(namespaces.count, 'namespace')}`;
  return (
    <Answer topic="What is in it" headline={headline}>
      <p className="text-muted">That includes what Kubernetes makes itself.</p>
      <TypeCounts types={types.slice(0, TYPES_IN_BRIEF)} className="-mx-2 [&_a]:py-0.5" />
      <div className="-mr-2.5 flex flex-wrap items-center justify-between gap-x-3 text-xs">
        <Link href={explorePage(controlPlane, {})} prefetch={false} className="link">
          All {plural(types.length, 'type')}
        </Link>
        <CountAge counts={counts} />
      </div>
      <Gaps counts={counts} />
    </Answer>
  );
}

/** Every type that has objects, with its count. */
export function ContentsCard(): ReactNode {
  const counts = useCounts(true);
  return (
    <Card title="What is in it" action={<CountAge counts={counts} />} flush>
      <LoadedContents query={counts}>
        {(data) => (
          <>
            <TypeCounts types={typesWithObjects(data)} className="gap-x-4 p-2 sm:grid-cols-2 [&_a]:py-1.5" />
            <Gaps counts={counts} className="border-t px-4 py-2" />
          </>
        )}
      </LoadedContents>
    </Card>
  );
}

function TypeCounts({ types, className }: { types: Contents['types']; className: string }): ReactNode {
  const controlPlane = useControlPlane();
  return (
    <ul className={clsx('grid grid-cols-1', className)}>
      {types.map((type) => {
        const [resource, ...group] = type.name.split('.');
        return (
          <li key={type.name}>
            <Link
              href={explorePage(controlPlane, { type: type.name })}
              prefetch={false}
              title={type.name}
              className="flex items-baseline justify-between gap-3 rounded-md px-2 hover:bg-raised"
            >
              <span className="truncate">
                {resource} <span className="text-xs text-muted">{group.join('.')}</span>
              </span>{' '}
              <span className="font-medium whitespace-nowrap tabular-nums">{describeCount(type)}</span>
            </Link>
          </li>
        );
      })}
    </ul>
  );
}

function CountAge({ counts: { readAt, retry } }: { counts: ContentsQuery<Contents> }): ReactNode {
  const [isCounting, startCounting] = useTransition();
  if (!readAt) return null;
  return (
    <span className="flex items-center gap-0.5 text-xs text-muted">
      <span role="status">{isCounting ? 'Counting…' : 'Counted'}</span>
      {!isCounting && (
        <span className="ml-0.5">
          <RelativeTime at={readAt} />
        </span>
      )}
      <Button
        tone="quiet"
        aria-label="Count again"
        title="Count again"
        onClick={() => isCounting || startCounting(async () => void (await retry()))}
      >
        <RotateCw className={clsx(isCounting && 'motion-safe:animate-spin')} />
      </Button>
    </span>
  );
}

/** Why the counts that are shown may be wrong. */
function Gaps({
  counts: { data, error },
  className,
}: {
  counts: ContentsQuery<Contents>;
  className?: string;
}): ReactNode {
  const uncounted = data?.uncounted ?? [];
  if (!error && uncounted.length === 0) return null;
  return (
    <p className={clsx('text-xs wrap-anywhere text-muted', className)}>
      {error
        ? `It could not be counted again. ${error.message}`
        : `There may be more. Planedeck could not count ${listSome(uncounted)}.`}
    </p>
  );
}

const NAMED = 6;

/** What Destroy would erase. */
export function ContentsSummary(): ReactNode {
  const params = useControlPlane();
  const { denied } = params;
  const { data, error } = useContents(`GET ${CP}/{name}/contents`, { params }, { enabled: !denied.view });
  const obstacle = denied.view ?? error?.message;
  if (obstacle) {
    return (
      <Callout tone="warn" title="Planedeck cannot look inside, so it cannot say what would be erased">
        {obstacle}
      </Callout>
    );
  }

  return (
    <section
      aria-label="What would be erased"
      className="grid min-h-28 content-start gap-2 rounded-lg border border-bad/30 p-3"
    >
      <h3 className="font-medium">What would be erased</h3>
      {data ? (
        <Tally contents={data} />
      ) : (
        <p role="status" className="text-muted">
          Looking inside…
        </p>
      )}
    </section>
  );
}

function Tally({ contents: { namespaces, objects, types, uncounted } }: { contents: Contents }): ReactNode {
  const custom = types
    .filter(({ origin }) => origin === 'dynamic')
    .map((type) => `${type.name} (${describeCount(type)})`);
  const builtin = mostTellingFirst(types)
    .filter(({ origin }) => origin === 'builtin')
    .map((type) => `${type.name.split('.')[0]} (${describeCount(type)})`);
  return (
    <>
      <Facts
        facts={{
          Namespaces: <Some lead={describeCount(namespaces)} names={namespaces.names} total={namespaces.count} />,
          'Custom types': custom.length > 0 ? <Some lead={String(custom.length)} names={custom} /> : null,
          Objects: <Some lead={`${describeCount(objects)}, with Kubernetes' own`} names={builtin} />,
        }}
      />
      {uncounted.length > 0 && (
        <Callout tone="warn">
          <Some lead="There may be more. Planedeck could not look at" names={uncounted} />
        </Callout>
      )}
    </>
  );
}

function Some({ lead, names, total = names.length }: { lead: string; names: string[]; total?: number }): ReactNode {
  return (
    <>
      {lead}: <code className="text-xs">{names.slice(0, NAMED).join(', ')}</code>
      {total > NAMED && ` and ${count(total - NAMED)} more`}
    </>
  );
}
