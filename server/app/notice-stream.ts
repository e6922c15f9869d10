import type { ServerResponse } from 'node:http';
import { isDeepStrictEqual } from 'node:util';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { AppError, isAppError } from '@/lib/errors';
import { noticesFor, type Notice } from '@/lib/fleet/notices';
import type { Visibility } from '@/lib/fleet/query';
import { memoize } from '@/lib/memoize';
import type { Context, ReadContext } from '../cluster/cluster';
import { childOf, sleep } from '../process/timing';
import type { SignInExchange } from '../sign-in/handlers';

const REVIEW_EVERY_MS = 2_000;
const HEARTBEAT_EVERY_MS = 15_000;
/**
 * A client that has stopped reading looks alive until the kernel's buffers, of several megabytes, are full. So a
 * stream ends after this much, or up to half as much again, and only a client that reads will connect again.
 */
const BUDGET_BYTES = 1_000_000;

type Exchange = Context & SignInExchange & { outgoing: ServerResponse };

/** It writes to the response itself. Hono's writer keeps a promise for each chunk until the stream ends. */
export async function streamNotices(exchange: Exchange): Promise<Response> {
  const { cluster, actor, request, outgoing, signal } = exchange;
  const opened = await cluster.openList(actor, { evenIfLoading: true });
  if (cluster.signal.aborted) throw new AppError('Unavailable', 'Planedeck is stopping.');
  outgoing.writeHead(200, { 'Content-Type': 'text/event-stream', 'X-Accel-Buffering': 'no', Connection: 'close' });
  if (request.method === 'HEAD') outgoing.end();
  else void feed(exchange, opened, childOf(cluster.signal, ...(signal ? [signal] : [])));
  return RESPONSE_ALREADY_SENT;
}

async function feed({ auth, request, outgoing }: Exchange, opened: ReadContext, life: AbortController): Promise<void> {
  let { visibility } = opened;
  let stamp = opened.actor.rightsStamp();
  let isSettling = false;
  let budget = BUDGET_BYTES * (1 + Math.random() / 2);

  const send = (text: string): void => {
    if (life.signal.aborted || text === '') return;
    outgoing.write(text);
    budget -= text.length;
    if (budget <= 0) life.abort();
  };
  const tell = (notices: Notice[]): void => send(notices.map(eventOf).join(''));

  // Headers leave with the first chunk.
  send('retry: 1000\n: connected\n\n');
  const heartbeat = setInterval(() => send(': still here\n\n'), HEARTBEAT_EVERY_MS);
  opened.services.notices.streams.add((batch) => tell(noticesFor(visibility, batch)), life.signal);

  while (!life.signal.aborted) {
    await sleep(REVIEW_EVERY_MS, life.signal);
    if (life.signal.aborted) break;
    let reviewed: Visibility = new Set();
    try {
      reviewed = await (await auth.authenticate(request.headers)).visibility();
    } catch (error) {
      if (isAppError(error, 'Unauthenticated')) break;
    }
    const restamped = opened.actor.rightsStamp();
    const isRebound = !isDeepStrictEqual(restamped, stamp);
    if (isRebound || isSettling || !isDeepStrictEqual(reviewed, visibility)) tell([{ topic: 'session' }]);
    // The API server's authorizer may hear of a binding after Planedeck does, so the page is told once more.
    isSettling = isRebound;
    [visibility, stamp] = [reviewed, restamped];
  }

  life.abort();
  clearInterval(heartbeat);
  outgoing.end();
}

/** Hundreds of streams may send the same notice. */
const eventOf = memoize((notice: Notice) => `data: ${JSON.stringify(notice)}\n\n`);
