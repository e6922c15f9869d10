import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Audited } from '@/lib/access/audit';
import { objectNameIn } from '@/lib/access/object-name';
import { MEGABYTE } from '../../http/body';

/** A little over what etcd stores of one object. */
const MAX_NAMED_BYTES = 2 * MEGABYTE;

/** Tells `log` of a request once, however that ends. Give the server's answer to the function that this returns. */
export function auditor(
  request: IncomingMessage,
  response: ServerResponse,
  audited: Audited,
  log: (audited: Audited) => void,
): (answer: IncomingMessage) => void {
  let isLogged = false;
  const finish = (): void => {
    if (!isLogged) log(audited);
    isLogged = true;
  };
  response.once('close', finish);

  const { verb, target } = audited;
  const unnamed = verb === 'create' && !target?.name ? target : undefined;
  if (unnamed) delete request.headers['accept-encoding'];
  return (answer) => {
    audited.status = answer.statusCode;
    if (!unnamed || answer.statusCode !== 201) return finish();
    const chunks: Buffer[] = [];
    let size = 0;
    answer.on('data', (chunk: Buffer) => (size += chunk.length) <= MAX_NAMED_BYTES && chunks.push(chunk));
    answer.once('end', () => {
      audited.target = { ...unnamed, name: objectNameIn(Buffer.concat(chunks)) };
      finish();
    });
  };
}
