import { expect, test } from 'vitest';
import { NAMESPACES } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { secondsOf } from '@/lib/usage/days';
import { CLOCK_FORMAT, SHARD_FORMAT, shardOf } from '@/lib/usage/record';
import { Records } from '@/server/cluster/records';
import { nowInSeconds } from '@/server/usage/history';
import { cp } from '../support/api';
import { admin, cluster, full, kube, olga, plain, useWorld } from './world';

useWorld();

const rowOf = async (api, name) => (await api.get(`/usage?namespace=search&name=${name}`)).body.items[0];

test('a deleted control plane keeps its hours, counted once however many replicas saw it go', async () => {
  const { metadata } = await kube.create(CONTROL_PLANES, {
    metadata: { namespace: 'search', name: 'brief' },
    spec: {},
  });
  await expect.poll(async () => (await rowOf(olga, 'brief'))?.hours, { timeout: 10_000 }).toBeGreaterThan(0);
  expect((await admin.delete(cp('search', 'brief'))).status).toBeLessThan(300);
  for (const { manager, services } of [plain, full]) {
    await expect.poll(() => manager.fleet.controlPlanes.get(metadata)).toBeUndefined();
    await services.usageHistory.flush();
  }
  const { deleted, bytes, hours } = await rowOf(olga, 'brief');
  expect([deleted, bytes, hours > 0]).toEqual([true, null, true]);
  const [{ lines }] = await new Records(kube, SHARD_FORMAT)
    .read(shardOf('search', 'brief'))
    .then((shard) => shard.filter(({ namespace }) => namespace === 'search'));
  const seconds = lines[0].days.split(',').reduce((sum, value, at) => sum + (at % 5 === 2 ? Number(value) : 0), 0);
  expect(seconds).toBe(lines[0].endedAt - secondsOf(metadata.creationTimestamp));
});

test('one that went while Planedeck was down counts until it was last seen', async () => {
  await Promise.all([plain.stop(), full.stop()]);
  const now = nowInSeconds();
  const { uid } = (await kube.get(NAMESPACES, { name: 'search' })).metadata;
  const lines = [{ name: 'unseen', runningSince: now - 10 * 3600, first: 0, days: '' }];
  await new Records(kube, SHARD_FORMAT).change(shardOf('search', 'unseen'), () => [
    { namespace: 'search', uid, lines },
  ]);
  await new Records(kube, CLOCK_FORMAT).change('', () => ({ since: now - 10 * 3600, seenAt: now - 3 * 3600 }));

  const again = await cluster.app([]);
  await expect.poll(() => again.services.usageHistory.clock?.seenAt, { timeout: 30_000 }).toBeGreaterThanOrEqual(now);
  expect(await rowOf(again.as('olga'), 'unseen')).toMatchObject({ deleted: true, hours: 7 });
});
