import { isReview, type ProxyRequest } from '../access/request';
import { readyCondition } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';

const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];

/** A new control plane is left to get its default roles and its add-ons first. */
const ROUND = { firstAfterMs: 20_000, againAfterMs: 15 * 60_000, retryAfterMs: 2 * 60_000, atOnce: 2 };

export function isMeasurable(controlPlane: ControlPlane): boolean {
  return !controlPlane.metadata.deletionTimestamp && readyCondition(controlPlane)?.status === 'True';
}

/** A write that failed with a 5xx may have gone through. Controllers renew their leases all the time. */
export function mayChangeSize(
  asked: ProxyRequest,
  status: number,
  { isControllers }: { isControllers?: boolean },
): boolean {
  const { verb, target } = asked;
  if (!target || !WRITES.includes(verb) || (status >= 400 && status < 500)) return false;
  return !isReview(asked) && !(isControllers && target.resource === 'leases');
}

export interface Round {
  /** Both are by UID. */
  measured: ReadonlyMap<string, { at: number }>;
  triedAt: ReadonlyMap<string, number>;
  /** The namespaces in which one is being measured. */
  underWay: ReadonlySet<string>;
  now: number;
}

/** Of those that are due, the one that has gone longest without a try. So one that always fails holds up no other. */
export function nextInRound(
  controlPlanes: Iterable<ControlPlane>,
  { measured, triedAt, underWay, now }: Round,
): ControlPlane | undefined {
  if (underWay.size >= ROUND.atOnce) return undefined;
  let [next, oldest]: [ControlPlane | undefined, number] = [undefined, Infinity];
  for (const controlPlane of controlPlanes) {
    const { uid = '', namespace = '', creationTimestamp = '' } = controlPlane.metadata;
    const [at, tried] = [measured.get(uid)?.at ?? 0, triedAt.get(uid) ?? 0];
    if (Math.max(at, tried) >= oldest || now - at < ROUND.againAfterMs || now - tried < ROUND.retryAfterMs) continue;
    if (underWay.has(namespace) || now - Date.parse(creationTimestamp) < ROUND.firstAfterMs) continue;
    if (isMeasurable(controlPlane)) [next, oldest] = [controlPlane, Math.max(at, tried)];
  }
  return next;
}
