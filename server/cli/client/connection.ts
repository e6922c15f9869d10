import { createClient, type Client } from '@/lib/contract/client';
import { AppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import { NO_NAMESPACE } from '@/lib/paths';
import { tenantToAsk } from '@/lib/rbac/roles';
import { note } from '../output';
import { noteMismatch } from './mismatch';
import { fetchOutbound } from './outbound';
import { currentServer, Saved, type Login } from './saved';
import { announce, onThisServer } from './servers';

export interface ServerOptions {
  /** An origin. `withServerResolved` has looked up a name by now. */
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

/** Connects with --server and --token, or else with the saved login. */
export async function connectToPlanedeck(options: ServerOptions): Promise<Connection> {
  const saved = new Saved(await serverOf(options));
  await announce(saved.server);
  const credential = options.token === undefined ? await saved.login() : { token: options.token, isGiven: true };
  if (!credential?.token) throw notSignedIn(saved);
  return connectWith(saved, credential, options.namespace);
}

/** For the calls that need no credential, whose refusals say what was wrong themselves. */
export const NO_TOKEN = '(none)';

type Credential = Login & { isGiven?: boolean };

function whyRefused({ server, loginCommand }: Saved, { token, isGiven, pipeline }: Credential): string {
  // Without the flag, that command would wait for a browser.
  if (pipeline)
    return `This job's login has ended, because it lasts only an hour or because its pipeline was removed. Run "${loginCommand} --pipeline ${pipeline}".`;
  if (!isGiven) return `Your login has ended. Run "${loginCommand}".`;
  const source =
    token === process.env.PLANEDECK_TOKEN?.trim()
      ? ' It is from PLANEDECK_TOKEN, so change or unset that variable.'
      : '';
  return `${server} does not accept this token. It may have expired.${source}`;
}

/** A mistyped name gets the same refusal as someone else's tenant, so the server cannot say which it was. */
function doubt(name: string, what: string, lister: string): string {
  return `Check that "${name}" is the right ${what}. "planedeck ${lister}${onThisServer()}" shows yours.`;
}

export function connectWith(saved: Saved, credential: Credential, namespace?: string): Connection {
  const { server } = saved;
  const { token } = credential;
  if (!/^[!-~]+$/.test(token))
    throw new AppError(
      'Invalid',
      'The token contains a space or another character that is not allowed. Copy it again.',
    );

  /** Once a call in the namespace has succeeded, a refusal is no reason to doubt it. */
  let isMember = false;
  const withToken: typeof fetch = async (url, init) => {
    const headers = { ...init?.headers, Authorization: `Bearer ${token}` };
    // Unless a redirect is an error, fetch keeps a copy of the whole body in memory.
    const isLarge = init?.body instanceof Blob || init?.body instanceof ReadableStream;
    const redirects = isLarge ? ({ redirect: 'error', window: null } as const) : ({ redirect: 'manual' } as const);
    const response = await fetchOutbound(url as string, { ...init, headers, ...redirects });
    noteMismatch(server, response);
    if (response.status === 401 && token !== NO_TOKEN)
      throw new AppError('Unauthenticated', whyRefused(saved, credential));
    isMember ||= response.ok && response.url.includes(`/namespaces/${namespace}/`);
    const refusal = response.status === 403 && !isMember ? await response.clone().text() : undefined;
    if (refusal !== undefined && (tenantToAsk(refusal) || !/\bAsk an? /.test(refusal))) {
      const [, tenant] = /\/api\/v1\/tenants\/([^/?]+)/.exec(response.url) ?? [];
      if (namespace) note(doubt(namespace, 'namespace', 'list'));
      else if (tenant && refusal.includes(` in ${tenant}.`) && refusal.includes('You need the permission'))
        note(doubt(tenant, 'tenant', 'tenants'));
    }
    if (
      response.status < 500 &&
      ![204, 405].includes(response.status) &&
      !/json|gzip|yaml|csv|event-stream/.test(response.headers.get('content-type') ?? '')
    )
      throw new AppError(
        'Invalid',
        `The server at ${server} is not Planedeck's API. Give the URL of the dashboard's home page.`,
      );
    return response;
  };
  return { ...createClient({ baseUrl: server, fetch: withToken }), server, token, fetch: withToken };
}

/** The namespace that -n gives, or else the user's only namespace. */
export async function namespaceOf(
  { call }: Client,
  given: string | undefined,
  verb: 'list' | 'create' = 'list',
): Promise<string> {
  if (given) return given;
  const { items, total } = await call('GET /namespaces', { query: { verb } });
  if (items[0] && total === 1) return items[0];
  if (total === 0)
    throw new AppError(
      'Forbidden',
      `There is no namespace where you may ${verb} control planes. Ask an owner of your team's tenant to add you.`,
    );
  throw whichOf(items, total);
}

/** The namespace that has a control plane of this name. A command that changes one does not guess, and uses `locate`. */
export async function homeOf(client: Client, name: string): Promise<string> {
  const { items, nextCursor } = await client.call('GET /control-planes', { query: { q: name } });
  if (nextCursor) return namespaceOf(client, undefined);
  const homes = items.filter((row) => row.name === name).map(({ namespace }) => namespace || NO_NAMESPACE);
  if (homes.length > 1) throw whichOf(homes);
  if (homes[0]) return homes[0];
  throw new AppError(
    'NotFound',
    `You can see no control plane named "${name}". "planedeck list${onThisServer()}" shows them all.`,
  );
}

function whichOf(namespaces: string[], total = namespaces.length): AppError {
  const some = namespaces.slice(0, 8).join(', ');
  return new AppError('Invalid', `Say which namespace with -n: ${some}${total > 8 ? ', and others' : ''}.`);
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
