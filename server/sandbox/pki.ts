import { generateKeyPairSync } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as x509 from '@peculiar/x509';
import { certify, keyAsPem } from '../process/certificates';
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
  const { serverAuth, clientAuth } = x509.ExtendedKeyUsage;
  const ca = await certify('CN=Planedeck sandbox CA', [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
  ]);
  const names = new x509.SubjectAlternativeNameExtension([
    { type: 'ip', value: LOOPBACK },
    { type: 'dns', value: 'localhost' },
  ]);
  // etcd's JSON gateway calls etcd itself with the serving certificate, which so needs clientAuth too.
  const bothUses = new x509.ExtendedKeyUsageExtension([serverAuth, clientAuth]);
  const serving = await certify('CN=planedeck-sandbox', [bothUses, names], ca);
  const admin = await certify(
    'CN=sandbox-system, O=system:masters',
    [new x509.ExtendedKeyUsageExtension([clientAuth])],
    ca,
  );
  const signingKey = (): string => keyAsPem(generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey);
  return {
    'ca.crt': ca.pem.cert,
    'serving.crt': serving.pem.cert,
    'serving.key': serving.pem.key,
    'admin.crt': admin.pem.cert,
    'admin.key': admin.pem.key,
    'management-signing.key': signingKey(),
    'tenant-signing.key': signingKey(),
  };
}
