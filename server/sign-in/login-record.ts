import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { z } from 'zod';
import type { Secret } from '@/lib/kube/core';
import type { ObjectMeta, Ref } from '@/lib/kube/object';
import type { Identity } from '@/lib/rbac/subjects';
import { buildRecord, readRecord, recordMeta, recordRef, type StoredRecord } from '@/lib/state';
import { secretBytes, secretData } from '../cluster/records';

/*
 * A login is a Secret whose name and encryption key both derive from the cookie, so it works on every replica,
 * needs no shared key, and is useless to whoever can read only the cluster.
 */

export const LOGIN_FORMAT: StoredRecord<Record<'nonce' | 'sealed' | 'tag', Buffer>> = {
  record: 'login',
  version: '1',
  isSecret: true,
  schema: z.object({ nonce: secretBytes, sealed: secretBytes, tag: secretBytes }),
  encode: secretData,
};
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
  return recordRef(LOGIN_FORMAT, derive(cookie, 'name', 16).toString('hex'));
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
  return buildRecord(LOGIN_FORMAT, loginRef(cookie).name, { nonce, sealed, tag: cipher.getAuthTag() }).data;
}

/** Undefined for a login that has expired, or that this cookie or this release cannot open. */
export function unseal(cookie: string, secret: Secret | undefined): Login | undefined {
  const content = secret && !isExpired(secret) && readRecord(LOGIN_FORMAT, secret);
  if (!content) return undefined;
  try {
    const decipher = createDecipheriv('aes-256-gcm', derive(cookie, 'key', 32), content.nonce, { authTagLength: 16 });
    decipher.setAuthTag(content.tag);
    return JSON.parse(Buffer.concat([decipher.update(content.sealed), decipher.final()]).toString()) as Login;
  } catch {
    return undefined;
  }
}
