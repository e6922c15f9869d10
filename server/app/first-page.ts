import type { IncomingMessage, ServerResponse } from 'node:http';
import type { HttpBindings } from '@hono/node-server';
import { API_ROOT } from '@/lib/contract/call';
import type { Session } from '@/lib/contract/session';
import type { FleetResponse } from '@/lib/fleet/api';
import { FIRST_PAGE_HEADER, type FirstPage } from '@/lib/fleet/first-page';
import type { Pages } from './front';

const FLEET_PAGE = '/control-planes';
/** A slow cluster must not hold the page up. After this it is sent without rows, and asks for them itself. */
const MAX_WAIT_MS = 200;

type Api = (request: Request, bindings: HttpBindings) => Response | Promise<Response>;

/** Puts the fleet page's rows into its HTML. They come from the API with the request's own sign-in, rights and limits. */
export function withFirstPage(api: Api, pages: Pages['handle']): Pages['handle'] {
  return async (request, response) => {
    // It is always set, to replace any that the client sent.
    request.headers[FIRST_PAGE_HEADER] = wantsRows(request) ? await inTime(firstPage(api, request, response)) : '';
    return pages(request, response);
  };
}

/** A page that is already running asks for its rows itself when it navigates, which Next.js marks with `rsc`. */
function wantsRows({ method, url = '', headers }: IncomingMessage): boolean {
  return method === 'GET' && url.split('?', 1)[0] === FLEET_PAGE && !headers.rsc;
}

async function firstPage(api: Api, incoming: IncomingMessage, outgoing: ServerResponse): Promise<string> {
  // The API frees a user's turn when the response closes, which must therefore be still to come.
  if (outgoing.destroyed) return '';
  const headers = Object.entries(incoming.headers).map(([name, value]): [string, string] => [name, String(value)]);
  async function get<Reply>(path: string): Promise<Reply | undefined> {
    const request = new Request(`http://${incoming.headers.host}${API_ROOT}${path}`, { headers });
    const reply = await api(request, { incoming, outgoing });
    return reply.ok ? ((await reply.json()) as Reply) : undefined;
  }
  const [list, session] = await Promise.all([get<FleetResponse>(incoming.url ?? ''), get<Session>('/session')]);
  // The page explains a refusal, an empty list or a stale one once its script has started.
  if (!list?.items.length || list.stale || !session) return '';
  const json = JSON.stringify({ list, maySelect: session.denied.create === null } satisfies FirstPage);
  // A header holds only ASCII.
  return json.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function inTime(page: Promise<string>): Promise<string> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, MAX_WAIT_MS, '');
    void page.then(resolve, () => resolve('')).finally(() => clearTimeout(timer));
  });
}
