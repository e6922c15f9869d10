import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { z } from 'zod';
import { orUndefined } from '@/lib/errors';
import type { KubeObject } from '@/lib/kube/object';
import type { Identity } from '@/lib/rbac/subjects';
import { type StoredRecord } from '@/lib/state';
import { secretBytes, secretData, type Decoded } from '../cluster/records';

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
export const EXPIRY_ANNOTATION = 'planedeck.dev/expires-at';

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

export function isExpired({ metadata }: KubeObject): boolean {
  return Date.parse(metadata.annotations?.[EXPIRY_ANNOTATION] ?? '') < Date.now();
}

export function seal(cookie: string, login: Login): Sealed {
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
