import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { AppError, orUndefined } from '@/lib/errors';
import { mergePatched } from '@/lib/kube/merge-patch';
import type { KubeObject } from '@/lib/kube/object';
import { SECRETS } from '@/lib/kube/resources';
import type { Identity } from '@/lib/rbac/subjects';
import { recordsOf, type StoredRecord } from '@/lib/state';
import { Records, secretBytes, secretData, type Decoded } from '../cluster/records';
import { ReviewCache } from '../cluster/review-cache';
import type { KubeClient } from '../kube/client';
import { ignoring, isKubeError, isOutage } from '../kube/errors';
import { backoff, sleep } from '../process/timing';

/*
 * A login is a Secret whose name and encryption key both derive from the cookie, so it works on every replica,
 * needs no shared key, and is useless to whoever can read only the cluster.
 */

type Sealed = Record<'nonce' | 'sealed' | 'tag', Buffer>;

export const LOGIN_FORMAT: StoredRecord<Sealed> = {
  record: 'login',
  version: '1',
  isSecret: true,
  schema: z.object({ nonce: secretBytes, sealed: secretBytes, tag: secretBytes }),
  encode: secretData,
};
export const LOGIN_LIFETIME_MS = 12 * 60 * 60 * 1000;
const EXPIRY_ANNOTATION = 'planedeck.dev/expires-at';

/** How soon a sign-out on one replica is noticed by the others. */
const RECHECK_MS = 5_000;
const MAX_LOGINS = 10_000;

const RENEWING_ANNOTATION = 'planedeck.dev/renewing-since';
/** Longer than a renewal can take, so a mark this old was left by a replica that died. */
const RENEWAL_MS = 90_000;
const SAVE_ATTEMPTS = 5;
const WAIT_MS = 15_000;

/** What an identity provider has issued, beside the ID token. Times are in milliseconds since 1970. */
export interface Grant {
  subject: string;
  expiresAt: number;
  renewAt: number;
  refreshToken?: string;
  /** Whom to impersonate, before the prefix. Only where the ID token does not go to the API server. */
  identity?: Identity;
}

export interface Login {
  token: string;
  grant?: Grant;
}

const derive = (cookie: string, purpose: string, bytes: number): Buffer =>
  Buffer.from(hkdfSync('sha256', cookie, '', `planedeck login ${purpose}`, bytes));

export const loginId = (cookie: string): string => derive(cookie, 'name', 16).toString('hex');

function isExpired({ metadata }: KubeObject): boolean {
  return Date.parse(metadata.annotations?.[EXPIRY_ANNOTATION] ?? '') < Date.now();
}

function seal(cookie: string, login: Login): Sealed {
  const nonce = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', derive(cookie, 'key', 32), nonce);
  const sealed = Buffer.concat([cipher.update(JSON.stringify(login)), cipher.final()]);
  return { nonce, sealed, tag: cipher.getAuthTag() };
}

/** Undefined for a login that has expired, or that this cookie or this release cannot open. */
export function unseal(cookie: string, record: Decoded<Sealed> | undefined): Login | undefined {
  const content = record && !isExpired(record) && record.content;
  if (!content) return undefined;
  return orUndefined(() => {
    const decipher = createDecipheriv('aes-256-gcm', derive(cookie, 'key', 32), content.nonce, { authTagLength: 16 });
    decipher.setAuthTag(content.tag);
    return JSON.parse(Buffer.concat([decipher.update(content.sealed), decipher.final()]).toString()) as Login;
  });
}

/** `self` is the kubeconfig's own user, signed in by the one-time link. */
export type Credential = Login | 'self';

/** Trades a login for its successor. Undefined if the provider has ended it. */
type Renew = (login: Login) => Promise<Login | undefined>;

const withMark = ({ metadata }: KubeObject, since: string | null): KubeObject =>
  mergePatched({ metadata }, { metadata: { annotations: { [RENEWING_ANNOTATION]: since } } });

/** Where logins are kept: in the cluster, or in memory when Planedeck may not write and for the kubeconfig's user. */
export class Logins {
  private readonly local = new LRUCache<string, Credential>({ max: MAX_LOGINS, ttl: LOGIN_LIFETIME_MS });
  private readonly lookups = new ReviewCache<Login | undefined>(MAX_LOGINS);
  private readonly renewals = new Map<string, Promise<Login | undefined>>();
  private readonly records;

  constructor(private readonly client: KubeClient) {
    // Logins are not watched, because a watch would put everyone's login on every replica.
    this.records = new Records(client, LOGIN_FORMAT);
  }

  /** Resolves to the cookie's value. */
  async open(credential: Credential): Promise<string> {
    const cookie = randomBytes(32).toString('base64url');
    const annotations = { [EXPIRY_ANNOTATION]: new Date(Date.now() + LOGIN_LIFETIME_MS).toISOString() };
    const store = (login: Login): Promise<boolean | undefined> =>
      this.records.create(loginId(cookie), seal(cookie, login), annotations).then(() => true, ignoring(403));
    if (credential === 'self' || !this.client.canWrite || !(await store(credential)))
      this.local.set(cookie, credential);
    return cookie;
  }

  async find(cookie: string): Promise<Credential | undefined> {
    const isFresh = (askedAt: number): boolean => performance.now() - askedAt < RECHECK_MS;
    const read = async (): Promise<Login | undefined> =>
      unseal(cookie, await this.records.fetch(loginId(cookie)).catch(ignoring(403)));
    return this.local.get(cookie) ?? this.lookups.get(cookie, isFresh, read);
  }

  /** A refresh token is good once, so however many requests and replicas find `due` in need of it, one renews it. */
  renew(cookie: string, due: Login, renew: Renew): Promise<Login | undefined> {
    const underWay = this.renewals.get(cookie);
    if (underWay) return underWay;
    const begun = this.local.has(cookie) ? this.renewLocal(cookie, due, renew) : this.renewStored(cookie, due, renew);
    const renewal = begun.finally(() => {
      this.renewals.delete(cookie);
      this.lookups.forget(cookie);
    });
    this.renewals.set(cookie, renewal);
    return renewal;
  }

  async close(cookie: string): Promise<void> {
    if (this.local.delete(cookie) || !this.client.canWrite) return;
    await this.records.remove(loginId(cookie)).catch(ignoring(403));
    this.lookups.forget(cookie);
  }

  async sweep(): Promise<void> {
    const { items } = await this.client.list(SECRETS, { ...recordsOf(LOGIN_FORMAT), metadataOnly: true });
    for (const secret of items.filter(isExpired)) await this.client.delete(SECRETS, secret.metadata);
  }

  private async renewLocal(cookie: string, due: Login, renew: Renew): Promise<Login | undefined> {
    const current = this.local.get(cookie);
    if (current !== due) return current === 'self' ? undefined : current;
    const next = await renew(due);
    // It may have been closed meanwhile.
    if (this.local.has(cookie)) this.local.set(cookie, next, { noUpdateTTL: true });
    return this.local.get(cookie) && next;
  }

  /** The mark on the Secret is the lock: the API server lets one conditional write of it through. */
  private async renewStored(cookie: string, due: Login, renew: Renew): Promise<Login | undefined> {
    // Spending the refresh token without saving the next would end the login for the replicas that can.
    if (!this.client.canWrite) return due;
    const deadline = Date.now() + WAIT_MS;
    for (; Date.now() < deadline; await sleep(100)) {
      const record = await this.records.fetch(loginId(cookie));
      const current = unseal(cookie, record);
      if (!record?.content || !current || current.grant?.renewAt !== due.grant?.renewAt) return current;
      if (Date.now() - Date.parse(record.metadata.annotations?.[RENEWING_ANNOTATION] ?? '') < RENEWAL_MS) continue;

      const marking = this.records.replace(withMark(record, new Date().toISOString()), record.content);
      if (!(await marking.then(() => true, ignoring(404, 409)))) continue;
      const next = await renew(current).catch(async (error: unknown) => {
        await this.save(cookie, current);
        throw error;
      });
      return next ? this.save(cookie, next) : this.close(cookie).then(() => undefined);
    }
    throw new AppError('Unavailable', 'Another replica is still renewing your sign-in. Try again in a moment.');
  }

  /** By now the old refresh token is spent, so this outlasts a short outage. A login closed meanwhile stays closed. */
  private async save(cookie: string, login: Login): Promise<Login | undefined> {
    for (let attempt = 1; ; attempt++) {
      try {
        const record = await this.records.fetch(loginId(cookie));
        if (!record?.content) return undefined;
        await this.records.replace(withMark(record, null), seal(cookie, login));
        return login;
      } catch (error) {
        if (!(isOutage(error) || isKubeError(error, 404, 409)) || attempt === SAVE_ATTEMPTS) throw error;
        await sleep(backoff(attempt, 2_000));
      }
    }
  }
}
