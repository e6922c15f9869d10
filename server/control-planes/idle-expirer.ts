import { unseenUseOf } from '@/lib/access/usage';
import { readClaim } from '@/lib/claims/claim';
import { maxIdleOf } from '@/lib/classes/limits';
import { formatDuration } from '@/lib/duration';
import { expiryHold, isMigrating, lastingHoldIn } from '@/lib/findings/rules/expiry';
import { permission } from '@/lib/rbac/permissions';
import { pathOf, targetOf } from '@/lib/schemas/control-plane';
import { frozenPathOf } from '@/lib/schemas/freeze';
import { extensionOf, idleExpiryOf, nextCount, type IdleFacts } from '@/lib/schemas/idle';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { cloningOf } from '@/lib/schemas/lifetime';
import { holderOfPath } from '@/lib/snapshots/destroyed';
import { kubeconfigUsersOf } from '../access/rotate';
import type { Context, Services } from '../cluster/cluster';
import type { Manager } from '../cluster/manager';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { deleteExpired } from './expirer';
import type { IdleCounts } from './idle-counts';

/** Some things end with no event, such as a downloaded kubeconfig's token, or a hold that came from a neighbour. */
const LOOK_EVERY_MS = 60_000;
const RECHECK_MS = 1_000;

/** For one term of the leader, keeps the counts of idleness, and deletes the control planes whose count has run out. */
export class IdleExpirer {
  /** The UIDs of those that it saw being created in a class with a limit, until their count is stored. */
  private readonly created = new Set<string>();

  constructor(
    private readonly manager: Manager,
    private readonly system: Context,
    private readonly parts: { idle: IdleCounts; services: Services },
    term: AbortSignal,
  ) {
    const { fleet, network } = manager;
    const { records } = parts.idle;
    const queue = new WorkQueue('expiring what is idle', (path) => this.reconcile(path), {
      signal: term,
      concurrency: 4,
    });
    const isLimited = (each: ControlPlane): boolean => Boolean(maxIdleOf(fleet.classOf(each)));
    const add = (path: string): unknown =>
      (records.cached(path) ?? fleet.usersOfPath(path).some(isLimited)) && queue.add(path);
    fleet.controlPlanes.subscribe((next, previous) => {
      if (!next) this.created.delete(previous?.metadata.uid ?? '');
      else if (!previous && isLimited(next) && !isMigrating(next, network)) this.created.add(next.metadata.uid ?? '');
    }, term);
    observe(fleet.controlPlanes, term, (each) => add(pathOf(each)));
    observe(records.cache, term, (record) => queue.add(records.idOf(record)));
    observe(fleet.freezeRecords, term, (record) => add(frozenPathOf(record)));
    fleet.claimRecords.subscribe((next) => next && add(readClaim(next).path), term);
    fleet.classes.subscribe((next, previous) => {
      for (const user of fleet.usersOfClass((next ?? previous)?.metadata.name ?? '')) add(pathOf(user));
    }, term);
    observe(fleet.registrations, term, (registration) => {
      const target = fleet.controlPlanes.get(targetOf(registration));
      if (target) add(pathOf(target));
    });
    parts.services.usage.observe(term, add);
  }

  private async reconcile(path: string): Promise<number | void> {
    const { fleet, network } = this.manager;
    const { idle } = this.parts;
    const { cluster, actor } = this.system;
    if (cluster.writeRefusal || !idle.records.isCurrent) return RECHECK_MS;
    const stored = idle.records.cached(path);
    // An unreadable count is never overwritten, and expires nothing.
    if (stored && !stored.content) return;
    const controlPlane = holderOfPath(path, fleet);
    const maxIdle = controlPlane && !controlPlane.metadata.deletionTimestamp && maxIdleOf(fleet.classOf(controlPlane));
    if (!controlPlane || !maxIdle) return stored && idle.records.remove(stored);

    const facts = this.factsOf(controlPlane, maxIdle);
    const isChanged = (field: keyof IdleFacts): boolean =>
      field !== 'isNew' && facts[field] !== stored?.content?.[field];
    if ((Object.keys(facts) as (keyof IdleFacts)[]).some(isChanged)) {
      await idle.records.change(path, (count) => nextCount(count, facts, Date.now()));
      this.created.delete(facts.uid);
      return RECHECK_MS;
    }

    const wait = (idleExpiryOf(controlPlane, stored?.content, Date.now())?.at ?? Infinity) - Date.now();
    if (wait > 0 || facts.isHeld) return wait > 0 ? Math.min(wait, LOOK_EVERY_MS) : LOOK_EVERY_MS;
    const known = idleExpiryOf(controlPlane, fleet.idleCountOf(controlPlane), Date.now());
    if (known && known.at > Date.now()) return Math.min(known.at - Date.now(), LOOK_EVERY_MS);
    if (expiryHold(controlPlane, network) || !(await actor.can(permission('delete', CONTROL_PLANES))))
      return LOOK_EVERY_MS;

    const latest = await idle.trusted(path);
    const expiry = latest?.uid === facts.uid ? idleExpiryOf(controlPlane, latest, Date.now()) : undefined;
    if (!expiry || expiry.at > Date.now()) return RECHECK_MS;
    if (!(await deleteExpired(this.system, controlPlane, `had been idle for ${formatDuration(maxIdle)}`)))
      return RECHECK_MS;
  }

  private unseenUseOf(controlPlane: ControlPlane): string | undefined {
    const { services } = this.parts;
    if (cloningOf(controlPlane)) return 'it has not been filled yet';
    const { registrations } = kubeconfigUsersOf({ services, fleet: this.manager.fleet }, controlPlane);
    return (
      unseenUseOf(services.usage.of(controlPlane.metadata, pathOf(controlPlane)), Date.now()) ??
      (registrations.length > 0 ? 'it has a Registration whose services Planedeck is not running' : undefined)
    );
  }

  private factsOf(controlPlane: ControlPlane, maxIdle: number): IdleFacts {
    const { uid = '' } = controlPlane.metadata;
    return {
      uid,
      maxIdle,
      extension: extensionOf(controlPlane),
      isHeld: lastingHoldIn(controlPlane, this.manager.network) !== undefined,
      unseen: this.unseenUseOf(controlPlane),
      isNew: this.created.has(uid),
    };
  }
}
