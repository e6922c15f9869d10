import { KeyObject, webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 24 * 3600 * 1000;
const crypto = webcrypto as Crypto;

export interface Certified {
  subject: string;
  privateKey: CryptoKey;
  pem: Record<'cert' | 'key', string>;
}

export const keyAsPem = (key: KeyObject): string => key.export({ type: 'pkcs8', format: 'pem' }).toString();

/** A new key, and a certificate for it that lasts ten years. Without an issuer it signs that itself. */
export async function certify(subject: string, extensions: x509.Extension[], issuer?: Certified): Promise<Certified> {
  const { publicKey, privateKey } = await crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const validity = { notBefore: new Date(Date.now() - DAY_MS), notAfter: new Date(Date.now() + 3650 * DAY_MS) };
  const signer = issuer ?? { subject, privateKey };
  const signing = { issuer: signer.subject, signingKey: signer.privateKey, signingAlgorithm: ALGORITHM };
  const made = await x509.X509CertificateGenerator.create(
    { subject, publicKey, extensions, ...validity, ...signing },
    crypto,
  );
  return { subject, privateKey, pem: { cert: `${made.toString('pem')}\n`, key: keyAsPem(KeyObject.from(privateKey)) } };
}
