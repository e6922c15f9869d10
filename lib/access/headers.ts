import { ADMIN_ACCOUNT_USER } from '../kplane';
import type { Level } from './levels';

type Fields = Record<string, string | string[] | undefined>;

/* Only what is listed passes, either way. So no header of a client's can name a user, and none of a tenant's can act on the dashboard's origin or on an Ingress. */

const TO_SERVER =
  /^(accept|accept-encoding|content-(type|length|encoding)|if-none-match|user-agent|kubectl-(command|session)|sec-websocket-(key|version|protocol|extensions)|x-stream-protocol-version)$/;
const TO_CLIENT =
  /^(content-(type|length|encoding)|etag|vary|warning|retry-after|audit-id|sec-websocket-(accept|protocol|extensions)|x-stream-protocol-version|x-accepted-stream-protocol-versions)$/;

function only(allowed: RegExp, headers: Fields): Fields {
  const kept: Fields = {};
  for (const name in headers) if (allowed.test(name)) kept[name] = headers[name];
  return kept;
}

/** On every answer, so that a browser that is led to one runs nothing, and no cache on the way keeps it. */
export const INERT_HEADERS = {
  'content-security-policy': "sandbox; default-src 'none'",
  'x-content-type-options': 'nosniff',
  'cache-control': 'private, no-cache, no-transform',
  'x-accel-buffering': 'no',
};

/** Names are in lower case, as Node gives them. */
export function headersToServer(headers: Fields, token: string): Fields {
  return Object.assign(only(TO_SERVER, headers), { authorization: `Bearer ${token}` });
}

/**
 * Whether a request asks to act as anyone but the account that admin access has anyway. Argo CD's sync impersonation is
 * on for every cluster or for none, so it has to be able to name that one.
 */
export function impersonatesAnother(headers: Fields, level: Level): boolean {
  const isItself = (name: string): boolean =>
    level === 'admin' && name === 'impersonate-user' && headers[name] === ADMIN_ACCOUNT_USER;
  return Object.keys(headers).some((name) => name.startsWith('impersonate-') && !isItself(name));
}

export function headersToClient(headers: Fields): Fields {
  return Object.assign(only(TO_CLIENT, headers), INERT_HEADERS);
}

/** The protocol that an Upgrade header names, if it is one that Kubernetes speaks. */
export function streamProtocol({ upgrade }: Fields): string | undefined {
  return /^(websocket|SPDY\/3\.1)$/i.exec(upgrade?.toString() ?? '')?.[0];
}
