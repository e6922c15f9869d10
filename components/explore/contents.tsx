'use client';

import Link from 'next/link';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { Contents } from '@/lib/explore/api';
import { describeCount, mostTellingFirst } from '@/lib/explore/counts';
import { explorePage } from '@/lib/explore/place';
import { count, plural } from '@/lib/numbers';
import { listSome } from '@/lib/text';
import { useControlPlane } from '../shared/control-plane-context';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { Loading } from '../ui/states';
import { useContents } from './use-contents';

const TYPES_IN_BRIEF = 6;

/** The types that have objects, with their counts: a few of them, or `all`. */
export function ContentsCard({ all }: { all?: boolean }): ReactNode {
  const params = useControlPlane();
  const { denied, ready } = params;
  // A count reads every type, so it is not repeated for each change to the control plane.
  const { data, error } = useContents(
    `GET ${CP}/{name}/contents`,
    { params },
    { enabled: !denied.view && (all || ready), once: true },
  );
  const obstacle = denied.view
    ? 'Looking inside takes the role reader or above.'
    : !all && !ready
      ? 'This shows once it is Ready.'
      : error?.message;
  const types = mostTellingFirst(data?.types ?? []).filter(({ count }) => count > 0);
  const more = !all && types.length > TYPES_IN_BRIEF && (
    <Link href={explorePage(params, {})} prefetch={false} className="mr-2.5 link">
      All {plural(types.length, 'type')}
    </Link>
  );
  return (
    <Card title="What is in it" action={more} flush>
      {obstacle ? (
        <p className="p-4 wrap-anywhere text-muted">{obstacle}</p>
      ) : !data ? (
        <Loading />
      ) : (
        <ul className="grid grid-cols-1 gap-x-4 p-2 sm:grid-cols-2">
          {types.slice(0, all ? undefined : TYPES_IN_BRIEF).map((type) => {
            const [resource, ...group] = type.name.split('.');
            return (
              <li key={type.name}>
                <Link
                  href={explorePage(params, { type: type.name })}
                  prefetch={false}
                  title={type.name}
                  className="flex items-baseline justify-between gap-3 rounded-md px-2 py-1.5 hover:bg-raised"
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
      )}
      {data && data.uncounted.length > 0 && (
        <p className="border-t px-4 py-2 text-xs wrap-anywhere text-muted">
          There may be more. Planedeck could not count {listSome(data.uncounted)}.
        </p>
      )}
    </Card>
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
