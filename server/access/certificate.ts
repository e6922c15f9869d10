import { KeyObject, webcrypto } from 'node:crypto';
import { createSecureContext, type SecureContext } from 'node:tls';
import * as x509 from '@peculiar/x509';
import { z } from 'zod';
import type { NewAccess } from '@/lib/access/api';
import { proxyPath } from '@/lib/access/request';
import { AppError } from '@/lib/errors';
import type { Secret } from '@/lib/kube/core';
import { keyOf, type Ref } from '@/lib/kube/object';
import { SECRETS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { memoize } from '@/lib/memoize';
import { buildRecord, readRecord, recordsOf, STATE_NAMESPACE, type StoredRecord } from '@/lib/state';
import { Manager } from '../cluster/manager';
import { secretBytes, secretData } from '../cluster/records';
import { untilCached } from '../cluster/seen';
import { createWithNamespace } from '../kube/create';
import { ignoring } from '../kube/errors';

/** The certificate holds this name, so a kubeconfig can verify it at any address. */
const SERVER_NAME = 'planedeck.internal';
const LOCAL_HOSTS = ['127.0.0.1', 'localhost'];
const REF = { namespace: STATE_NAMESPACE, name: 'proxy-certificate' };
const DAY_MS = 24 * 3600 * 1000;

const CERTIFICATE_FORMAT: StoredRecord<Record<'cert' | 'key', Buffer>> = {
  record: 'proxy-certificate',
  version: '1',
  schema: z.object({ cert: secretBytes, key: secretBytes }),
  encode: secretData,
};

/** Where kubectl reaches this Planedeck. */
export interface ProxyAddress {
  origin: string;
  /** Nothing in front speaks TLS, so Planedeck does, on the dashboard's port. */
  isOwnTls: boolean;
}

/**
 * kubectl sends no credential over plain HTTP, so without an Ingress the proxy needs a certificate. It is made at first
 * need and kept in the cluster, where every replica and every later start finds it.
 */
export class ProxyCertificate {
  private readonly records = new Store<Secret>();

  constructor(private readonly manager: Manager) {
    manager.watches.add(SECRETS, this.records, {
      feature: "The proxy's own certificate",
      ...recordsOf(CERTIFICATE_FORMAT),
    });
  }

  /** Undefined until a kubeconfig has needed it. */
  async secureContext(): Promise<SecureContext | undefined> {
    await untilCached(this.records, () => this.records.size > 0);
    const secret = this.records.get(REF);
    return secret && contextOf(secret);
  }

  /** A kubeconfig's `cluster` for one control plane. */
  async clusterAt({ origin, isOwnTls }: ProxyAddress, controlPlane: Ref): Promise<NewAccess['cluster']> {
    const { publicCa } = this.manager.config;
    const authority = isOwnTls ? await this.ensure() : publicCa && Buffer.from(publicCa);
    return {
      server: origin + proxyPath(controlPlane),
      ...(authority && { 'certificate-authority-data': authority.toString('base64') }),
      ...(isOwnTls && !LOCAL_HOSTS.includes(new URL(origin).hostname) && { 'tls-server-name': SERVER_NAME }),
    };
  }

  private async ensure(): Promise<Buffer> {
    const { service } = this.manager;
    if (!this.records.get(REF)) {
      const record = buildRecord(CERTIFICATE_FORMAT, REF.name, await generate());
      await createWithNamespace(service, SECRETS, record).catch(ignoring(409));
    }
    const secret = this.records.get(REF) ?? (await service.get(SECRETS, REF));
    const pair = secret && readRecord(CERTIFICATE_FORMAT, secret);
    if (pair) return pair.cert;
    throw new AppError(
      'Unavailable',
      `This release cannot read the Secret ${keyOf(REF)}. A platform admin can delete it, and a new certificate is made.`,
    );
  }
}

const contextOf = memoize((secret: Secret) => {
  const pair = readRecord(CERTIFICATE_FORMAT, secret);
  return pair && createSecureContext(pair);
});

async function generate(): Promise<Record<'cert' | 'key', Buffer>> {
  const crypto = webcrypto as Crypto;
  const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await crypto.subtle.generateKey(signingAlgorithm, true, ['sign', 'verify']);
  const names = new x509.SubjectAlternativeNameExtension([
    { type: 'dns', value: SERVER_NAME },
    { type: 'dns', value: 'localhost' },
    { type: 'ip', value: '127.0.0.1' },
  ]);
  const validity = { notBefore: new Date(Date.now() - DAY_MS), notAfter: new Date(Date.now() + 3650 * DAY_MS) };
  const certificate = await x509.X509CertificateGenerator.createSelfSigned(
    { name: `CN=${SERVER_NAME}`, keys, signingAlgorithm, ...validity, extensions: [names] },
    crypto,
  );
  return {
    cert: Buffer.from(`${certificate.toString('pem')}\n`),
    key: Buffer.from(KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' })),
  };
}
