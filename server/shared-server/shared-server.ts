import { isIP } from 'node:net';
import { connect } from 'node:tls';
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { readKubeconfig, type KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import { trustOf, type Certificate, type Trust } from '@/lib/control-planes/trust';
import { isAllowedOrigin } from '@/lib/endpoints/origins';
import { hostOf, leadsTo, parseHttpUrl, pathsNamedBy, portOf, withClusterPath } from '@/lib/endpoints/urls';
import { AppError } from '@/lib/errors';
import { addressesOf } from '@/lib/explore/address';
import { DEFAULT_BACKEND_URL, DEFAULT_SHARED_API_URL, KUBECONFIG_KEYS, SIGNING_KEYS } from '@/lib/kplane';
import { isLoopback } from '@/lib/kube/dns';
import { SECRETS } from '@/lib/kube/resources';
import { destinationOf, requestTo, resolveRequest } from '@/lib/routing/resolution';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Manager } from '../cluster/manager';
import { ignoring } from '../kube/errors';
import { Explorer, type Access } from './explorer';

const CHECKS_AT_ONCE = 8;
const REMEMBERED_MS = 30_000;
const HANDSHAKE_MS = 3_000;

/** Where Planedeck may reach kplane's shared API server, and which certificates it trusts there. */
export class SharedServer {
  private readonly certificates = new LRUCache<string, Certificate>({ max: 256, ttl: REMEMBERED_MS });
  /** Read and not watched, so that the CA's key beside it never stays in memory. */
  private ca?: { data: string | undefined; readAt: number };
  readonly explorer: Explorer;
  readonly liveChecks = pLimit(CHECKS_AT_ONCE);

  constructor(private readonly manager: Manager) {
    this.explorer = new Explorer(manager.config);
  }

  /** The flags' origins. Without a flag, kplane's own Service from a pod, and the CLI's Ingress from anywhere else. */
  get origins(): string[] {
    const { sharedApiUrl, externalApiUrl, allowOrigin = [] } = this.manager.config;
    const host = hostOf(new URL(this.manager.clients.server));
    const isInCluster = host === process.env.KUBERNETES_SERVICE_HOST;
    const internal = sharedApiUrl ?? (isInCluster ? [DEFAULT_SHARED_API_URL, DEFAULT_BACKEND_URL] : []);
    const external =
      externalApiUrl ??
      (!isInCluster && this.manager.settings.hasIngressPort ? this.manager.settings.urls.external : []);
    return [internal, external, allowOrigin].flat();
  }

  /** In base64, as a kubeconfig holds them: kplane's own CA, and `--tenant-ca`. */
  async authorities(): Promise<string[]> {
    const { tenantCa } = this.manager.config;
    return [await this.kplaneCa(), tenantCa && Buffer.from(tenantCa).toString('base64')].flatMap((ca) => ca || []);
  }

  /** Undefined for an origin that Planedeck may not connect to, or that does not answer. */
  async certificateOf(cluster: KubeconfigContext['cluster']): Promise<Certificate | undefined> {
    const url = parseHttpUrl(cluster.server);
    if (url?.protocol !== 'https:' || !isAllowedOrigin(url, this.origins)) return undefined;
    const authorities = [cluster['certificate-authority-data'], ...(await this.authorities()), undefined];
    const key = JSON.stringify([url.origin, cluster['tls-server-name'], authorities]);
    const known = this.certificates.get(key);
    if (known) return known;
    const found = await inspectCertificate(url, authorities, cluster['tls-server-name']);
    this.certificates.set(key, found);
    return found;
  }

  /** Whatever the operator wrote. Check where it leads before anyone gets it. */
  async readIssued({ metadata, status }: ControlPlane): Promise<OperatorKubeconfigs | undefined> {
    const { namespace = metadata.namespace, name } = status?.kubeconfigSecretRef ?? {};
    const secret = namespace && name ? await this.manager.service.get(SECRETS, { namespace, name }) : undefined;
    const read = (key: string): KubeconfigContext | undefined =>
      readKubeconfig(Buffer.from(secret?.data?.[key] ?? '', 'base64').toString());
    const internal = read(KUBECONFIG_KEYS.internal);
    return internal && { internal, external: read(KUBECONFIG_KEYS.external) ?? internal };
  }

  /** For Planedeck's own probes. Undefined unless the operator's kubeconfigs lead to the control plane's own path. */
  async issuedFor(controlPlane: ControlPlane): Promise<OperatorKubeconfigs | undefined> {
    const issued = await this.readIssued(controlPlane).catch(ignoring(403));
    return issued && isIssuedFor(pathOf(controlPlane), issued) ? issued : undefined;
  }

  /** One of the operator's kubeconfigs, with the trust that makes it work. */
  async trust(issued: OperatorKubeconfigs, endpoint: keyof OperatorKubeconfigs): Promise<Trust> {
    const { cluster } = issued[endpoint];
    const [certificate, kplaneCa] = await Promise.all([this.certificateOf(cluster), this.kplaneCa()]);
    return trustOf(cluster, {
      certificate,
      kplaneCa,
      internal: issued.internal.cluster,
      external: issued.external.cluster,
    });
  }

  /** A way into a control plane whose claim and kubeconfigs the caller has checked. `at` is a URL that it has vetted. */
  async access(controlPlane: ControlPlane, { internal, external }: OperatorKubeconfigs, at?: string): Promise<Access> {
    const path = pathOf(controlPlane);
    const { urls } = this.manager.settings;
    // Behind a gateway a laptop can use neither URL, but it can use the same server's other address.
    const isOnSharedServer = internal.cluster.server === withClusterPath(urls.internal, path);
    const outside = [external.cluster.server, (isOnSharedServer && withClusterPath(urls.external, path)) || []].flat();
    const addresses = at ? [at] : this.addressesAmong([...outside, internal.cluster.server], controlPlane);

    const isUnverifiable = async (server: string): Promise<boolean> => {
      const { origin, hostname } = new URL(server);
      if (!isLoopback(hostname) || !outside.some((url) => parseHttpUrl(url)?.origin === origin)) return false;
      const certificate = await this.certificateOf({ ...external.cluster, server });
      return certificate !== undefined && 'fault' in certificate;
    };
    const unverifiable = await Promise.all(addresses.map(isUnverifiable));
    const own = [internal, external].map(({ cluster }) => cluster['certificate-authority-data']);
    return {
      uid: controlPlane.metadata.uid ?? '',
      addresses,
      unverified: addresses.filter((_, index) => unverifiable[index]),
      user: internal.user,
      authorities: [...own, undefined, ...(await this.authorities())],
    };
  }

  /** An allowed origin is not enough: a route there could hand the token to someone else. */
  private addressesAmong(servers: string[], controlPlane: ControlPlane): string[] {
    const { origins } = this;
    const { network } = this.manager;
    const path = pathOf(controlPlane);
    const addresses = addressesOf(servers, path, origins).filter((server) => {
      const request = requestTo(server);
      return request && destinationOf(resolveRequest(request, network, controlPlane), path, network, origins) === 'own';
    });
    if (addresses.length > 0) return addresses;
    throw new AppError(
      'OriginNotAllowed',
      'A route takes its URL to something that is not known to be the shared API server, so Planedeck does not connect. See its Routing tab, under Details. If that Service is the server, name it with --shared-api-url.',
    );
  }

  private async kplaneCa(): Promise<string | undefined> {
    if (!this.ca || Date.now() - this.ca.readAt > REMEMBERED_MS) {
      const secret = await this.manager.service.get(SECRETS, SIGNING_KEYS).catch(ignoring(403));
      this.ca = { data: secret?.data?.[SIGNING_KEYS.key], readAt: Date.now() };
    }
    return this.ca.data;
  }
}

/** The two kubeconfigs that the operator wrote for a control plane. */
export type OperatorKubeconfigs = Record<keyof typeof KUBECONFIG_KEYS, KubeconfigContext>;

/** Two control planes can share a Secret, or an Endpoint can name another's path. The URL shows whose token this is. */
export function isIssuedFor(
  path: string,
  issued: OperatorKubeconfigs,
  endpoint: keyof OperatorKubeconfigs = 'external',
): boolean {
  const named = pathsNamedBy(issued[endpoint].cluster.server);
  return leadsTo(issued.internal.cluster.server, path) && named.every((each) => each === path);
}

/** Finds the first of the authorities that vouches for a server. Undefined if it does not answer. Nothing is sent. */
async function inspectCertificate(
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
    const deadline = setTimeout(() => socket.destroy(new Error('timed out')), HANDSHAKE_MS);
    socket.on('error', reject).on('close', () => clearTimeout(deadline));
    socket.on('secureConnect', () => {
      resolve(socket.authorized ? { authority } : { fault: String(socket.authorizationError) });
      socket.destroy();
    });
  });
}
