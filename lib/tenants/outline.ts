import { groupBy } from '../group-by';
import type { TenantRow } from './api';

export interface OutlineRow {
  tenant: TenantRow;
  depth: number;
  projects: number;
  expanded: boolean;
  /** It does not match the search, and is there to show where a match is. */
  context: boolean;
}

export function matcherFor(search: string): (tenant: TenantRow) => boolean {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return ({ name, displayName }) =>
    words.every((word) => name.includes(word) || displayName?.toLowerCase().includes(word));
}

/** The lines to draw, from rows that have parents first. A search opens the way to each match. */
export function outline(tenants: TenantRow[], search: string, isExpanded: (name: string) => boolean): OutlineRow[] {
  const searching = search.trim() !== '';
  const matches = matcherFor(search);
  const projects = groupBy(tenants, ({ parent }) => parent);
  const leadsToMatch = new Set<string | undefined>();
  for (const tenant of tenants.toReversed())
    if (leadsToMatch.has(tenant.name) || matches(tenant)) leadsToMatch.add(tenant.parent);

  const names = new Set(tenants.map(({ name }) => name));
  const drawn = new Map<string, OutlineRow>();
  for (const tenant of tenants) {
    const { name, parent = '' } = tenant;
    const above = drawn.get(parent);
    const context = !matches(tenant);
    if ((names.has(parent) && !above?.expanded) || (context && !leadsToMatch.has(name))) continue;
    const expanded = searching ? leadsToMatch.has(name) : isExpanded(name);
    const depth = above ? above.depth + 1 : 0;
    drawn.set(name, { tenant, depth, projects: projects.get(name)?.length ?? 0, expanded, context });
  }
  return [...drawn.values()];
}
