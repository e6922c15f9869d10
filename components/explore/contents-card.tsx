'use client';

import Link from 'next/link';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { describeCount, mostTellingFirst } from '@/lib/explore/counts';
import { explorePage } from '@/lib/explore/place';
import { plural } from '@/lib/numbers';
import { listSome } from '@/lib/text';
import { useControlPlane } from '../shared/control-plane-context';
import { Card } from '../ui/card';
import { Loading } from '../ui/states';
import { useInside } from './use-inside';

const TYPES_IN_BRIEF = 6;

/** The types that have objects, with their counts: a few of them, or `all`. */
export function ContentsCard({ all }: { all?: boolean }): ReactNode {
  const params = useControlPlane();
  const { denied, ready } = params;
  // A count reads every type, so it is not repeated for each change to the control plane.
  const { data, error } = useInside(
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
