import { splitRoute } from '@/lib/contract/call';
import { errorOf, urlOf, type CallInput, type Route } from '@/lib/contract/client';
import { changeFleet } from './fixtures';
import { READERS, type Lab, type Reader } from './lab';
import { medianOf, type Timing } from './results';

/** One request. `after` runs once the clock has stopped, with the JSON reply, or with none if the request failed. */
export type Request<R extends Route> = CallInput<R> & {
  headers?: Record<string, string>;
  after?(reply?: { id: string }): unknown;
};

export interface Sample<R extends Route> {
  /** A `read` has the target. A `whole read` has none, since it is a file or a pass over everything. */
  kind: 'read' | 'whole read' | 'write' | 'dry run';
  readers: Reader[];
  /** Makes whatever the call needs, before each round. */
  prepare(lab: Lab): Request<R> | Promise<Request<R>>;
}

/** Some calls answer 200, and refuse in their reply. */
function refusalIn(reply: Record<string, unknown>): unknown {
  const items = (Array.isArray(reply.items) ? reply.items : []) as Record<string, unknown>[];
  const blockers = Array.isArray(reply.blockers) ? reply.blockers : [];
  if (reply.forbidden || reply.off) return reply;
  return blockers[0] ?? items.find(({ outcome, error }) => outcome === 'refused' || error);
}

/** From sending the request until the whole reply has arrived, or for a stream its first bytes. */
async function timeRequest<R extends Route>(lab: Lab, route: R, request: Request<R>, reader: Reader): Promise<number> {
  const { body } = request as { body?: unknown };
  const isJson = body !== undefined && !(body instanceof Blob);
  const headers = {
    ...(isJson && { 'Content-Type': 'application/json' }),
    ...(request.headers ?? { Authorization: `Bearer ${lab.server.tokens[READERS[reader]]}` }),
  };
  const options = { method: splitRoute({ route })[0], headers, body: isJson ? JSON.stringify(body) : body };
  let reply;
  try {
    const began = performance.now();
    const response = await fetch(lab.server.url + urlOf(route, request), options);
    if (!response.ok) throw new Error(`As ${reader}, it got ${response.status}: ${(await errorOf(response)).message}`);
    const type = response.headers.get('content-type') ?? '';
    const stream = type.includes('event-stream') ? response.body?.getReader() : undefined;
    const text = stream ? await stream.read().then(() => '') : await response.text();
    const time = performance.now() - began;
    await stream?.cancel();
    reply = type.includes('json') ? JSON.parse(text) : undefined;
    const refusal = reply && refusalIn(reply);
    if (refusal) throw new Error(`As ${reader}, it was refused: ${JSON.stringify(refusal).slice(0, 400)}`);
    return time;
  } finally {
    await request.after?.(reply);
  }
}

export async function timeCall<R extends Route>(lab: Lab, route: R, sample: Sample<R>): Promise<Timing[]> {
  const { kind, readers } = sample;
  const timings: Timing[] = [];
  for (const reader of readers) {
    const round = async (before?: (lab: Lab) => Promise<void>): Promise<number> => {
      const request = await sample.prepare(lab);
      await before?.(lab);
      return timeRequest(lab, route, request, reader);
    };
    const time = await medianOf(round);
    const afterChange = kind === 'read' ? await medianOf(() => round(changeFleet)) : undefined;
    timings.push({ how: `${kind}, ${reader}`, time, afterChange });
  }
  return timings;
}
