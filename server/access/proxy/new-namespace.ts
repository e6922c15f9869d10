import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request as send } from 'node:https';
import { headersToServer } from '@/lib/access/headers';
import { objectNameIn } from '@/lib/access/object-name';
import { AppError } from '@/lib/errors';
import { MEGABYTE, readBytes } from '../../http/body';
import type { Upstream } from '../../shared-server/upstreams';

/** A little over what an API server takes. */
const MAX_BODY_BYTES = 4 * MEGABYTE;

/** What a dry run of a namespace's creation showed: the name that it would get, or else the server's refusal. */
export type DryRunOutcome = { body: Uint8Array } & (
  { name: string; refusal?: never } | { name?: never; refusal: IncomingMessage }
);

/**
 * The name is in the body, as JSON, YAML, protobuf or CBOR, and a parser here could read it otherwise than the server
 * does. So the server is sent the same body as a dry run, and says what the name is.
 */
export async function dryRunNamespace(
  request: IncomingMessage,
  { address, agent, token }: Upstream,
  signal: AbortSignal,
): Promise<DryRunOutcome> {
  const body = await readBytes(request, MAX_BODY_BYTES);
  const asked = { ...request.headers, accept: 'application/json', 'content-length': String(body.length) };
  delete asked['accept-encoding'];
  const path = `${address.pathname}/api/v1/namespaces?dryRun=All`;
  const outgoing = send(address, { method: 'POST', path, headers: headersToServer(asked, token), agent, signal });
  // An error after the answer has begun shows on the answer.
  outgoing.on('error', () => undefined).end(body);
  const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
  if ((answer.statusCode ?? 0) >= 400) return { body, refusal: answer };
  const name = objectNameIn(await readBytes(answer, MAX_BODY_BYTES));
  if (!name)
    throw new AppError('Unavailable', "The control plane did not say what the namespace's name would be. Try again.");
  return { body, name };
}
