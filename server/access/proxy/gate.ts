import { isExpired, type Grant } from '@/lib/access/grant';
import { permissionsFor } from '@/lib/access/levels';
import type { ProxyRequest } from '@/lib/access/request';
import { holdsPath } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import { keyOf, type Ref } from '@/lib/kube/object';
import { NO_NAMESPACE } from '@/lib/paths';
import { describeDenial } from '@/lib/rbac/permissions';
import { describeUser } from '@/lib/rbac/pipelines';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { Grants } from '../grants';
import { Manager } from '../../cluster/manager';
import { bearerIn } from '../../http/proxy';
import { notHolder } from '../../shared-server/access';

/** How long the caches may be behind before nobody is let in, since a revocation could be among what they lack. */
const BLIND_MS = 5_000;

/** What the proxy needs of the controllers that Planedeck runs. */
export interface ProxiedControllers {
  /** The grant that a token stands for, if it is one of theirs. */
  find(token: string, wanted: Ref): Grant | undefined;
  /** Throws once they have gone to sleep, or must be held off. */
  requireWanted(grant: Grant, controlPlane: ControlPlane): void;
  /** Somebody is using the control plane. */
  touch(controlPlane: ControlPlane): void;
  /** Holds a request that would fail only because they are still starting. */
  awaitStart(controlPlane: ControlPlane, asked: ProxyRequest, isWanted: () => boolean): Promise<void>;
}

/** Decides from the cache whether a token may be used now. Each refusal says what to do. */
export class Gate {
  private currentAt = -Infinity;

  constructor(
    private readonly manager: Manager,
    private readonly grants: Grants,
    readonly controllers: ProxiedControllers,
  ) {}

  /** It remembers when the caches were last current, so it has to be called every second or so. */
  canJudge(): boolean {
    if (this.grants.areCurrent) this.currentAt = performance.now();
    return performance.now() - this.currentAt < BLIND_MS;
  }

  async admit(authorization: string | undefined, wanted: Ref): Promise<{ grant: Grant; controlPlane: ControlPlane }> {
    if (!this.manager.service.canWrite)
      throw new AppError(
        'ReadOnly',
        'This Planedeck was started with --read-only, so its proxy is off. A platform admin can download the shared kubeconfig.',
      );
    this.requireSight();
    const token = bearerIn(authorization);
    const grant = this.controllers.find(token, wanted) ?? (await this.grants.find(token));
    if (!grant) throw ended('This token is unknown, expired or revoked.', wanted);
    // A request that is refused still shows that somebody holds the token.
    if (!grant.isControllers) this.grants.touch(grant);
    if (keyOf(grant.controlPlane) !== keyOf(wanted))
      throw new AppError('Forbidden', `This token is for another control plane. ${remedy(wanted)}`);
    return { grant, controlPlane: await this.check(grant) };
  }

  /** For each request, and again while one stays open. */
  async check(grant: Grant): Promise<ControlPlane> {
    this.requireSight();
    const { id, level, user, controlPlane: ref } = grant;
    if (!grant.isControllers && !this.grants.get(id)) throw ended('This token has been revoked.', ref);
    if (isExpired(grant, Date.now())) throw ended(`This token expired at ${grant.expiresAt}.`, ref);
    const controlPlane = this.grants.controlPlaneOf(grant);
    if (!controlPlane || controlPlane.metadata.deletionTimestamp)
      throw ended('The control plane that this token was for has been deleted or moved.', ref);
    if (!holdsPath(this.manager.fleet.claims, ref, pathOf(controlPlane))) throw notHolder(pathOf(controlPlane));
    if (grant.isControllers) this.controllers.requireWanted(grant, controlPlane);
    if (await this.grants.hasRight(grant)) return controlPlane;
    throw new AppError(
      'Forbidden',
      `${describeUser(user.username)} no longer has ${level} access to ${keyOf(ref)}. ${describeDenial(permissionsFor(level, ref)[0])}`,
    );
  }

  private requireSight(): void {
    if (this.canJudge()) return;
    const message =
      'Planedeck has lost contact with the management cluster, so it cannot check your access. Try again. Until then only the shared kubeconfig works, which platform admins can get.';
    throw new AppError('Unavailable', message);
  }
}

/** The names come from the URL, so only plain ones go into a command. */
function remedy({ namespace = NO_NAMESPACE, name }: Ref): string {
  const command = /^[\w.-]+$/.test(namespace + name) ? `, or run "planedeck kubeconfig ${name} -n ${namespace}"` : '';
  return `Get a new kubeconfig from the control plane's Access tab${command}. If it has moved, "planedeck list" shows where. For a named token, ask an owner.`;
}

const ended = (cause: string, ref: Ref): AppError => new AppError('Unauthenticated', `${cause} ${remedy(ref)}`);
