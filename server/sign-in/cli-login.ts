import { createPublicKey, publicEncrypt } from 'node:crypto';
import type { Credential } from './logins';
import type { Authenticator } from './authenticator';

/** Opens a login of the CLI's own, and gives the URL that hands it over. */
export async function handOver(auth: Authenticator, cli: string, credential: Credential): Promise<string> {
  const [port, n] = cli.split('.');
  const key = createPublicKey({ format: 'jwk', key: { kty: 'RSA', e: 'AQAB', n } });
  const sealed = publicEncrypt({ key, oaepHash: 'sha256' }, Buffer.from(await auth.logins.open(credential)));
  return `http://127.0.0.1:${port}/?login=${sealed.toString('base64url')}`;
}
