import { readFile } from 'node:fs/promises';
import type { OutgoingHttpHeaders } from 'node:http';
import type { Agent } from 'node:https';
import type * as k8s from '@kubernetes/client-node';
import { messageOf } from '@/lib/errors';
import type { Identity } from '@/lib/rbac/subjects';
import { agentFor, basicAuthorization } from './agent';

export interface Credentials {
  agent: Agent;
  headers: OutgoingHttpHeaders;
}

/** An API server, and a way to prove who is calling it. */
export interface Connection {
  server: string;
  credentials(): Promise<Credentials>;
  /** Called on a 401, so that the next request reads a rotated token or runs the exec plugin again. */
  forget(refused: Credentials): void;
}

/** Here and in `User`, data is PEM in base64. No proxy is used but the one named. */
export type ClusterEntry = Partial<k8s.Cluster> & { server: string };

export interface Impersonation extends Identity {
  uid?: string;
  extra?: Record<string, string[]>;
}

/** What a credential plugin or an identity provider hands out. The certificate and key are PEM. */
export interface IssuedCredential {
  token?: string;
  cert?: string;
  key?: string;
  expiresAt?: number;
}

export interface User extends Omit<k8s.User, 'name' | 'exec' | 'authProvider' | 'impersonateUser'> {
  /** Wins over `token`, for as long as it can be read. */
  tokenFile?: string;
  as?: Impersonation;
  /** Never called while an earlier call is under way, or while its answer still holds. */
  issue?(): Promise<IssuedCredential>;
}

/** Files are read again this often, to pick up a rotated token or certificate. */
const FILES_KEPT_MS = 60_000;

export function connect(cluster: ClusterEntry, user: User): Connection {
  let token = user.token?.trim();
  let issued: IssuedCredential | undefined;
  let pool: { agent: Agent; material: string } | undefined;
  let current: { credentials: Credentials; until: number } | undefined;
  let loading: Promise<Credentials> | undefined;

  async function load(): Promise<Credentials> {
    if (user.tokenFile) token = await readToken(user.tokenFile, token);
    const ca = await readPem('certificate authority', cluster.caData, cluster.caFile);
    if (!issued || Date.now() >= (issued.expiresAt ?? Infinity)) issued = await user.issue?.();
    const pems = {
      ca,
      cert: issued?.cert ?? (await readPem('client certificate', user.certData, user.certFile)),
      key: issued?.key ?? (await readPem('client key', user.keyData, user.keyFile)),
    };
    // A connection that is already open would go on as the old certificate's user.
    const material = JSON.stringify(pems);
    if (pool?.material !== material) pool = { agent: agentFor({ ...cluster, ...pems }), material };

    const bearer = issued?.token ?? token;
    if (bearer && /[^ -~]/.test(bearer)) throw new Error('The token holds a line break or a character beyond ASCII.');
    const authorization = bearer
      ? `Bearer ${bearer}`
      : user.username && basicAuthorization(user.username, user.password);
    const headers = { ...(authorization && { Authorization: authorization }), ...(user.as && headersFor(user.as)) };
    const credentials = { agent: pool.agent, headers };
    current = { credentials, until: Math.min(Date.now() + FILES_KEPT_MS, issued?.expiresAt ?? Infinity) };
    return credentials;
  }

  return {
    server: cluster.server.replace(/\/+$/, ''),
    async credentials() {
      if (current && Date.now() < current.until) return current.credentials;
      return (loading ??= load()
        .catch((error: unknown) => {
          issued = undefined;
          throw error;
        })
        .finally(() => (loading = undefined)));
    },
    forget({ agent, headers }) {
      // The refusal of a request that left before a renewal says nothing about the new credentials.
      const latest = current?.credentials;
      if (loading || latest?.agent !== agent || latest.headers.Authorization !== headers.Authorization) return;
      current = issued = undefined;
    },
  };
}

/** A file may be missing or empty for a moment while it is replaced, so the token known before then stands. */
async function readToken(file: string, known: string | undefined): Promise<string> {
  try {
    const token = (await readText('token', file)).trim();
    if (!token) throw new Error(`The token file ${file} is empty.`);
    return token;
  } catch (error) {
    if (known) return known;
    throw error;
  }
}

export async function readPem(what: string, data?: string, file?: string): Promise<string | undefined> {
  if (data) return Buffer.from(data, 'base64').toString();
  return file ? readText(what, file) : undefined;
}

function readText(what: string, file: string): Promise<string> {
  return readFile(file, 'utf8').catch((error: NodeJS.ErrnoException) => {
    throw new Error(`The ${what} file ${file} cannot be read (${error.code ?? messageOf(error)}).`);
  });
}

/** Node sends an array as separate header lines, as the API server wants, and a character as one byte. */
function headersFor({ username, uid, groups, extra = {} }: Impersonation): OutgoingHttpHeaders {
  const asUtf8 = (text: string): string => Buffer.from(text).toString('latin1');
  const escape = (key: string): string => encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
  return {
    'Impersonate-User': asUtf8(username),
    'Impersonate-Group': groups.map(asUtf8),
    ...(uid && { 'Impersonate-Uid': asUtf8(uid) }),
    ...Object.fromEntries(
      Object.entries(extra).map(([key, values]) => [`Impersonate-Extra-${escape(key)}`, values.map(asUtf8)]),
    ),
  };
}

/** Takes the place of the kubeconfig's own impersonation, so that none of its uid, groups or extras reach this user. */
export function withImpersonation(own: Connection, { username, groups }: Identity): Connection {
  const impersonation = headersFor({ username, groups });
  return {
    ...own,
    async credentials() {
      const { agent, headers } = await own.credentials();
      const { Authorization } = headers;
      return { agent, headers: { ...(Authorization && { Authorization }), ...impersonation } };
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
