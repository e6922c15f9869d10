import { afterAll, beforeAll, expect, it } from 'vitest';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { createWithNamespace } from '@/server/kube/create';
import { Reflector } from '@/server/kube/reflector';
import { finalizeNamespaces } from '@/server/sandbox/namespace-finalizer';
import { VirtualClusters } from '@/server/sandbox/virtual-clusters';
import { startCluster } from './support/cluster';

let cluster;
const life = new AbortController();

beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => {
  life.abort();
  return cluster?.stop();
});

it('finalizes namespaces without kube-controller-manager', async () => {
  finalizeNamespaces(cluster.admin, life.signal);
  const { metadata } = await createWithNamespace(cluster.admin, CONFIG_MAPS, {
    metadata: { namespace: 'doomed', name: 'inside' },
  });
  await cluster.admin.delete(NAMESPACES, { name: 'doomed' });
  await expect.poll(() => cluster.admin.get(NAMESPACES, { name: 'doomed' })).toBeUndefined();
  expect(await cluster.admin.get(CONFIG_MAPS, metadata)).toBeUndefined();
});

it("stops virtual clusters past the cap and when idle, and destroys exactly one path's keys", async () => {
  const { etcd } = cluster.kubernetes;
  const clusters = new VirtualClusters(cluster.kubernetes, { running: 1, idleMs: 3_000 });
  expect(await clusters.borrow('dev')).toBeUndefined();

  const [first, second] = await Promise.all(['dev', 'dev-2'].map((path) => clusters.borrow(path, { create: true })));
  expect(clusters.runningPaths()).toHaveLength(2);
  first.release();
  await expect.poll(() => clusters.runningPaths(), { timeout: 2_000 }).toEqual(['dev-2']);
  second.release();
  await expect.poll(() => clusters.runningPaths()).toEqual([]);

  const neighbour = await etcd.countKeys('/registry/clusters/dev-2/');
  expect(Math.min(neighbour, await etcd.countKeys('/registry/clusters/dev/'))).toBeGreaterThan(50);
  await clusters.destroy('dev');
  expect(await etcd.countKeys('/registry/clusters/')).toBe(neighbour);
  expect(await cluster.admin.get(NAMESPACES, { name: 'default' })).toBeDefined();
});

it('relists once when a watch has expired, and drops what was deleted in the gap', async () => {
  const namespace = 'default';
  const store = new Store();
  const { metadata } = await cluster.admin.create(CONFIG_MAPS, { metadata: { namespace, name: 'in-the-gap' } });
  let lists = 0;
  const counting = Object.assign(Object.create(cluster.admin), {
    list: (...args) => (lists++, cluster.admin.list(...args)),
  });
  const reflector = new Reflector(counting, CONFIG_MAPS, store, { namespace });

  const first = new AbortController();
  const paused = reflector.run(first.signal);
  await expect.poll(() => store.get(metadata)).toBeDefined();
  first.abort();
  await paused;

  // A restarted API server has no history from before its start, so the old resourceVersion gets a 410.
  await cluster.admin.delete(CONFIG_MAPS, metadata);
  await cluster.kubernetes.apiServer.process.stop();
  await cluster.kubernetes.restartApiServer();
  reflector.run(life.signal);
  await expect.poll(() => [store.get(metadata), reflector.state]).toEqual([undefined, 'live']);
  expect(lists).toBe(2);
});
