import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { CONFIG_MAPS, CRDS } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { waitUntil } from '@/server/process/timing';
import { measureInside } from '@/server/snapshots/measure';
import { checkedAccess } from '@/server/shared-server/access';
import { addCrd, crdVersions } from '../support/inside';
import { access, admin, ask, one, owner, reader, replica, sandbox, startReplica, two, via, viewer } from './world';

const [ONE, TWO] = [
  { namespace: 'team-a', name: 'one' },
  { namespace: 'team-b', name: 'two' },
];
const sizeIn = (measurement, type: string) => measurement.types.find((each) => each.type === type);

/** A replica that may reach both control planes. The usual one reaches only `one`. */
let measurer;

/** As the first replica gives it, once it has one that began after this call. */
async function nextMeasurement(plane, ref = undefined) {
  const since = new Date().toISOString();
  if (ref) measurer.services.meter.measureSoon(await sandbox.admin.get(CONTROL_PLANES, ref));
  const read = async () => (await admin.get(plane.path)).body.measurement;
  await waitUntil('a measurement', async () => (await read())?.measuredAt >= since);
  return read();
}

describe('measuring', () => {
  let gauges;
  beforeAll(async () => {
    measurer = await startReplica('--allow-origin', new URL(readKubeconfig(two.kubeconfig).cluster.server).origin);
    gauges = await addCrd(two.client, 'Gauge', 'measured.example.com');
    await addCrd(one.client, 'Dial', 'measured.example.com');
    await Promise.all([nextMeasurement(one, ONE), nextMeasurement(two, TWO)]);
    return async () => {
      await measurer.stop();
      await two.client.delete(CRDS, { name: 'gauges.measured.example.com' });
      await one.client.delete(CRDS, { name: 'dials.measured.example.com' });
    };
  });

  test('writes through one replica are measured in bytes, and the other replica says so', async () => {
    const before = sizeIn((await owner.get(one.path)).body.measurement, 'configmaps');
    const granted = via(replica, await access(owner, 'admin', { name: 'filler' }));
    // Together they are more than one answer may hold.
    const names = Array.from({ length: 10 }, (_, index) => `filler-${index}`);
    onTestFinished(async () => {
      for (const name of names) await one.client.delete(CONFIG_MAPS, { namespace: 'default', name });
    });
    for (const name of names) {
      const body = JSON.stringify({ metadata: { name }, data: { text: '語'.repeat(300_000) } });
      const options = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body };
      expect((await ask(granted, '/api/v1/namespaces/default/configmaps', options)).status).toBe(201);
    }
    const read = async () => (await owner.get(one.path)).body.measurement;
    const hasAll = async () => sizeIn(await read(), 'configmaps').objects === before.objects + 10;
    await waitUntil('all ten', hasAll, { timeoutMs: 240_000 });
    const measurement = await read();
    expect(measurement.types[0].type).toBe('configmaps');
    expect((measurement.types[0].bytes - before.bytes) / 9e6).toBeCloseTo(1, 2);
    expect(measurement).toMatchObject({
      incomplete: false,
      bytes: measurement.types.reduce((sum, { bytes }) => sum + bytes, 0),
    });
    expect(sizeIn(measurement, 'gauges.measured.example.com')).toBeUndefined();
    expect(replica.services.meter.of(ONE, one.clusterPath).bytes).toBeGreaterThan(9e6);
    expect(replica.services.meter.of(ONE, two.clusterPath)).toBeUndefined();
    expect(replica.services.meter.of({ ...ONE, uid: 'of-an-earlier-one' }, one.clusterPath)).toBeUndefined();
  });

  test('holds finds a CRD without objects, and only for those who may look inside', async () => {
    const holders = async (api, type: string) => {
      const { items, holdsUnknown } = (await api.get(`/control-planes?holds=${type}.measured.example.com`)).body;
      return [items.map(({ name }) => name), holdsUnknown];
    };
    expect((await holders(admin, 'gauges'))[0]).toEqual(['two']);
    expect(await holders(reader, 'Dials')).toEqual([['one'], 0]);
    expect(await holders(reader, 'gauges')).toEqual([[], 0]);
    expect(await holders(viewer, 'dials')).toEqual([[], (await viewer.get('/control-planes')).body.total]);
    const similar = async (api, kind: string) => (await api.get(`/control-planes?holds=${kind}`)).body.holdsSimilar;
    expect(await similar(reader, 'Dial')).toEqual(['dials.measured.example.com']);
    expect([await similar(reader, 'Gauge'), await similar(viewer, 'Dial')]).toEqual([[], []]);
    const offered = async (api) => (await api.get('/filter-values?field=holds&containing=.measured.')).body.items;
    expect(await offered(reader)).toContainEqual({ value: 'dials.measured.example.com', count: 1 });
    expect(JSON.stringify(await offered(reader))).not.toContain('gauges');
    expect(await offered(viewer)).toEqual([]);
    expect((await viewer.get(one.path)).body.measurement).toMatchObject({ types: [], objects: expect.any(Number) });
    const csv = await admin.get('/control-planes.csv?holds=gauges.measured.example.com');
    expect(csv.text.trim().split('\n').slice(1)).toEqual([expect.stringMatching(/^two,/)]);
    expect((await admin.get('/control-planes?holds=a,b')).body.error.field).toBe('holds');
  });

  test('a type that is no longer served keeps its figures, and measuring is no use', async () => {
    const { lastUsedAt } = (await admin.get(two.path)).body;
    await two.client.create(gauges, { metadata: { namespace: 'default', name: 'g' } });
    const listed = sizeIn(await nextMeasurement(two, TWO), 'gauges.measured.example.com');
    expect(listed).toMatchObject({ objects: 1, unlisted: false });
    const versions = crdVersions(['v1']).map((version) => ({ ...version, served: false }));
    await two.client.patch(CRDS, { name: 'gauges.measured.example.com' }, { spec: { versions } });
    const after = await nextMeasurement(two, TWO);
    await two.client.patch(CRDS, { name: 'gauges.measured.example.com' }, { spec: { versions: crdVersions(['v1']) } });
    expect([after.incomplete, sizeIn(after, listed.type)]).toEqual([true, { ...listed, unlisted: true }]);
    await measurer.services.usage.flush();
    expect((await admin.get(two.path)).body.lastUsedAt).toBe(lastUsedAt);
  });

  test("Planedeck's own writes are measured too, with fewer than 100 requests", async () => {
    const way = await checkedAccess(measurer.services, await sandbox.admin.get(CONTROL_PLANES, TWO));
    const metadata = { namespace: 'default', name: 'from-a-restore' };
    onTestFinished(() => two.client.delete(CONFIG_MAPS, metadata));
    await way.explorer.visit(way, ({ client }) => client.create(CONFIG_MAPS, { metadata }));
    const { items } = await two.client.list(CONFIG_MAPS);
    expect(sizeIn(await nextMeasurement(two), 'configmaps').objects).toBe(items.length);

    let requests = 0;
    await way.explorer.visit({ ...way, pace: async () => void requests++ }, measureInside);
    expect(requests).toBeGreaterThan(30);
    expect(requests).toBeLessThan(100);
  });
});
