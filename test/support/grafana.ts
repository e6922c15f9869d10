import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CHART } from './chart';

export const DASHBOARD = JSON.parse(readFileSync(join(CHART, 'dashboard.json'), 'utf8'));

/** The dashboard's queries as Grafana would send them. A variable's query counts as the series that it reads. */
export const QUERIES: string[] = [
  ...DASHBOARD.panels.flatMap(({ targets }) => targets.map(({ expr }) => expr)),
  ...DASHBOARD.templating.list.flatMap(({ query }) => /^label_values\((.+), \w+\)$/.exec(query)?.[1] ?? []),
].map((query) => query.replaceAll('$__rate_interval', '5m').replaceAll('$job', 'planedeck'));

/** What is left of a query without its labels, ranges, functions and operators. */
export const metricsIn = (query: string): string[] =>
  query.replace(/\{.*?\}|\[.*?\]|\w+ by \(.*?\)|\w+\(|\bor\b/g, ' ').match(/[a-z_]\w*/gi) ?? [];
