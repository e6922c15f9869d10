import type { ControlPlane } from '../schemas/kplane';
import type { Health } from './api';
import { STATUSES, statusOf } from './status';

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

  constructor(controlPlanes: ControlPlane[] = []) {
    for (const controlPlane of controlPlanes) this.count(controlPlane, 1);
  }

  /** Takes a change as a Store tells of it. */
  follow(next: ControlPlane | undefined, previous: ControlPlane | undefined): void {
    if (next) this.count(next, 1);
    if (previous) this.count(previous, -1);
  }

  private count(controlPlane: ControlPlane, step: 1 | -1): void {
    const { metadata, spec } = controlPlane;
    const { status } = statusOf(controlPlane);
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
