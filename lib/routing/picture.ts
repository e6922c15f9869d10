import type { RouteGroupSummary } from './api';
import { worstOf, VERDICTS, type Verdict } from './hop';

export interface Stop {
  id: string;
  /** One of the route groups that pass it. */
  way: RouteGroupSummary;
  /** How many control planes do. */
  total: number;
}

/** From a place in one column to a place in the next. */
export interface Line {
  from: number;
  to: number;
  verdict: Verdict;
}

export interface Picture {
  entries: Stop[];
  backends: Stop[];
  toEntries: Line[];
  toBackends: Line[];
}

/** The first column is the route groups themselves. In the other two, what several of them share is drawn once. */
export function pictureOf(ways: RouteGroupSummary[]): Picture {
  const [entries, backends]: [Stop[], Stop[]] = [[], []];
  const toBackends = new Map<string, Line>();
  const toEntries = ways.map((way, index) => {
    const verdict = VERDICTS.find((each) => way.counts[each] > 0) ?? 'unknown';
    const from = placeIn(entries, `${way.via} ${way.entry}`, way);
    const to = placeIn(backends, way.backend || String(way.via === 'Direct'), way);
    const line = { from, to, verdict };
    toBackends.set(`${from} ${to}`, { ...line, verdict: worstOf([line, toBackends.get(`${from} ${to}`) ?? line]) });
    return { from: index, to: from, verdict };
  });
  return { entries, backends, toEntries, toBackends: [...toBackends.values()] };
}

function placeIn(column: Stop[], id: string, way: RouteGroupSummary): number {
  const stop = column.find((each) => each.id === id) ?? { id, way, total: 0 };
  if (!column.includes(stop)) column.push(stop);
  stop.total += way.total;
  return column.indexOf(stop);
}
