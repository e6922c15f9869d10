import type { ActivityEntry, ActivityEvent } from '@/lib/activity/record';
import { AppError } from '@/lib/errors';
import type { Visibility } from '@/lib/fleet/query';
import { describeDenial, permission, PLATFORM_ADMIN, type Permission } from '@/lib/rbac/permissions';
import type { PipelineRun } from '@/lib/rbac/pipelines';
import type { Identity } from '@/lib/rbac/subjects';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { KubeClient } from '../kube/client';
import { reviewAccess, reviewAccessOf } from '../kube/reviews';
import { mapAtOnce } from '../process/timing';
import { ActivityLog, type ActivityWriter } from './activity-log';
import type { Manager } from './manager';
import { RbacWatch } from './rbac-watch';
import { ReviewCache } from './review-cache';

/** The API server's authorizer may hear of a change after Planedeck does, so answers this soon after one are brief. */
const SETTLE_MS = 3_000;
const BRIEF_MS = 1_000;
const REVIEWS_AT_ONCE = 16;

/** The name of the system in the activity. Kubernetes keeps names that begin with `system:` from people. */
export const SYSTEM = 'system:planedeck';

/** What the actors of one cluster share. */
export class Actors {
  readonly reviews = new ReviewCache<boolean>(200_000);
  readonly activity: ActivityLog;

  constructor(
    private readonly manager: Manager,
    readonly rbac: RbacWatch,
    writer: ActivityWriter,
  ) {
    this.activity = new ActivityLog(manager.service, manager.fleet, writer);
  }

  /** For a loop that runs commands. It has the service identity's rights, and passes the same guards as a person. */
  system(loop: string): Actor {
    return new Actor(this, { username: SYSTEM, groups: [] }, this.manager.service, SYSTEM, loop);
  }

  /** For a user whose credentials are not at hand. `key` stands for that very identity. */
  allows(key: string, user: Identity, wanted: Permission): Promise<boolean> {
    return this.reviews.get(reviewKey(key, wanted), this.freshnessOf(wanted), () =>
      reviewAccessOf(this.manager.service, user, wanted),
    );
  }

  freshnessOf({ namespace }: Permission): (askedAt: number) => boolean {
    return (askedAt) => {
      const sinceChange = askedAt - this.rbac.lastChange(namespace);
      return (
        sinceChange > 0 && ((this.rbac.isCurrent && sinceChange > SETTLE_MS) || performance.now() - askedAt < BRIEF_MS)
      );
    };
  }
}

function reviewKey(asker: string, { verb, group, resource, subresource, namespace, name }: Permission): string {
  return JSON.stringify([asker, verb, group, resource, subresource, namespace, name]);
}

/** Whoever runs a command: a signed-in user, or the system. The API server is the only judge of what they may do. */
export class Actor {
  private readonly unrecorded: ActivityEntry[] = [];
  /** Resolves once all that they have done so far is in the activity. It never rejects. */
  recorded: Promise<void> = Promise.resolve();

  constructor(
    private readonly actors: Actors,
    readonly identity: Identity,
    /** Acts with their own rights. */
    readonly client: KubeClient,
    private readonly credentialId: string,
    /** What they act through, such as `DELETE /tenants/acme` or a loop's name. */
    private readonly via: string,
    /** Set for a pipeline. */
    readonly run?: PipelineRun,
  ) {}

  /** States what they have just done. The command need not wait for that to be stored. */
  record(...events: ActivityEvent[]): void {
    const who = { at: new Date().toISOString(), user: this.identity.username, request: this.via, run: this.run?.name };
    for (const event of events) this.unrecorded.push({ ...who, ...event });
    this.recorded = this.recorded.then(() => this.actors.activity.record(this.unrecorded.splice(0)));
  }

  can(wanted: Permission): Promise<boolean> {
    return this.actors.reviews.get(reviewKey(this.credentialId, wanted), this.actors.freshnessOf(wanted), () =>
      reviewAccess(this.client, wanted),
    );
  }

  async canAny(choices: Permission[]): Promise<boolean> {
    return (await Promise.all(choices.map((wanted) => this.can(wanted)))).includes(true);
  }

  /** Why the user may not, or null if they may. */
  async denial(wanted: Permission): Promise<string | null> {
    return (await this.can(wanted)) ? null : describeDenial(wanted);
  }

  /** With `now`, no remembered answer will do: for what the service identity is about to do on the user's behalf. */
  async require(wanted: Permission, { now = false } = {}): Promise<void> {
    const allowed = await (now ? reviewAccess(this.client, wanted) : this.can(wanted));
    if (!allowed) throw new AppError('Forbidden', describeDenial(wanted));
  }

  /** For a change that gives lasting access. A pipeline is refused even if it has been bound as an owner by hand. */
  refusePipeline(change: string): void {
    if (this.run)
      throw new AppError('Forbidden', `A pipeline cannot ${change}, since that would outlast its run. Ask an owner.`);
  }

  /** Tells that their rights may have changed, and not what they are. */
  rightsStamp(): Set<string> {
    return this.actors.rbac.stampOf(this.identity);
  }

  isPlatformAdmin(): Promise<boolean> {
    return this.can(PLATFORM_ADMIN);
  }

  /** Where the user has a verb on control planes: everywhere, or among their bindings' namespaces and one they name. */
  visibility(verb = 'list', named?: string): Promise<Visibility> {
    return this.where((at) => permission(verb, CONTROL_PLANES, at), named);
  }

  /** The same for any permission. */
  async where(permissionAt: (at: { namespace?: string }) => Permission, named?: string): Promise<Visibility> {
    if (await this.can(permissionAt({}))) return 'all';
    const candidates = [...this.actors.rbac.namespacesBinding(this.identity), ...(named ? [named] : [])];
    const allowed = new Set<string>();
    const unknown = candidates.filter((namespace) => {
      const wanted = permissionAt({ namespace });
      const known = this.actors.reviews.known(reviewKey(this.credentialId, wanted), this.actors.freshnessOf(wanted));
      if (known) allowed.add(namespace);
      return known === undefined;
    });
    await mapAtOnce(REVIEWS_AT_ONCE, unknown, async (namespace) => {
      if (await this.can(permissionAt({ namespace }))) allowed.add(namespace);
    });
    return allowed;
  }
}
