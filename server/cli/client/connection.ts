import { createClient, type Client } from '@/lib/contract/client';
import { AppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import { ASK_PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import { note } from '../output';
import { noteMismatch } from './mismatch';
import { fetchOutbound } from './outbound';
import { currentServer, Saved } from './saved';

export interface ServerOptions {
  server?: string;
  token?: string;
  namespace?: string;
}

export interface ClientOptions extends ServerOptions {
  output?: 'json';
}

export interface Connection extends Client {
  server: string;
  token: string;
  /** Adds the token, so give it only a URL on `server`. It follows no redirect. */
  fetch: typeof fetch;
}

async function serverOf(options: ServerOptions): Promise<string> {
  const server = options.server ?? (await currentServer());
  if (server) return server;
  throw new AppError(
    'Unauthenticated',
    'You are not signed in. Run "planedeck login URL", or pass --server and --token.',
  );
}

export const notSignedIn = ({ loginCommand }: Saved): AppError =>
  new AppError('Unauthenticated', `You are not signed in. Run "${loginCommand}".`);

/** With the flags, or else the saved login. */
export async function connectToPlanedeck(options: ServerOptions): Promise<Connection> {
  const saved = new Saved(await serverOf(options));
  const token = options.token ?? (await saved.login())?.token;
  if (!token) throw notSignedIn(saved);
  return connectWith(saved, { token, isGiven: options.token !== undefined }, options.namespace);
}

/** For the calls that need no credential, whose refusals say what was wrong themselves. */
export const NO_TOKEN = '(none)';

export function connectWith(
  saved: Saved,
  { token, isGiven }: { token: string; isGiven?: boolean },
  namespace?: string,
): Connection {
  const { server } = saved;
  if (!/^[!-~]+$/.test(token))
    throw new AppError('Invalid', 'The token holds a space or a character that no token has. Copy it again.');

  /** Once a call in the namespace has succeeded, a refusal is no reason to doubt it. */
  let isMember = false;
  const withToken: typeof fetch = async (url, init) => {
    const headers = { ...init?.headers, Authorization: `Bearer ${token}` };
    // Unless a redirect is an error, fetch keeps a copy of the whole body in memory.
    const redirects =
      init?.body instanceof Blob ? ({ redirect: 'error', window: null } as const) : ({ redirect: 'manual' } as const);
    const response = await fetchOutbound(url as string, { ...init, headers, ...redirects });
    noteMismatch(server, response);
    if (response.status === 401 && token !== NO_TOKEN)
      throw new AppError(
        'Unauthenticated',
        isGiven
          ? `${server} does not accept this token. It may have expired.`
          : `Your login has ended. Run "${saved.loginCommand}".`,
      );
    isMember ||= response.ok && response.url.includes(`/namespaces/${namespace}/`);
    const isInDoubt = response.status === 403 && namespace && !isMember;
    if (isInDoubt && !(await response.clone().text()).includes(ASK_PLATFORM_ADMIN))
      note(
        `If "${namespace}" is the right namespace, ask an owner there to do this, or to give you a role that can. "planedeck list" shows yours.`,
      );
    if (
      response.status < 500 &&
      ![204, 405].includes(response.status) &&
      !/json|gzip|yaml|csv|event-stream/.test(response.headers.get('content-type') ?? '')
    )
      throw new AppError(
        'Invalid',
        `What answers at ${server} is not Planedeck's API. Give the URL of the dashboard's first page.`,
      );
    return response;
  };
  return { ...createClient({ baseUrl: server, fetch: withToken }), server, token, fetch: withToken };
}

/** The flag's, or the user's only one. */
export async function namespaceOf(
  { call }: Client,
  given: string | undefined,
  verb: 'list' | 'create' = 'list',
): Promise<string> {
  if (given) return given;
  const { items, total } = await call('GET /namespaces', { query: { verb } });
  if (items[0] && total === 1) return items[0];
  if (total === 0)
    throw new AppError('Forbidden', `You may ${verb} control planes in no namespace. Ask an owner to add you.`);
  throw new AppError(
    'Invalid',
    `Say which namespace with -n: ${items.slice(0, 8).join(', ')}${total > 8 ? ', and others' : ''}.`,
  );
}

/** Connects, and says which control plane a command's name and flags mean. */
export async function locate(
  name: string,
  options: ServerOptions,
  verb?: 'create',
): Promise<[Connection, Required<Ref>]> {
  const connection = await connectToPlanedeck(options);
  return [connection, { namespace: await namespaceOf(connection, options.namespace, verb), name }];
}
