import { isWrite } from '@/server/kube/client';
import { requestScope } from '@/server/process/request-scope';

/** Planedeck's own bookkeeping. A change to the record of tenants is a user's, so it is not among these. */
const INTERNAL = /\/namespaces\/planedeck-system\/(leases|secrets|configmaps(?!\/tenants(-|$)))/;

/** The same clients, and by request id a write that each request has made through them. */
export function noteWrites(clients) {
  const writes = new Map<string, string>();
  function noting(client) {
    const send = client.revalidate.bind(client);
    client.revalidate = async (call) => {
      const request = requestScope.getStore();
      const answer = await send(call);
      const version = call.body?.metadata?.resourceVersion;
      const changedNothing = version && version === answer?.body.metadata?.resourceVersion;
      if (request?.user && isWrite(call) && !INTERNAL.test(call.path) && !changedNothing)
        writes.set(request.id, `${call.method} ${call.path}`);
      return answer;
    };
    return client;
  }
  const asToken = (token) => noting(clients.asToken(token));
  return { writes, clients: { ...clients, service: noting(clients.service), asToken } };
}

/** The writes of requests that succeeded and left no activity. */
export function unrecorded(writes: Map<string, string>, log: string) {
  const idsOf = (pattern: RegExp) => new Set([...log.matchAll(pattern)].map(([, id]) => id));
  const recorded = idsOf(/ info activity requestId="(.*?)"/g);
  const succeeded = idsOf(/ info request requestId="(.*?)".* status=2\d\d /g);
  return [...writes].filter(([id]) => succeeded.has(id) && !recorded.has(id)).map(([, write]) => write);
}
