import { useMemo } from 'react';
import type { FleetQuery } from '@/lib/fleet/api';
import { setUrlState, useUrlState, type UrlState } from '../ui/use-url-state';

/** Which rows a list shows. It is the URL's query without the columns, which change no request. */
export type FleetView = UrlState<keyof FleetQuery | 'cluster'>;

function viewIn(state: UrlState<string>): FleetView {
  return Object.fromEntries(Object.entries(state).filter(([key]) => key !== 'columns'));
}

export function useFleetView(): FleetView {
  const [state] = useUrlState<string>();
  return useMemo(() => viewIn(state), [state]);
}

/** A cursor is a place in one list and means nothing in another, so any other change goes to the first page. */
export function changeView(changes: FleetView): FleetView {
  return viewIn(setUrlState({ cursor: undefined, ...changes }));
}
