import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import type { Secret } from '@/lib/kube/core';
import type { ObjectMeta, Ref } from '@/lib/kube/object';
import type { Identity } from '@/lib/rbac/subjects';
import { hasFormat, recordMeta, STATE_NAMESPACE, type RecordFormat } from '@/lib/state';

/*
 * A login is a Secret whose name and encryption key both derive from the cookie, so it works on every replica,
 * needs no shared key, and is useless to whoever can read only the cluster.
 */

export const LOGIN_FORMAT: RecordFormat = { record: 'login', version: '1' };
export const LOGIN_LIFETIME_MS = 12 * 60 * 60 * 1000;
const EXPIRY_ANNOTATION = 'planedeck.dev/expires-at';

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

export function loginRef(cookie: string): Ref {
  return { namespace: STATE_NAMESPACE, name: `login-${derive(cookie, 'name', 16).toString('hex')}` };
}

export function newLoginMeta(cookie: string): ObjectMeta {
  const metadata = recordMeta(LOGIN_FORMAT, loginRef(cookie).name);
  const expiry = new Date(Date.now() + LOGIN_LIFETIME_MS).toISOString();
  return { ...metadata, annotations: { ...metadata.annotations, [EXPIRY_ANNOTATION]: expiry } };
}

export function isExpired({ metadata }: Secret): boolean {
  return Date.parse(metadata.annotations?.[EXPIRY_ANNOTATION] ?? '') < Date.now();
}

export function seal(cookie: string, login: Login): Secret['data'] {
  const nonce = randomBytes(12);
  const cipher = createCipheriv('aes-256-gcm', derive(cookie, 'key', 32), nonce);
  const sealed = Buffer.concat([cipher.update(JSON.stringify(login)), cipher.final()]);
  return {
    nonce: nonce.toString('base64'),
    sealed: sealed.toString('base64'),
    tag: cipher.getAuthTag().toString('base64'),
  };
}

/** Undefined for a login that has expired, or that this cookie or this release cannot open. */
export function unseal(cookie: string, secret: Secret | undefined): Login | undefined {
  if (!secret || !hasFormat(secret.metadata, LOGIN_FORMAT) || isExpired(secret)) return undefined;
  const bytes = (key: string): Buffer => Buffer.from(secret.data?.[key] ?? '', 'base64');
  try {
    const decipher = createDecipheriv('aes-256-gcm', derive(cookie, 'key', 32), bytes('nonce'), { authTagLength: 16 });
    decipher.setAuthTag(bytes('tag'));
    return JSON.parse(Buffer.concat([decipher.update(bytes('sealed')), decipher.final()]).toString()) as Login;
  } catch {
    return undefined;
  }
}
