import { randomBytes } from 'node:crypto';
import type { AccessRequest, TokenView } from '@/lib/access/api';
import { GRANT_FORMAT, isExpired, type Grant } from '@/lib/access/grant';
import { LIFETIMES, permissionsFor, TOKEN_CAPS } from '@/lib/access/levels';
import { USE_PRECISION_MS } from '@/lib/access/usage';
import { AppError, messageOf } from '@/lib/errors';
import { compareText, type KubeObject } from '@/lib/kube/object';
import { SECRETS } from '@/lib/kube/resources';
import { memoize } from '@/lib/memoize';
import { pipelineOfUser, type PipelineRef, type PipelineRun } from '@/lib/rbac/pipelines';
import type { Identity } from '@/lib/rbac/subjects';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { Actors } from '../cluster/actor';
import { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import { RecordStore, type Readable } from '../cluster/record-store';
import { untilCached } from '../cluster/seen';
import { cannotCheck } from '../cluster/watches';
import { ignoring } from '../kube/errors';
import { isHashOf, sha256 } from '../process/hash';
import { KeyedLimit } from '../process/keyed-limit';
import { log } from '../process/log';
import { mapAtOnce } from '../process/timing';

/** An id begins with the time at which it was made, in base 36. */
const TOKEN = /^pdk_(([\da-z]{8,9})-[\da-f]{10})_[\w-]{43}$/;
/** A record this new may not have reached every replica's cache. */
const NEW_MS = 60_000;
/** Longer than the time between two sweeps. */
const RBAC_CHANGE_MS = 3 * 60_000;
const REVIEWS_AT_ONCE = 8;
const LAST_USED = 'planedeck.dev/last-used-at';

const identityKey = memoize(({ user }: Grant) => `user ${sha256(JSON.stringify(user))}`);

/** The proxy's tokens. Every replica watches them, so one that is made or revoked anywhere holds everywhere. */
export class Grants {
  readonly sweep: () => Promise<void>;
  readonly records: RecordStore<Grant>;
  /** By its UID, expired or not. */
  readonly ofControlPlane: (uid: string) => Grant[];
  private readonly touched = new WeakMap<KubeObject, number>();
  /** The ids of those whose holder had no right at the last sweep. */
  private readonly refused = new Set<string>();
  private readonly turns = new KeyedLimit(1);

  constructor(
    private readonly manager: Manager,
    private readonly actors: Actors,
    notices: NoticeHub,
    private readonly pipelines: { records: { isCurrent: boolean }; exists(pipeline: PipelineRef): boolean },
  ) {
    this.records = new RecordStore(manager, GRANT_FORMAT, { feature: 'Access through the proxy' });
    this.ofControlPlane = this.records.index(({ controlPlane }) => controlPlane.uid);
    this.records.announce(notices, ({ controlPlane }) => controlPlane);
    this.sweep = this.records.sweep((records) => this.ended(records));
  }

  /** A revocation, or the removal of a pipeline, would be heard of. */
  get areCurrent(): boolean {
    const { watches } = this.manager;
    return this.records.isCurrent && this.pipelines.records.isCurrent && watches.guardsAreCurrent && !watches.isSilent;
  }

  /** A record that this release cannot read lets nobody in. */
  get(id: string): Grant | undefined {
    return this.records.cached(id)?.content;
  }

  /** From the API server, since another replica may have made it a moment ago. */
  read(id: string): Promise<Grant | undefined> {
    return this.records.read(id);
  }

  /** The grant that a token stands for, expired or not. It costs no read, whatever the token. */
  async find(token: string): Promise<Grant | undefined> {
    const [, id, madeAt = ''] = TOKEN.exec(token) ?? [];
    if (!id) return undefined;
    if (!this.get(id) && Math.abs(Date.now() - parseInt(madeAt, 36)) < NEW_MS)
      await untilCached(this.records.cache, () => this.get(id) !== undefined);
    const grant = this.get(id);
    return isHashOf(token, grant?.hash ?? '') ? grant : undefined;
  }

  /** Those of one control plane, or else of all that still exist. None has expired, and the newest is first. */
  living(controlPlane?: ControlPlane): Grant[] {
    const grants = controlPlane
      ? this.ofControlPlane(controlPlane.metadata.uid ?? '')
      : this.records.readable().flatMap(({ content }) => (this.controlPlaneOf(content) ? content : []));
    return grants
      .filter((grant) => !isExpired(grant, Date.now()))
      .sort((a, b) => compareText(b.createdAt, a.createdAt));
  }

  controlPlaneOf({ controlPlane }: Grant): ControlPlane | undefined {
    const found = this.manager.fleet.controlPlanes.get(controlPlane);
    return found?.metadata.uid === controlPlane.uid ? found : undefined;
  }

  /** A personal token is only as good as its holder's right. The answer is remembered until RBAC changes. */
  async hasRight(grant: Grant): Promise<boolean> {
    if (grant.name) return true;
    // A review goes by the name alone, which a binding may still hold after the pipeline's removal.
    const pipeline = pipelineOfUser(grant.user.username);
    if (pipeline && !this.pipelines.exists(pipeline)) return false;
    for (const wanted of permissionsFor(grant.level, grant.controlPlane))
      if (await this.actors.allows(identityKey(grant), grant.user, wanted)) return true;
    return false;
  }

  /** Without the personal tokens of those who have lost their right. */
  async working<T extends { id: string }>(tokens: T[]): Promise<T[]> {
    const works = await mapAtOnce(REVIEWS_AT_ONCE, tokens, async ({ id }) => {
      const grant = this.get(id);
      return grant !== undefined && this.hasRight(grant);
    });
    return tokens.filter((_, index) => works[index]);
  }

  viewOf({ id, level, name, user, createdAt, expiresAt }: Grant): TokenView {
    const lastUsedAt = this.records.cached(id)?.metadata.annotations?.[LAST_USED];
    return { id, level, name, user: user.username, createdAt, expiresAt, lastUsedAt };
  }

  /** One at a time for each control plane, so that a burst cannot pass the caps. A pipeline's ends with its `run`. */
  issue(
    controlPlane: ControlPlane,
    user: Identity,
    request: AccessRequest,
    run?: PipelineRun,
  ): Promise<{ grant: Grant; token: string }> {
    const { namespace, name: its, uid = '' } = controlPlane.metadata;
    const { level, name, expiresIn = LIFETIMES[name ? 'named' : 'personal'].usual } = request;
    return this.turns.run(uid, async () => {
      if (!this.records.isCurrent) throw cannotCheck();
      const peers = this.living(controlPlane).filter((each) =>
        name ? each.name : !each.name && each.user.username === user.username,
      );
      if (name) requireRoom(peers, name);

      const now = Date.now();
      const id = `${now.toString(36)}-${randomBytes(5).toString('hex')}`;
      const token = `pdk_${id}_${randomBytes(32).toString('base64url')}`;
      const times = {
        createdAt: new Date(now).toISOString(),
        expiresAt: new Date(Math.min(now + expiresIn * 1000, run?.expiresAt ?? Infinity)).toISOString(),
      };
      const grant = {
        id,
        hash: sha256(token),
        controlPlane: { namespace, name: its, uid },
        level,
        name,
        user,
        run: run?.name,
        ...times,
      };
      await this.records.create(id, grant);
      // A pipeline that starts afresh each time would otherwise lock its own account out.
      if (!name) for (const oldest of peers.slice(TOKEN_CAPS.personal - 1)) await this.revoke(oldest);
      return { grant, token };
    });
  }

  async revoke({ id }: Grant): Promise<void> {
    await this.records.remove(id);
    this.refused.delete(id);
  }

  /** Revokes a personal token at its holder's request. A named token may have many holders, so it is left to an owner. */
  async surrender(token: string): Promise<void> {
    const grant = await this.find(token);
    // A cache that is behind must not pass for the token's having ended.
    if (!grant && !this.records.isCurrent) throw cannotCheck();
    if (!grant) return;
    if (grant.name)
      throw new AppError(
        'Forbidden',
        "This is a named token. An owner can revoke it on the control plane's Access tab.",
      );
    await this.revoke(grant);
    const { user, controlPlane } = grant;
    await this.actors.activity.record([
      {
        at: new Date().toISOString(),
        user: user.username,
        run: grant.run,
        request: 'POST /revocations',
        namespace: controlPlane.namespace,
        controlPlane: controlPlane.name,
        action: `revoked a personal token of ${user.username}`,
      },
    ]);
  }

  /** Notes a use. It writes only every few minutes, and the request does not wait for that. */
  touch({ id }: Grant): void {
    const record = this.records.cached(id);
    if (!record) return;
    const last = this.touched.get(record) ?? Date.parse(record.metadata.annotations?.[LAST_USED] ?? '');
    if (Date.now() - last < USE_PRECISION_MS) return;
    this.touched.set(record, Date.now());
    this.manager.service
      .patch(SECRETS, record.metadata, { metadata: { annotations: { [LAST_USED]: new Date().toISOString() } } })
      .catch(ignoring(404))
      .catch((error: unknown) => log.warn("cannot store a token's last use", { id, cause: messageOf(error) }));
  }

  private async ended(records: Readable<Grant>[]): Promise<KubeObject[]> {
    const ended: KubeObject[] = [];
    for (const record of this.areCurrent ? records : []) {
      const grant = record.content;
      const isOrphan = !this.controlPlaneOf(grant) && Date.now() - Date.parse(grant.createdAt) > NEW_MS;
      if (!isOrphan && !isExpired(grant, Date.now()) && !(await this.isForfeit(grant))) continue;
      this.refused.delete(grant.id);
      ended.push(record);
    }
    return ended;
  }

  /** So that it does not work again if its holder comes back. It takes two sweeps, which outlasts a binding being replaced. */
  private async isForfeit(grant: Grant): Promise<boolean> {
    const wasRefused = this.refused.delete(grant.id);
    const mayHaveChanged =
      performance.now() - this.actors.rbac.lastChange(grant.controlPlane.namespace) < RBAC_CHANGE_MS;
    if (!(wasRefused || mayHaveChanged) || (await this.hasRight(grant))) return false;
    if (!wasRefused) this.refused.add(grant.id);
    return wasRefused;
  }
}

function requireRoom(named: Grant[], name: string): void {
  if (named.some((each) => each.name === name))
    throw new AppError('AlreadyExists', `A token named "${name}" exists. Revoke it, or choose another name.`, {
      field: 'name',
    });
  if (named.length >= TOKEN_CAPS.named)
    throw new AppError('Conflict', `A control plane can have ${TOKEN_CAPS.named} named tokens. Revoke one first.`);
}
