import { createClient, type Client } from '@/lib/contract/client';
import { AppError, messageOf } from '@/lib/errors';
import { note } from '../output';
import { currentFile, load, loginFile } from './saved';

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
}

export async function serverOf(options: ServerOptions): Promise<string> {
  const server = options.server ?? (await load<{ server: string }>(currentFile()))?.server;
  if (server) return server;
  throw new AppError(
    'Unauthenticated',
    'You are not signed in. Run "planedeck login URL", or pass --server and --token.',
  );
}

/** With the flags, or else the saved login. */
export async function connectToPlanedeck(options: ServerOptions): Promise<Connection> {
  const server = await serverOf(options);
  const token = options.token ?? (await load<{ token: string }>(loginFile(server)))?.token;
  const remedy = `Run "planedeck login ${server}".`;
  if (!token) throw new AppError('Unauthenticated', `You are not signed in. ${remedy}`);
  if (!/^[!-~]+$/.test(token))
    throw new AppError('Invalid', 'The token holds a space or a character that no token has. Copy it again.');

  const withToken: typeof fetch = async (url, init) => {
    const headers = { ...init?.headers, Authorization: `Bearer ${token}` };
    const response = await fetch(url, { ...init, headers, redirect: 'manual' }).catch(({ cause }: Error) => {
      const hint = /certificate/i.test(messageOf(cause)) ? 'Name its CA in NODE_EXTRA_CA_CERTS.' : 'Check the URL.';
      throw new AppError('Unavailable', `${server} cannot be reached: ${messageOf(cause).trim()}. ${hint}`);
    });
    if (response.status === 401)
      throw new AppError(
        'Unauthenticated',
        options.token
          ? `${server} does not accept this token. It may have expired.`
          : `Your login has ended. ${remedy}`,
      );
    if (response.status === 403 && options.namespace)
      note(
        `Check the namespace "${options.namespace}": "planedeck list" shows yours. An owner can give you a role there.`,
      );
    if (response.status < 500 && response.status !== 204 && !response.headers.get('content-type')?.includes('json'))
      throw new AppError(
        'Invalid',
        `What answers at ${server} is not Planedeck's API. Give the URL of the dashboard's first page.`,
      );
    return response;
  };
  return { ...createClient({ baseUrl: server, fetch: withToken }), server };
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
