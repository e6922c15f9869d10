import { isIP } from 'node:net';
import { connect } from 'node:tls';
import type { Certificate } from '@/lib/control-planes/trust';
import { portOf, hostOf } from '@/lib/endpoints/urls';

const TIMEOUT_MS = 3_000;

/** Finds the first of the authorities that vouches for a server. Undefined if it does not answer. Nothing is sent. */
export async function inspectCertificate(
  url: URL,
  authorities: (string | undefined)[],
  serverName?: string,
): Promise<Certificate | undefined> {
  let first: Certificate | undefined;
  for (const authority of new Set(authorities)) {
    const found = await handshake(url, authority, serverName).catch(() => undefined);
    if (!found || 'authority' in found) return found;
    first ??= found;
  }
  return first;
}

function handshake(url: URL, authority: string | undefined, serverName?: string): Promise<Certificate> {
  const host = hostOf(url);
  return new Promise((resolve, reject) => {
    const socket = connect({
      host,
      port: portOf(url),
      servername: serverName ?? (isIP(host) ? undefined : host),
      ca: authority && Buffer.from(authority, 'base64'),
      rejectUnauthorized: false,
    });
    const deadline = setTimeout(() => socket.destroy(new Error('timed out')), TIMEOUT_MS);
    socket.on('error', reject).on('close', () => clearTimeout(deadline));
    socket.on('secureConnect', () => {
      resolve(socket.authorized ? { authority } : { fault: String(socket.authorizationError) });
      socket.destroy();
    });
  });
}
