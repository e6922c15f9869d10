import { generateKeyPairSync, KeyObject, webcrypto } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as x509 from '@peculiar/x509';
import { LOOPBACK } from './ports';

export interface KeyPairFiles {
  certFile: string;
  keyFile: string;
}

export interface Pki {
  caFile: string;
  /** Every server in the sandbox presents this. */
  serving: KeyPairFiles;
  /** In system:masters. etcd accepts it too, and nothing without a certificate. */
  admin: KeyPairFiles;
  /** Sign service account tokens. They differ, so no virtual control plane's token is good in the management cluster. */
  managementSigningKey: string;
  tenantSigningKey: string;
}

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 24 * 60 * 60 * 1000;
const crypto = webcrypto as Crypto;

/** Made once and kept, so that downloaded kubeconfigs outlive a restart. The CA's own key is never written. */
export async function ensurePki(directory: string): Promise<Pki> {
  if (!existsSync(directory)) {
    const staging = `${directory}.partial`;
    await rm(staging, { recursive: true, force: true });
    await mkdir(staging, { mode: 0o700 });
    for (const [name, pem] of Object.entries(await generate()))
      await writeFile(join(staging, name), pem, { mode: 0o600 });
    await rename(staging, directory);
  }
  const pair = (name: string): KeyPairFiles => ({
    certFile: join(directory, `${name}.crt`),
    keyFile: join(directory, `${name}.key`),
  });
  return {
    caFile: join(directory, 'ca.crt'),
    serving: pair('serving'),
    admin: pair('admin'),
    managementSigningKey: join(directory, 'management-signing.key'),
    tenantSigningKey: join(directory, 'tenant-signing.key'),
  };
}

async function generate(): Promise<Record<string, string>> {
  const validity = {
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + 3650 * DAY_MS),
    signingAlgorithm: ALGORITHM,
  };
  const newKeys = (): Promise<CryptoKeyPair> => crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const pem = (key: KeyObject): string => key.export({ type: 'pkcs8', format: 'pem' }).toString();

  const caKeys = await newKeys();
  const caExtensions = [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
  ];
  const ca = await x509.X509CertificateGenerator.createSelfSigned(
    { ...validity, name: 'CN=Planedeck sandbox CA', keys: caKeys, extensions: caExtensions },
    crypto,
  );

  async function issue(name: string, subject: string, extensions: x509.Extension[]): Promise<Record<string, string>> {
    const { publicKey, privateKey } = await newKeys();
    const certificate = await x509.X509CertificateGenerator.create(
      { ...validity, subject, issuer: ca.subject, publicKey, signingKey: caKeys.privateKey, extensions },
      crypto,
    );
    return { [`${name}.crt`]: `${certificate.toString('pem')}\n`, [`${name}.key`]: pem(KeyObject.from(privateKey)) };
  }

  const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
  const signingKey = (): string => pem(generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey);
  return {
    'ca.crt': `${ca.toString('pem')}\n`,
    // etcd's JSON gateway calls etcd itself with the serving certificate, which so needs clientAuth too.
    ...(await issue('serving', 'CN=planedeck-sandbox', [
      new x509.ExtendedKeyUsageExtension([serverAuth, clientAuth]),
      new x509.SubjectAlternativeNameExtension([
        { type: 'ip', value: LOOPBACK },
        { type: 'dns', value: 'localhost' },
      ]),
    ])),
    ...(await issue('admin', 'CN=sandbox-system, O=system:masters', [
      new x509.ExtendedKeyUsageExtension([clientAuth]),
    ])),
    'management-signing.key': signingKey(),
    'tenant-signing.key': signingKey(),
  };
}
