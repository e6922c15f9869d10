import { Agent, type AgentOptions } from 'node:https';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { LRUCache } from 'lru-cache';
import type { KubeconfigContext } from '@/lib/control-planes/kubeconfig';
import { AppError } from '@/lib/errors';
import { Listeners } from '@/lib/listeners';
import type { Mapper } from '@/lib/mapper/mapper';
import { LATE_ROLES } from '@/lib/operator/explain';
import type { ErrorCode } from '@/lib/problems/catalogue';
import type { ClusterConfig } from '../cluster/config';
import { isWrite, KubeClient } from '../kube/client';
import { ignoring, isKubeError, type KubeError } from '../kube/errors';
import type { KubeCall } from '../kube/transport';
import { childOf } from '../process/timing';
import { KnownTypes } from './known-types';

export const VISIT_SECONDS = 4;
const MAX_ANSWER_BYTES = 8 * 2 ** 20;
const VISITS_AT_ONCE = 16;
const SOCKETS_PER_VISIT = 8;
const MAX_QUOTED = 300;
const TOKEN_REQUEST = /\/serviceaccounts\/[^/]+\/token$/;
/** Kubernetes itself gives up on a request after a minute. */
const LONGEST_CALL_MS = 65_000;

/** A way into one control plane, checked against its claim and the configured origins. */
export interface Access {
  uid: string;
  addresses: string[];
  /** Those of them that are on loopback, with a certificate that cannot be verified. */
  unverified?: string[];
  user: KubeconfigContext['user'];
  /** In base64. Undefined stands for the system's. */
  authorities: (string | undefined)[];
  /** Each request of a visit waits for it. */
  pace?(): Promise<void>;
}

export type Visitable = Access & { explorer: Explorer };

export interface Visit {
  client: KubeClient;
  /** The one of the addresses that answered. */
  address: string;
  mapper(): Promise<Mapper>;
}

/** Visits control planes. A visit has its own sockets and a deadline, and leaves no connection open. */
export class Explorer {
  /** Told the control plane's UID at the end of each visit that may have changed what it stores. */
  readonly written = new Listeners<[uid: string]>();
  private readonly types: KnownTypes;
  private readonly visits = new Map<string, number>();
  /** Loading the system's certificates takes tens of milliseconds, and a fleet has one or two CAs. */
  private readonly trust = new LRUCache<string, SecureContext>({ max: 16 });

  private readonly patienceMs: number;

  constructor(config: Pick<ClusterConfig, 'systemGroup' | 'exploreTimeout'>) {
    this.patienceMs = (config.exploreTimeout ?? VISIT_SECONDS) * 1000;
    this.types = new KnownTypes(config.systemGroup);
  }

  /** `stop` cuts off the requests that are under way, however long they would hang. */
  async visit<T>(
    access: Access,
    work: (inside: Visit) => Promise<T>,
    patienceMs = this.patienceMs,
    stop?: AbortSignal,
  ): Promise<T> {
    const { uid, addresses, user } = access;
    const others = this.visits.get(uid) ?? 0;
    if (others >= VISITS_AT_ONCE)
      throw new AppError('Unavailable', 'Too many requests are waiting for this control plane. Try again in a moment.');
    const agents = new Map(
      addresses.map((server) => [server, this.agentFor(access, server, { maxSockets: SOCKETS_PER_VISIT })]),
    );
    const life = stop ? childOf(stop) : childOf();
    const deadline = setTimeout(() => life.abort(), patienceMs);
    this.visits.set(uid, others + 1);

    const { token } = user;
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const limits = {
      signal: life.signal,
      maxBytes: MAX_ANSWER_BYTES,
      timeoutMs: Math.min(2 * patienceMs, LONGEST_CALL_MS),
    };
    let hasWritten = false;
    const before = (call: KubeCall): Promise<void> | undefined => {
      hasWritten ||= isWrite(call) && !TOKEN_REQUEST.test(call.path);
      return access.pace?.();
    };
    const clients = [...agents].map(
      ([server, agent]) =>
        new KubeClient(
          { server, credentials: async () => ({ agent, headers }), forget() {} },
          'user',
          limits,
          true,
          before,
        ),
    );
    try {
      const client = await firstToAnswer(clients);
      const address = addresses[clients.indexOf(client)] ?? '';
      return await work({ client, address, mapper: () => this.types.mapperOf(uid, client) });
    } catch (error) {
      stop?.throwIfAborted();
      throw isKubeError(error) ? explain(error, life.signal.aborted ? patienceMs : undefined) : error;
    } finally {
      clearTimeout(deadline);
      life.abort();
      for (const agent of agents.values()) agent.destroy();
      const left = (this.visits.get(uid) ?? 1) - 1;
      if (left > 0) this.visits.set(uid, left);
      else this.visits.delete(uid);
      if (hasWritten) this.written.emit(uid);
    }
  }

  agentFor(access: Access, address: string, pool: AgentOptions): Agent {
    const rejectUnauthorized = !access.unverified?.includes(address);
    return new Agent({ keepAlive: true, ...pool, secureContext: this.tlsFor(access), rejectUnauthorized });
  }

  private tlsFor({ authorities, user }: Access): SecureContext {
    const decode = (data: string | undefined): string | undefined => data && Buffer.from(data, 'base64').toString();
    const [cert, key] = [user['client-certificate-data'], user['client-key-data']].map(decode);
    const ca = [...new Set(authorities)].flatMap((data) => decode(data) || rootCertificates);
    const id = JSON.stringify([authorities, cert, key]);
    const context = this.trust.get(id) ?? createSecureContext({ ca, cert, key });
    this.trust.set(id, context);
    return context;
  }
}

/** In a pod only the internal URL may work, and on a laptop only the external one. */
async function firstToAnswer(clients: KubeClient[]): Promise<KubeClient> {
  if (clients.length === 1 && clients[0]) return clients[0];
  const answers = clients.map((client) =>
    client
      .request({ method: 'GET', path: '/version' })
      .catch(ignoring(401, 403))
      .then(() => client),
  );
  return Promise.any(answers).catch(({ errors }: AggregateError) => {
    throw errors.find((error) => isKubeError(error) && error.status > 0) ?? errors[0];
  });
}

const CODES: Record<number, ErrorCode> = {
  400: 'Invalid',
  404: 'NotFound',
  405: 'Invalid',
  409: 'Conflict',
  413: 'TooLarge',
  422: 'Invalid',
};

/** These are not the management cluster's errors: its 401 would sign the user out. */
function explain({ status, message }: KubeError, waitedMs: number | undefined): AppError {
  const quoted = message.replace(/^Cannot reach the API server: /, '').slice(0, MAX_QUOTED);
  if (status === 0) {
    const cause = waitedMs ? `did not answer within ${waitedMs / 1000} s.` : `cannot be reached: ${quoted}`;
    return new AppError('Unavailable', `The control plane ${cause}`);
  }
  if (status === 401) {
    return new AppError(
      'KubeconfigUnavailable',
      'The control plane refuses the token in its kubeconfig. Rotating its credentials issues a new one.',
    );
  }
  if (status === 403) return new AppError('Forbidden', `The control plane answered 403: ${quoted} ${LATE_ROLES}`);
  if (status === 410)
    return new AppError('Invalid', 'This page has expired. Go back to the first one.', { field: 'cursor' });
  if (status === 413) return new AppError('TooLarge', `The control plane sent too much. ${quoted}`);
  return new AppError(CODES[status] ?? 'Unavailable', `The control plane answered ${status}: ${quoted}`);
}
