import { z } from 'zod';
import { parseHttpUrl, serviceNamedBy } from '../endpoints/urls';
import { isLoopback } from '../kube/dns';
import type { KubeconfigContext } from './kubeconfig';

type Cluster = KubeconfigContext['cluster'];

/** What a handshake showed of a server's certificate. An authority is in base64, and undefined for the system's. */
export type Certificate = { authority: string | undefined } | { fault: string };

export const verificationSchema = z.enum(['verified', 'untried', 'skipped', 'failing']);
type Verification = z.infer<typeof verificationSchema>;

export interface Trust {
  cluster: Cluster;
  verification: Verification;
}

interface Observed {
  /** Undefined where Planedeck may not connect, or cannot. */
  certificate?: Certificate;
  kplaneCa?: string;
  /** The operator's two kubeconfigs. */
  internal: Cluster;
  external: Cluster;
}

/**
 * How a client is to verify one of the operator's servers. `kplane up` leaves its Ingress on loopback with a
 * self-signed certificate, and its CLI skips verification there. That is the only place where Planedeck does.
 */
export function trustOf(issued: Cluster, { certificate, kplaneCa, internal, external }: Observed): Trust {
  const { 'insecure-skip-tls-verify': skips, 'certificate-authority-data': own, ...address } = issued;
  const trusting = (authority: string | undefined, verification: Verification): Trust => ({
    cluster: { ...address, 'certificate-authority-data': authority },
    verification,
  });
  if (certificate && 'authority' in certificate) return trusting(certificate.authority, 'verified');

  const url = parseHttpUrl(issued.server);
  const isLocalIngress = url && isLoopback(url.hostname) && url.origin === parseHttpUrl(external.server)?.origin;
  // From a pod the user's loopback cannot be tried. An operator that skips verification was set up by the CLI.
  if (isLocalIngress && (certificate || internal['insecure-skip-tls-verify']))
    return { cluster: { ...address, 'insecure-skip-tls-verify': true }, verification: 'skipped' };

  const isSharedServer = skips || serviceNamedBy(url);
  return trusting(own || (isSharedServer ? kplaneCa : undefined), certificate ? 'failing' : 'untried');
}
