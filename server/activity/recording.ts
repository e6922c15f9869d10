import { deedsOf, type Write } from '@/lib/activity/deeds';
import type { Deed } from '@/lib/activity/record';
import type { Context } from '../http/operation';
import { witnesses, type Witness } from './witness';

/** Runs a route, and records whatever it changed or handed out. Every operation passes through here. */
export async function recording({ runtime, caller, request }: Context, run: () => Promise<unknown>): Promise<unknown> {
  const writes: Write[] = [];
  const told: Deed[] = [];
  let succeeded = false;
  // Work that goes on after the reply, such as a migration, keeps the witness.
  let open = true;
  const witness: Witness = {
    wrote: (client, write) => void (open && writes.push({ ...write, asCaller: client === caller.client })),
    told: (deeds) => void (open && told.push(...deeds)),
  };

  try {
    const result = await witnesses.run(witness, run);
    succeeded = !(result instanceof Response) || result.ok;
    return result;
  } finally {
    open = false;
    const { method } = request;
    const path = plainPath(request);
    const who = { at: new Date().toISOString(), user: caller.identity.username, request: `${method} ${path}` };
    const deeds = deedsOf({ method: method === 'HEAD' ? 'GET' : method, path, succeeded, writes, told });
    await runtime.activity.record(deeds.map((deed) => ({ ...who, ...deed })));
  }
}

/** Decoded as the router does, or `%64ev` would get dev's kubeconfig under another name. */
function plainPath(request: Request): string {
  return new URL(request.url).pathname
    .replace(/%[2-7][\da-f]/gi, (escape) => decodeURIComponent(escape))
    .replace(/^\/api\/v1|\/+$/g, '');
}
