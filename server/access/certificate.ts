import { createSecureContext, type SecureContext } from 'node:tls';
import * as x509 from '@peculiar/x509';
import { z } from 'zod';
import type { NewAccess } from '@/lib/access/api';
import { proxyPath } from '@/lib/access/request';
import type { Ref } from '@/lib/kube/object';
import { memoize } from '@/lib/memoize';
import type { StoredRecord } from '@/lib/state';
import { Manager } from '../cluster/manager';
import { RecordStore } from '../cluster/record-store';
import { secretBytes, secretData } from '../cluster/records';
import { untilCached } from '../cluster/seen';
import { certify } from '../process/certificates';

/** The certificate holds this name, so a kubeconfig can verify it at any address. */
const SERVER_NAME = 'planedeck.internal';
const LOCAL_HOSTS = ['127.0.0.1', 'localhost'];

const pem = secretBytes.transform((bytes) => bytes.toString());
type Pair = Record<'cert' | 'key', string>;

const CERTIFICATE_FORMAT: StoredRecord<Pair> = {
  record: 'proxy-certificate',
  version: '1',
  isSecret: true,
  remedy: 'A platform admin can delete it, and a new certificate is made.',
  schema: z.object({ cert: pem, key: pem }),
  encode: secretData,
};

/** Where kubectl reaches this Planedeck. */
export interface ProxyAddress {
  origin: string;
  /** Nothing in front speaks TLS, so Planedeck does, on the dashboard's port. */
  isOwnTls: boolean;
  /** Every address that it is configured to have. */
  publicUrls: string[];
}

/**
 * kubectl sends no credential over plain HTTP, so without an Ingress the proxy needs a certificate. It is made at first
 * need and kept in the cluster, where every replica and every later start finds it.
 */
export class ProxyCertificate {
  private readonly records: RecordStore<Pair>;

  constructor(private readonly manager: Manager) {
    this.records = new RecordStore(manager, CERTIFICATE_FORMAT, { feature: "The proxy's own certificate" });
  }

  /** Undefined until a kubeconfig has needed it. */
  async secureContext(): Promise<SecureContext | undefined> {
    await untilCached(this.records.cache, () => this.records.cache.size > 0);
    const pair = this.records.cached('')?.content;
    return pair && contextOf(pair);
  }

  /** A kubeconfig's `cluster` for one control plane. */
  async clusterAt(
    { origin, isOwnTls }: Omit<ProxyAddress, 'publicUrls'>,
    controlPlane: Ref,
  ): Promise<NewAccess['cluster']> {
    const { publicCa } = this.manager.config;
    const own = isOwnTls && (this.records.cached('')?.content ?? (await this.records.ensure('', generate)));
    const authority = own ? own.cert : publicCa;
    return {
      server: origin + proxyPath(controlPlane),
      ...(authority && { 'certificate-authority-data': Buffer.from(authority).toString('base64') }),
      ...(isOwnTls && !LOCAL_HOSTS.includes(new URL(origin).hostname) && { 'tls-server-name': SERVER_NAME }),
    };
  }
}

const contextOf = memoize((pair: Pair) => createSecureContext({ ...pair }));

async function generate(): Promise<Pair> {
  const names = new x509.SubjectAlternativeNameExtension([
    { type: 'dns', value: SERVER_NAME },
    { type: 'dns', value: 'localhost' },
    { type: 'ip', value: '127.0.0.1' },
  ]);
  return (await certify(`CN=${SERVER_NAME}`, [names])).pem;
}
