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

/** Running counts of control planes by status, so that a figure needs no pass over them. No group is empty. */
export class Tally {
  readonly byNamespace = new Map<string, Health>();
  /** Those without a class are under the empty name. */
  readonly byClass = new Map<string, Health>();
  /** By the day of creation, in UTC. */
  readonly byDay = new Map<string, Health>();

  constructor(
    controlPlanes: ControlPlane[] = [],
    private readonly holdOf: (controlPlane: ControlPlane) => AddonHold | undefined = () => undefined,
  ) {
    for (const controlPlane of controlPlanes) this.follow(controlPlane, undefined);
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
    countIn(this.byNamespace, metadata.namespace);
    countIn(this.byClass, spec.classRef?.name);
    countIn(this.byDay, metadata.creationTimestamp?.slice(0, 10));
  }
}

const DAY_MS = 86_400_000;
const GROWTH_DAYS = 30;
const SHARES_SHOWN = 8;

/** `tenantOf` gives the tenant under which a namespace is counted. */
export function summarizeFleet(tally: Tally, tenantOf: (namespace: string) => string, now: number): FleetSummary {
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

function growthOf({ byDay }: Tally, today: number, now: number): FleetSummary['growth'] {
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
