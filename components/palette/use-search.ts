import { useParams, usePathname } from 'next/navigation';
import { useEffect, useState } from 'react';
import { RESULT_KINDS, type SearchReply } from '@/lib/search/api';
import { useCall } from '../api/client';
import { AS_TYPED } from '../api/queries';
import { exactFirst, splitTypeQuery } from '@/lib/search/rank';

const TYPING_PAUSE_MS = 150;

export interface Search extends SearchReply {
  /** Results for what is typed have yet to arrive. Until `isCurrent`, even the first of those shown may be old. */
  isBusy: boolean;
  isCurrent: boolean;
  /** No type of exactly that name can still arrive and take the first place. */
  isFirstFinal: boolean;
}

/** Types are asked for apart from the rest, so that a slow control plane does not hold the list up. */
export function useSearch(q: string): Search {
  const params = useParams<{ namespace?: string; name?: string }>();
  const inView = usePathname().startsWith('/control-planes/') ? params : {};
  const [settled, setSettled] = useState(q);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(q), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [q]);

  const kinds = RESULT_KINDS.filter((kind) => kind !== 'type');
  const cached = useCall('GET /search', { query: { q, kinds } }, AS_TYPED);
  const types = useCall('GET /search', { query: { q: settled, ...inView, kinds: ['type'] } }, AS_TYPED);
  const isCurrent = !cached.isPending && !cached.isPlaceholderData;
  const hasTypes = settled === q && !types.isPending && !types.isPlaceholderData;
  const parts = hasTypes ? [cached, types] : [cached];
  const items = exactFirst(parts.flatMap(({ data }) => data?.items ?? []));
  const mayBeAType = !hasTypes && !items[0]?.exact && Boolean(inView.name ?? splitTypeQuery(q).controlPlane);
  return {
    items,
    problems: [...new Set(parts.flatMap(({ data, error }) => (error ? [error.message] : (data?.problems ?? []))))],
    isBusy: !isCurrent || !hasTypes,
    isCurrent,
    isFirstFinal: isCurrent && !mayBeAType,
  };
}
