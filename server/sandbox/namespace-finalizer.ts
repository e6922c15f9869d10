import { keyOf, type KubeObject } from '@/lib/kube/object';
import { NAMESPACES, resourcePath, typeMeta } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { Reflector } from '../kube/reflector';

const RECHECK_MS = 1_000;

/** Without kube-controller-manager a deleted namespace would stay Terminating for ever. This empties and removes it. */
export function finalizeNamespaces(client: KubeClient, signal: AbortSignal): Promise<void> {
  const namespaces = new Store<KubeObject>();

  async function collectionsIn(namespace: string): Promise<string[]> {
    const mapper = await client.mapper();
    if (mapper.unavailable.length > 0) throw new Error(`${mapper.unavailable.join(', ')} cannot be emptied.`);
    return mapper
      .preferred()
      .filter(({ scope, verbs }) => scope === 'Namespaced' && verbs.includes('deletecollection'))
      .map((type) => resourcePath(type, { namespace }));
  }

  async function reconcile(name: string): Promise<number | void> {
    const metadata = namespaces.get({ name })?.metadata;
    if (!metadata?.deletionTimestamp) return;
    let emptied = true;
    for (const path of await collectionsIn(name)) {
      const { items } = await client.request<{ items?: unknown[] | null }>({ method: 'DELETE', path });
      if (items?.length) emptied = false;
    }
    if (!emptied) return RECHECK_MS;
    const body = { ...typeMeta(NAMESPACES), metadata, spec: { finalizers: [] } };
    await client
      .request({ method: 'PUT', path: resourcePath(NAMESPACES, { name }, 'finalize'), body })
      .catch(ignoring(404));
  }

  const queue = new WorkQueue('finalizing a namespace', reconcile, { signal, concurrency: 2 });
  observe(namespaces, signal, ({ metadata }) => queue.add(keyOf(metadata)));
  return new Reflector(client, NAMESPACES, namespaces).run(signal);
}
