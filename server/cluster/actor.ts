import pLimit from 'p-limit';
import { AppError } from '@/lib/errors';
import { isVisible, type Visibility } from '@/lib/fleet/query';
import { describeDenial, permission, PLATFORM_ADMIN, type Permission } from '@/lib/rbac/permissions';
import type { Identity } from '@/lib/rbac/subjects';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { KubeClient } from '../kube/client';
import { reviewAccess } from '../kube/reviews';
import type { RbacWatch } from './rbac-watch';
import type { Answers } from './review-cache';

/** The API server's authorizer may hear of a change after Planedeck does, so answers this soon after one are brief. */
const SETTLE_MS = 3_000;
const BRIEF_MS = 1_000;
const REVIEWS_AT_ONCE = 16;

/** A signed-in user. The API server is the only judge of what they may do. */
export class Caller {
  constructor(
    readonly identity: Identity,
    /** Acts with the user's own rights. */
    readonly client: KubeClient,
    private readonly credentialId: string,
    private readonly answers: Answers<boolean>,
    private readonly rbac: RbacWatch,
  ) {}

  can(wanted: Permission): Promise<boolean> {
    return this.answers.get(this.keyOf(wanted), this.freshnessOf(wanted), () => reviewAccess(this.client, wanted));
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

  isPlatformAdmin(): Promise<boolean> {
    return this.can(PLATFORM_ADMIN);
  }

  /** Where the user has a verb on control planes: everywhere, or among their bindings' namespaces and one they name. */
  async visibility(verb = 'list', named?: string): Promise<Visibility> {
    if (await this.can(permission(verb, CONTROL_PLANES))) return 'all';
    const candidates = [...this.rbac.namespacesBinding(this.identity), ...(named ? [named] : [])];
    const allowed = new Set<string>();
    const unknown = candidates.filter((namespace) => {
      const wanted = permission(verb, CONTROL_PLANES, { namespace });
      const known = this.answers.known(this.keyOf(wanted), this.freshnessOf(wanted));
      if (known) allowed.add(namespace);
      return known === undefined;
    });
    const limit = pLimit(REVIEWS_AT_ONCE);
    const review = async (namespace: string): Promise<void> => {
      if (await this.can(permission(verb, CONTROL_PLANES, { namespace }))) allowed.add(namespace);
    };
    await Promise.all(unknown.map((namespace) => limit(review, namespace)));
    return allowed;
  }

  /** Where the user may list control planes. If they filter by a namespace outside it, they are refused, not shown none. */
  async visibilityWith(namespace: string | undefined): Promise<Visibility> {
    const visibility = await this.visibility('list', namespace);
    if (!namespace || isVisible(visibility, namespace)) return visibility;
    const denial = describeDenial(permission('list', CONTROL_PLANES, { namespace }));
    throw new AppError('Forbidden', denial, { field: 'namespace' });
  }

  private keyOf({ verb, group, resource, subresource, namespace, name }: Permission): string {
    return JSON.stringify([this.credentialId, verb, group, resource, subresource, namespace, name]);
  }

  private freshnessOf({ namespace }: Permission): (askedAt: number) => boolean {
    return (askedAt) => {
      const sinceChange = askedAt - this.rbac.lastChange(namespace);
      return (
        sinceChange > 0 && ((this.rbac.isCurrent && sinceChange > SETTLE_MS) || performance.now() - askedAt < BRIEF_MS)
      );
    };
  }
}
