import type { FleetView } from '../fleet/view';
import { isVisible, type Visibility } from '../fleet/query';
import { addHealth, noHealth, totalOf } from '../fleet/tally';
import { groupBy } from '../group-by';
import { QUOTA_NAME, tightestLimit } from '../kube/quota';
import { CONTROL_PLANES } from '../schemas/kinds';
import type { TenantRow } from './api';
import type { Forest } from './forest';
import { allowanceOf } from './quota';

/** The part of the tree that a user may see, parents first, with what is in each rolled up to its ancestors. */
export function tenantRows(forest: Forest, fleet: FleetView, visibility: Visibility): TenantRow[] {
  const candidates = visibility === 'all' ? forest.candidates() : [...visibility];
  const rows = new Map<string, TenantRow>();
  for (const name of candidates.filter((each) => forest.has(each)).sort()) {
    const parent = forest.parentOf(name);
    const entry = forest.tenant(name);
    const health = { ...(fleet.tally.byNamespace.get(name) ?? noHealth()) };
    rows.set(name, {
      name,
      parent: parent && isVisible(visibility, parent) && forest.has(parent) ? parent : undefined,
      kind: parent ? 'project' : 'organisation',
      displayName: entry?.details?.displayName,
      controlPlanes: totalOf(health),
      health,
      quota: entry?.quota ?? null,
      limitedBy: foreignLimit(forest, name),
      hnc: !entry || forest.hncParentOf(name) ? true : undefined,
    });
  }

  const ordered = parentsFirst([...rows.values()]);
  for (const row of ordered.toReversed()) {
    const parent = rows.get(row.parent ?? '');
    if (!parent) continue;
    parent.controlPlanes += row.controlPlanes;
    addHealth(parent.health, row.health);
  }
  return ordered;
}

function foreignLimit({ quotas, tree }: Forest, namespace: string): TenantRow['limitedBy'] {
  const others = quotas.inNamespace(namespace).filter(({ metadata }) => metadata.name !== QUOTA_NAME);
  const { name, limit = Infinity } = tightestLimit(others, CONTROL_PLANES) ?? {};
  return name && limit < (allowanceOf(tree, namespace) ?? Infinity) ? { name, limit } : undefined;
}

/** One tenant, those above it and those below, as far as the user may see them. */
export function rowsAround(forest: Forest, fleet: FleetView, visibility: Visibility, name: string): TenantRow[] {
  const line = new Set([name]);
  for (const each of line) line.add(forest.parentOf(each) ?? each);
  const around = [...line, ...forest.reachOf(name)].filter((each) => isVisible(visibility, each));
  return tenantRows(forest, fleet, new Set(around));
}

/** Depth first, without recursion, since a tree may be of any depth. HNC can hold a cycle, which is cut here. */
function parentsFirst(rows: TenantRow[]): TenantRow[] {
  const children = groupBy(rows, ({ parent }) => parent);
  const ordered = new Set<TenantRow>();
  for (const top of [...(children.get(undefined) ?? []), ...rows]) {
    if (ordered.has(top)) continue;
    top.parent = undefined;
    const stack = [top];
    for (let row = stack.pop(); row; row = stack.pop()) {
      ordered.add(row);
      stack.push(...(children.get(row.name) ?? []).filter((child) => !ordered.has(child)).reverse());
    }
  }
  return [...ordered];
}
