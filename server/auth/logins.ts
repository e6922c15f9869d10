import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Secret } from '@/lib/kube/core';
import { SECRETS } from '@/lib/kube/resources';
import { hasFormat, recordMeta, recordSelector, STATE_NAMESPACE, type RecordFormat } from '@/lib/state';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { ignoring } from '../kube/errors';
import { Answers } from './answers';

export const LOGIN_LIFETIME_MS = 12 * 60 * 60 * 1000;

const FORMAT: RecordFormat = { record: 'login', version: '1' };
const EXPIRY_ANNOTATION = 'planedeck.dev/expires-at';
/** How soon a sign-out on one replica is noticed by the others. */
const RECHECK_MS = 5_000;
const MAX_LOGINS = 10_000;

/** `self` is the kubeconfig's own user, signed in by the one-time link. */
export type Credential = { token: string } | 'self';

/**
 * A login is a Secret whose name and encryption key both derive from the cookie, so it works on every replica,
 * needs no shared key, and is useless to whoever can read only the cluster. It stays in this process's memory when
 * Planedeck may not write, and for the kubeconfig's user.
 */
export class Logins {
  private readonly local = new LRUCache<string, Credential>({ max: MAX_LOGINS, ttl: LOGIN_LIFETIME_MS });
  private readonly lookups = new Answers<Credential | undefined>(MAX_LOGINS);
  private lastSignOut = -Infinity;

  constructor(
    private readonly client: KubeClient,
    private readonly readOnly: boolean,
  ) {}

  /** Resolves to the cookie's value. */
  async open(credential: Credential): Promise<string> {
    const cookie = randomBytes(32).toString('base64url');
    const stored =
      credential !== 'self' &&
      !this.readOnly &&
      (await createWithNamespace(this.client, SECRETS, seal(cookie, credential.token)).catch(ignoring(403)));
    if (!stored) this.local.set(cookie, credential);
    return cookie;
  }

  async find(cookie: string): Promise<Credential | undefined> {
    const isFresh = (askedAt: number): boolean =>
      askedAt > this.lastSignOut && performance.now() - askedAt < RECHECK_MS;
    return (
      this.local.get(cookie) ??
      this.lookups.get(cookie, isFresh, async () => {
        const secret = await this.client.get(SECRETS, refFor(cookie)).catch(ignoring(403));
        return secret && hasFormat(secret.metadata, FORMAT) && !isExpired(secret) ? unseal(cookie, secret) : undefined;
      })
    );
  }

  async close(cookie: string): Promise<void> {
    if (this.local.delete(cookie) || this.readOnly) return;
    await this.client.delete(SECRETS, refFor(cookie)).catch(ignoring(403));
    this.lastSignOut = performance.now();
  }

  async sweep(): Promise<void> {
    const selection = { namespace: STATE_NAMESPACE, labelSelector: recordSelector(FORMAT), metadataOnly: true };
    const { items } = await this.client.list(SECRETS, selection);
    for (const secret of items.filter(isExpired)) await this.client.delete(SECRETS, secret.metadata);
  }
}

const derive = (cookie: string, purpose: string, bytes: number): Buffer =>
  Buffer.from(hkdfSync('sha256', cookie, '', `planedeck login ${purpose}`, bytes));

function refFor(cookie: string): { namespace: string; name: string } {
  return { namespace: STATE_NAMESPACE, name: `login-${derive(cookie, 'name', 16).toString('hex')}` };
}

function isExpired({ metadata }: Secret): boolean {
  return Date.parse(metadata.annotations?.[EXPIRY_ANNOTATION] ?? '') < Date.now();
}

function seal(cookie: string, token: string): Secret {
  const nonce = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', derive(cookie, 'key', 32), nonce);
  const sealed = Buffer.concat([cipher.update(JSON.stringify({ token })), cipher.final()]);
  const metadata = recordMeta(FORMAT, refFor(cookie).name);
  const expiry = new Date(Date.now() + LOGIN_LIFETIME_MS).toISOString();
  return {
    metadata: { ...metadata, annotations: { ...metadata.annotations, [EXPIRY_ANNOTATION]: expiry } },
    data: {
      nonce: nonce.toString('base64'),
      sealed: sealed.toString('base64'),
      tag: cipher.getAuthTag().toString('base64'),
    },
  };
}

function unseal(cookie: string, { data = {} }: Secret): Credential | undefined {
  const bytes = (key: string): Buffer => Buffer.from(data[key] ?? '', 'base64');
  try {
    const decipher = createDecipheriv('aes-256-gcm', derive(cookie, 'key', 32), bytes('nonce'), { authTagLength: 16 });
    decipher.setAuthTag(bytes('tag'));
    return JSON.parse(Buffer.concat([decipher.update(bytes('sealed')), decipher.final()]).toString()) as Credential;
  } catch {
    return undefined;
  }
}
