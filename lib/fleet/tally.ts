import { compareText } from '../kube/object';
import type { ControlPlane } from '../schemas/kplane';
import type { Breakdown, FleetSummary, Health } from './api';
import { STATUSES, statusOf, type AddonHold } from './status';

export const noHealth = (): Health => ({ failing: 0, deleting: 0, pending: 0, ready: 0 });
export const totalOf = (health: Health): number => STATUSES.reduce((sum, status) => sum + health[status], 0);

export function addHealth(sum: Health, part: Health): Health {
  for (const status of STATUSES) sum[status] += part[status];
  return sum;
}

export type Counts = Pick<Tally, 'byNamespace' | 'byClass' | 'byDay'>;

/** Running counts of control planes by status, so that a figure needs no pass over them. No group is empty. */
export class Tally {
  readonly byNamespace = new Map<string, Health>();
  /** Those without a class are under the empty name. */
  readonly byClass = new Map<string, Health>();
  /** By the day of creation, in UTC. */
  readonly byDay = new Map<string, Health>();

  /** The last two again for each namespace, so that a member's tally is a sum over their namespaces. */
  private readonly parts = new Map<string, Pick<Tally, 'byClass' | 'byDay'>>();

  constructor(
    controlPlanes: ControlPlane[] = [],
    private readonly holdOf: (controlPlane: ControlPlane) => AddonHold | undefined = () => undefined,
  ) {
    for (const controlPlane of controlPlanes) this.follow(controlPlane, undefined);
  }

  /** The counts of some namespaces alone, as they are now. */
  within(namespaces: Iterable<string>): Counts {
    const sum: Counts = { byNamespace: new Map(), byClass: new Map(), byDay: new Map() };
    const add = (groups: Map<string, Health>, key: string, health: Health): unknown =>
      groups.set(key, addHealth(groups.get(key) ?? noHealth(), health));
    for (const namespace of namespaces) {
      const [health, part] = [this.byNamespace.get(namespace), this.parts.get(namespace)];
      if (!health || !part) continue;
      add(sum.byNamespace, namespace, health);
      for (const [key, each] of part.byClass) add(sum.byClass, key, each);
      for (const [key, each] of part.byDay) add(sum.byDay, key, each);
    }
    return sum;
  }

  /** Takes a change as a Store tells of it. */
  follow(next: ControlPlane | undefined, previous: ControlPlane | undefined): void {
    if (next) this.count(next, 1, this.holdOf(next));
    if (previous) this.count(previous, -1, this.holdOf(previous));
  }

  /** Takes a change to what holds a control plane back, which itself has not changed. */
  followHold(controlPlane: ControlPlane, next: AddonHold | undefined, previous: AddonHold | undefined): void {
    this.count(controlPlane, 1, next);
    this.count(controlPlane, -1, previous);
  }

  private count(controlPlane: ControlPlane, step: 1 | -1, hold: AddonHold | undefined): void {
    const { metadata, spec } = controlPlane;
    const { status } = statusOf(controlPlane, hold);
    const countIn = (groups: Map<string, Health>, key = ''): void => {
      const health = groups.get(key) ?? noHealth();
      health[status] += step;
      if (totalOf(health) > 0) groups.set(key, health);
      else groups.delete(key);
    };
    const { namespace = '' } = metadata;
    const part = this.parts.get(namespace) ?? { byClass: new Map(), byDay: new Map() };
    const day = metadata.creationTimestamp?.slice(0, 10);
    countIn(this.byNamespace, namespace);
    for (const { byClass, byDay } of [this, part]) {
      countIn(byClass, spec.classRef?.name);
      countIn(byDay, day);
    }
    if (this.byNamespace.has(namespace)) this.parts.set(namespace, part);
    else this.parts.delete(namespace);
  }
}

const DAY_MS = 86_400_000;
const GROWTH_DAYS = 30;
const SHARES_SHOWN = 8;

/** `tenantOf` gives the tenant under which a namespace is counted. */
export function summarizeFleet(tally: Counts, tenantOf: (namespace: string) => string, now: number): FleetSummary {
  const counts = [...tally.byClass.values()].reduce(addHealth, noHealth());
  const byTenant = new Map<string, Health>();
  for (const [namespace, health] of tally.byNamespace) {
    const tenant = tenantOf(namespace);
    byTenant.set(tenant, addHealth(byTenant.get(tenant) ?? noHealth(), health));
  }
  return {
    total: totalOf(counts),
    counts,
    growth: growthOf(tally, totalOf(counts), now),
    byTenant: breakDown(byTenant),
    byClass: breakDown(tally.byClass),
  };
}

function growthOf({ byDay }: Counts, today: number, now: number): FleetSummary['growth'] {
  const dayOf = (age: number): string => new Date(now - age * DAY_MS).toISOString().slice(0, 10);
  let total = today;
  return Array.from({ length: GROWTH_DAYS }, (_, age) => {
    const point = { day: dayOf(age), total };
    total -= totalOf(byDay.get(point.day) ?? noHealth());
    return point;
  }).reverse();
}

function breakDown(groups: Map<string, Health>): Breakdown {
  const shares = [...groups]
    .map(([name, health]) => ({ name, total: totalOf(health), ready: health.ready }))
    .sort((a, b) => b.total - a.total || compareText(a.name, b.name));
  return { items: shares.slice(0, SHARES_SHOWN), groups: shares.length };
}
