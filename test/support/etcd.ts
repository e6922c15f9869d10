import { readFileSync } from 'node:fs';
import { Agent, fetch } from 'undici';

/** Values by key, both in base64. */
export type Contents = Map<string, string>;

/** etcd takes 128 operations and 1.5 MB in one. */
const KEYS_PER_TRANSACTION = 50;

/** Reads and writes a real etcd whole, through its JSON gateway. */
export function etcdAt(url: string, pki) {
  const [ca, cert, key] = [pki.caFile, pki.admin.certFile, pki.admin.keyFile].map((file) => readFileSync(file));
  const dispatcher = new Agent({ connect: { ca, cert, key } });
  async function call(operation: string, body) {
    const reply = await fetch(`${url}/v3/kv/${operation}`, { method: 'POST', body: JSON.stringify(body), dispatcher });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  }

  return {
    /** All but the keys that match. */
    async read(leftOut: RegExp): Promise<Contents> {
      const { kvs } = await call('range', { key: btoa('/'), range_end: btoa('0') });
      return new Map(kvs.filter(({ key }) => !leftOut.test(atob(key))).map(({ key, value }) => [key, value]));
    },
    /** Turns the contents `from` into the contents `to`. */
    async change(from: Contents, to: Contents) {
      const operations = [
        ...[...from.keys()].filter((key) => !to.has(key)).map((key) => ({ request_delete_range: { key } })),
        ...[...to]
          .filter(([key, value]) => from.get(key) !== value)
          .map(([key, value]) => ({ request_put: { key, value } })),
      ];
      while (operations.length > 0) await call('txn', { success: operations.splice(0, KEYS_PER_TRANSACTION) });
    },
  };
}
