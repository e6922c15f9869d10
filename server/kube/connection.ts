import type { OutgoingHttpHeaders } from 'node:http';
import type { Agent, RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Cluster, User } from '@kubernetes/client-node/dist/config_types.js';
import type { Identity } from '@/lib/rbac/subjects';

export interface Credentials {
  agent: Agent;
  headers: OutgoingHttpHeaders;
}

/** An API server, and a way to prove who is calling it. */
export interface Connection {
  server: string;
  credentials(): Promise<Credentials>;
  /** Called on a 401, so that the next request reads a rotated token or runs the exec plugin again. */
  forget(): void;
}

/** Short enough to pick up a rotated token, long enough that an exec plugin does not run for every request. */
const CREDENTIALS_KEPT_MS = 60_000;

/** Takes credentials from the client library, but keeps its agent alive: the library handshakes for every request. */
export function connect(
  cluster: Omit<Cluster, 'name' | 'skipTLSVerify'> & Partial<Cluster>,
  user: Omit<User, 'name'>,
): Connection {
  let kubeconfig: KubeConfig | undefined;
  let pool: { agent: Agent; material: string } | undefined;
  let cached: { credentials: Promise<Credentials>; at: number } | undefined;

  async function load(): Promise<Credentials> {
    if (!kubeconfig) {
      kubeconfig = new KubeConfig();
      kubeconfig.loadFromClusterAndUser(
        { name: 'cluster', skipTLSVerify: false, ...cluster },
        { ...user, name: 'user' },
      );
    }
    const options: RequestOptions = {};
    await kubeconfig.applyToHTTPSOptions(options);
    const material = `${String(options.ca)}${String(options.cert)}`;
    if (pool?.material !== material)
      pool = { agent: Object.assign(options.agent as Agent, { keepAlive: true }), material };
    return { agent: pool.agent, headers: (options.headers ?? {}) as OutgoingHttpHeaders };
  }

  // The library keeps a token of its own, from a file or a plugin, whether or not it still works.
  const forget = (): void => (cached = kubeconfig = undefined);
  return {
    server: cluster.server.replace(/\/+$/, ''),
    forget,
    credentials() {
      if (!cached || Date.now() - cached.at > CREDENTIALS_KEPT_MS) {
        cached = { credentials: load(), at: Date.now() };
        cached.credentials.catch(forget);
      }
      return cached.credentials;
    },
  };
}

/** Node sends an array as separate header lines, as the API server wants, and a character as one byte. */
export function withImpersonation(own: Connection, { username, groups }: Identity): Connection {
  const asUtf8 = (text: string): string => Buffer.from(text).toString('latin1');
  const impersonation = { 'Impersonate-User': asUtf8(username), 'Impersonate-Group': groups.map(asUtf8) };
  return {
    ...own,
    async credentials() {
      const { agent, headers } = await own.credentials();
      return { agent, headers: { ...headers, ...impersonation } };
    },
  };
}

/** `anonymous` must hold no client certificate: the API server would believe that, and ignore the token. */
export function withToken(anonymous: Connection, token: () => Promise<string>): Connection {
  return {
    server: anonymous.server,
    forget: () => undefined,
    credentials: async () => ({
      agent: (await anonymous.credentials()).agent,
      headers: { Authorization: `Bearer ${await token()}` },
    }),
  };
}
