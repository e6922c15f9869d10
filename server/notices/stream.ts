import type { Notice } from '@/lib/api/responses';
import { AppError, isAppError } from '@/lib/errors';
import { isVisible, type Visibility } from '@/lib/fleet/query';
import { operation, type Context } from '../http/operation';
import { childOf, sleep } from '../timing';

/** One change brings a few notices, which leave together. A busy fleet's leave no more often than a page refetches. */
const GATHER_MS = 10;
const BATCH_EVERY_MS = 100;
/** Past this many in one batch, a single `fleet` notice stands for them all. */
const MAX_BATCH = 100;
const REVIEW_EVERY_MS = 2_000;
const HEARTBEAT_EVERY_MS = 15_000;
/** A client that leaves this many batches unread has stalled, and is dropped. */
const MAX_UNREAD = 200;

export const streamNotices = operation({
  async run(context) {
    const visibility = await context.caller.visibility();
    const life = childOf(context.runtime.signal);
    if (life.signal.aborted) throw new AppError('Unavailable', 'Planedeck is stopping.');
    const body = new ReadableStream<Uint8Array>(
      { start: (controller) => void feed(context, visibility, controller, life), cancel: () => life.abort() },
      { highWaterMark: MAX_UNREAD },
    );
    return new Response(body, { headers: { 'Content-Type': 'text/event-stream', 'X-Accel-Buffering': 'no' } });
  },
});

async function feed(
  { runtime, request }: Context,
  initial: Visibility,
  controller: ReadableStreamDefaultController<Uint8Array>,
  life: AbortController,
): Promise<void> {
  let visibility = initial;
  const batch = new Set<string>();
  let sentAt = 0;

  const send = (text: string): void => {
    if (life.signal.aborted) return;
    if ((controller.desiredSize ?? 0) > 0) controller.enqueue(Buffer.from(text));
    else life.abort();
  };
  const flush = (): void => {
    send([...batch].map((data) => `data: ${data}\n\n`).join(''));
    batch.clear();
    sentAt = performance.now();
  };
  const queue = (notice: Notice): void => {
    const isLocal = notice.topic === 'control-plane' || notice.topic === 'tenant';
    if (isLocal && !isVisible(visibility, notice.namespace)) return;
    if (batch.size === 0) setTimeout(flush, Math.max(GATHER_MS, sentAt + BATCH_EVERY_MS - performance.now()));
    batch.add(JSON.stringify(isLocal && batch.size >= MAX_BATCH ? { topic: 'fleet' } : notice));
  };

  // Headers leave with the first chunk.
  send('retry: 1000\n: connected\n\n');
  const heartbeat = setInterval(() => send(': still here\n\n'), HEARTBEAT_EVERY_MS);
  const unsubscribe = runtime.notices.subscribe(queue);

  while (!life.signal.aborted && !request.signal.aborted) {
    await sleep(REVIEW_EVERY_MS, life.signal);
    let reviewed: Visibility = new Set();
    try {
      reviewed = await (await runtime.auth.authenticate(request.headers)).visibility();
    } catch (error) {
      if (isAppError(error, 'Unauthenticated')) break;
    }
    if (!isSame(reviewed, visibility)) queue({ topic: 'session' });
    visibility = reviewed;
  }

  life.abort();
  unsubscribe();
  clearInterval(heartbeat);
  try {
    controller.close();
  } catch {
    // The client left first.
  }
}

function isSame(a: Visibility, b: Visibility): boolean {
  if (a === 'all' || b === 'all') return a === b;
  return a.size === b.size && [...a].every((namespace) => b.has(namespace));
}
