import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { LIMIT_ANNOTATIONS } from '@/lib/schemas/class-limits';
import { CLASSES } from '@/lib/schemas/kinds';
import { waitUntil } from '@/server/process/timing';
import { kubectl } from '../support/kube';
import { access, admin, ask, one, over, owner, replica, sandbox, via } from './world';

describe("a class's limits", () => {
  const [MAPS, MIB] = ['/api/v1/namespaces/limited/configmaps', 2 ** 20];
  const [REF, SLOW] = [
    { namespace: 'team-a', name: 'one' },
    { timeout: 30_000, interval: 200 },
  ];
  let both;
  const send = (granted, method, path, body, headers = {}) =>
    ask(granted, path, {
      method,
      body: JSON.stringify(body),
      headers: { 'Content-Type': 'application/json', ...headers },
    });
  const map = (name, bytes = 1, more = {}) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, ...more },
    data: { text: 'x'.repeat(bytes) },
  });
  const create = (granted, ...args: Parameters<typeof map>) => send(granted, 'POST', MAPS, map(...args));
  const apply = (object) =>
    send(both[1], 'PATCH', `${MAPS}/${object.metadata.name}?fieldManager=test&force=true`, object, {
      'Content-Type': 'application/apply-patch+yaml',
    });
  const findings = async () =>
    (await admin.get('/findings')).body.items.filter(({ name, code }) => name === 'one' && /Limit/.test(code));

  /** Resolves once both replicas have the limits. */
  async function limit(limits) {
    const annotations = Object.fromEntries(
      ['maxBytes', 'maxObjects', 'maxRequestRate'].map((name) => [
        LIMIT_ANNOTATIONS[name],
        limits[name]?.toString() ?? null,
      ]),
    );
    const { metadata } = await sandbox.admin.patch(CLASSES, { name: 'starter' }, { metadata: { annotations } });
    const has = (itsClass) => itsClass.metadata.resourceVersion === metadata.resourceVersion;
    await waitUntil('the limits', () => has(replica.manager.fleet.classes.get({ name: 'starter' })));
    const listed = async () => (await admin.get('/classes')).body.items.find(({ name }) => name === 'starter');
    const readable = Object.entries(limits).filter(([, value]) => typeof value === 'number');
    await vi.waitFor(async () => expect(await listed()).toMatchObject(Object.fromEntries(readable)), SLOW);
  }

  async function measure() {
    const [{ meter }, since] = [replica.services, Date.now()];
    const latest = () => meter.of(REF, one.clusterPath);
    await waitUntil('a measurement', () => {
      if (Date.parse(latest()?.measuredAt) >= since) return true;
      meter.measureSoon(replica.manager.fleet.controlPlanes.get(REF));
      return false;
    });
    return latest();
  }

  beforeAll(async () => {
    const granted = await access(owner, 'admin', { name: 'limits' });
    both = [granted, via(replica, granted)];
    await one.client.create(NAMESPACES, { metadata: { name: 'limited' } });
    for (const object of [map('held', 50_000, { finalizers: ['example.com/hold'] }), map('kept', 50_000)])
      await one.client.create(CONFIG_MAPS, { ...object, metadata: { ...object.metadata, namespace: 'limited' } });
  });
  afterAll(async () => {
    await limit({});
    await ask(both[0], MAPS, { method: 'DELETE' });
    await owner.delete(`${one.path}/access/${both[0].id}`);
  });

  test('a fast writer on two replicas stops at the limit, and deleting makes room', async () => {
    const maxBytes = (await measure()).bytes + 8 * MIB;
    await limit({ maxBytes });
    const writers = Array.from({ length: 12 }, async (_, writer) => {
      for (let index = 0; index < 100; index++) {
        const { status } = await create(both[writer % 2], `large-${writer}-${index}`, 300_000, {
          labels: { large: 'yes' },
        });
        if (status !== 201) return status;
      }
    });
    for (const status of await Promise.all(writers)) expect([403, 429]).toContain(status);
    const { bytes } = await measure();
    expect(bytes).toBeLessThanOrEqual(maxBytes * 1.02);
    expect(bytes).toBeGreaterThan(maxBytes - MIB);

    const withKubectl = () =>
      kubectl(both[0].kubeconfig, ['create', '-n', 'limited', '-f', '-'], JSON.stringify(map('more', 900_000)));
    expect(await withKubectl()).toEqual({
      ok: false,
      output: expect.stringMatching(
        /The class "starter" limits this control plane to [\d.]+ MiB.*Delete what you no longer need/,
      ),
    });
    await expect.poll(findings, SLOW).toMatchObject([{ code: 'LimitNear' }]);

    expect((await ask(both[0], `${MAPS}?labelSelector=large`, { method: 'DELETE' })).status).toBe(200);
    expect(await withKubectl()).toEqual({ ok: true, output: 'configmap/more created\n' });
    await expect.poll(findings, SLOW).toEqual([]);
  });

  test('past a limit, only what would add to it is refused', async () => {
    await limit({ maxBytes: 1000, maxObjects: 1 });
    await measure();
    const merge = (name, patch) =>
      send(both[1], 'PATCH', `${MAPS}/${name}`, patch, { 'Content-Type': 'application/merge-patch+json' });
    const review = { spec: { resourceAttributes: { verb: 'get', resource: 'pods' } } };
    const stale = map('kept', 1, { resourceVersion: '1' });
    const finalize = async (annotations) => {
      const { body } = await ask(both[1], '/api/v1/namespaces/limited');
      const metadata = { ...body.metadata, annotations };
      return send(both[1], 'PUT', '/api/v1/namespaces/limited/finalize', { ...body, metadata });
    };
    const steps = [
      ['a finalize that grows', 403, () => finalize({ more: 'x' })],
      ['one that does not', 200, () => finalize(undefined)],
      ['a create with a trailing slash', 403, () => send(both[1], 'POST', `${MAPS}/`, map('new'))],
      ['a create', 403, () => create(both[1], 'new')],
      ['a chunked one', 403, () => send(both[1], 'POST', MAPS, map('new'), { 'Transfer-Encoding': 'chunked' })],
      ['an apply that creates', 403, () => apply(map('new'))],
      ['an apply that grows', 403, () => apply(map('kept', 50_001))],
      ['a patch that grows', 403, () => merge('kept', { data: { more: 'x' } })],
      ['an apply that shrinks', 200, () => apply(map('kept', 40_000))],
      ['a replace that shrinks', 200, () => send(both[1], 'PUT', `${MAPS}/kept`, map('kept', 30_000))],
      ['a conflict', 409, () => send(both[1], 'PUT', `${MAPS}/kept`, stale)],
      ['a patch of nothing', 404, () => merge('absent', { data: { a: 'b' } })],
      ['a dry run', 201, () => send(both[1], 'POST', `${MAPS}?dryRun=All`, map('new'))],
      ['a review', 201, () => send(both[1], 'POST', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', review)],
      ['a delete', 200, () => ask(both[1], `${MAPS}/held`, { method: 'DELETE' })],
      ['removing a finalizer', 200, () => merge('held', { metadata: { finalizers: null } })],
      ['a read of what has gone', 404, () => ask(both[1], `${MAPS}/held`)],
      ['a read of what was refused', 404, () => ask(both[1], `${MAPS}/new`)],
    ] as const;
    for (const [what, status, step] of steps) expect([what, (await step()).status]).toEqual([what, status]);
    expect((await ask(both[1], `${MAPS}/kept`)).body.data).toEqual(map('kept', 30_000).data);
    await expect.poll(findings, SLOW).toMatchObject([{ code: 'LimitReached' }]);
  });

  test('small objects on two replicas stop at the count, and a full count lets an object grow', async () => {
    // The front hides about 20 APIServices from one replica, and either may be the one that measured last.
    const { objects, types } = await measure();
    const maxObjects = objects - (types.find(({ type }) => type.startsWith('apiservices'))?.objects ?? 0) + 40;
    await limit({ maxObjects });
    const answers = await Promise.all(
      Array.from({ length: 100 }, (_, index) => create(both[index % 2], `small-${index}`)),
    );
    const made = answers.filter(({ status }) => status === 201).length;
    expect(made).toBeLessThanOrEqual(40 + maxObjects * 0.02);
    expect(made).toBeGreaterThan(10);
    await limit({ maxObjects: 1 });
    expect([(await apply(map('kept', 60_000))).status, (await apply(map('new'))).status]).toEqual([200, 403]);
  });

  test('a small body that would store much more counts for what it stores', async () => {
    await limit({ maxBytes: (await measure()).bytes + 300_000 });
    const keys = (count) => Array.from({ length: count }, (_, index) => `copy-${index}`);
    const raw = (method, path, type, body, more = {}) =>
      ask(both[1], path, { method, body, headers: { 'Content-Type': type, ...more } });
    const aliased = (name, count) =>
      raw(
        'POST',
        MAPS,
        'application/yaml',
        `metadata: {name: ${name}}\ndata: {text: &a ${'x'.repeat(20_000)}, ${keys(count).map((key) => `${key}: *a`)}}`,
      );
    const copied = (count) => {
      const patch = keys(count).map((key) => ({ op: 'copy', from: '/data/text', path: `/data/${key}` }));
      return raw('PATCH', `${MAPS}/aliased`, 'application/json-patch+json', JSON.stringify(patch));
    };
    const zipped = gzipSync(JSON.stringify(map('new', 900_000)));
    const steps = [
      ['many aliases', 403, () => aliased('new', 40)],
      ['one alias', 201, () => aliased('aliased', 1)],
      ['many copies', 403, () => copied(40)],
      ['two copies', 200, () => copied(2)],
      // The count relies on the server never unpacking a request.
      ['gzip', 400, () => raw('POST', MAPS, 'application/json', zipped, { 'Content-Encoding': 'gzip' })],
    ] as const;
    for (const [what, status, step] of steps) expect([what, (await step()).status]).toEqual([what, status]);
    expect(Object.keys((await ask(both[1], `${MAPS}/aliased`)).body.data)).toHaveLength(3);
  });

  test('what the server adds to small objects counts too', async () => {
    const path = '/api/v1/namespaces/limited/podtemplates';
    onTestFinished(() => ask(both[0], path, { method: 'DELETE' }));
    await limit({ maxBytes: (await measure()).bytes + 200_000 });
    // Defaults and managed fields make each about six times its request.
    const containers = Array.from({ length: 50 }, (_, index) => ({ name: `c${index}`, image: 'a' }));
    const template = { metadata: { generateName: 'small-' }, template: { spec: { containers } } };
    const writers = Array.from({ length: 4 }, async (_, writer) => {
      // As client-go does, it tries again after a 429.
      const create = () =>
        vi.waitFor(async () => {
          const { status } = await send(both[writer % 2], 'POST', path, template);
          expect([201, 403]).toContain(status);
          return status;
        }, SLOW);
      for (let left = 25; left > 0; left--) if ((await create()) === 403) return;
    });
    await Promise.all(writers);
    const { length } = (await ask(both[0], path)).text;
    expect(length).toBeGreaterThan(100_000);
    expect(length).toBeLessThan(270_000);
  });

  test('a restore or a clone that does not fit is refused, and one that prunes as much is not', async () => {
    await limit({});
    const ended = async (path) => {
      await waitUntil('the job', async () => (await admin.get(path)).body.phase !== 'Running');
      return (await admin.get(path)).body;
    };
    await create(both[1], 'before', 900_000);
    const snapshot = (await admin.post(`${one.path}/snapshots`, {})).body.id;
    expect((await ended(`/namespaces/team-a/snapshots/${snapshot}`)).phase).toBe('Succeeded');
    onTestFinished(() => admin.delete(`/namespaces/team-a/snapshots/${snapshot}`));
    await ask(both[1], `${MAPS}/before`, { method: 'DELETE' });
    await create(both[1], 'after', 950_000);
    await limit({ maxBytes: 500_000 });

    const restore = async (prune) => {
      const request = { snapshot, prune, namespaces: ['limited'], withoutUndo: true };
      return ended(`${one.path}/restores/${(await admin.post(`${one.path}/restores`, request)).body.id}`);
    };
    const held = () =>
      Promise.all(['before', 'after'].map(async (name) => (await ask(both[1], `${MAPS}/${name}`)).status));
    expect(JSON.stringify(await restore(false))).toMatch(/the restore would add 8\d\d(\.\d+)? KiB/);
    expect(await held()).toEqual([404, 200]);
    expect((await restore(true)).phase).toBe('Succeeded');
    expect(await held()).toEqual([200, 404]);

    const clone = { name: 'too-large', className: 'starter', fromSnapshot: snapshot };
    const { body } = await admin.post('/namespaces/team-a/control-planes', clone);
    expect(body.error.message).toMatch(/The snapshot holds .* and the class "starter" allows/);
  });

  test('a limit that cannot be read lets nothing in, and says so', async () => {
    await limit({ maxBytes: 'plenty' });
    expect((await create(both[1], 'new')).body.message).toMatch(/max-bytes of the class "starter" cannot be read/);
    await expect.poll(findings, SLOW).toMatchObject([{ code: 'LimitUnreadable' }]);
  });

  test('past the rate, writes are turned away and reads wait, and the other replica hears of it', async () => {
    await limit({ maxRequestRate: 20 });
    // On one connection, since on a busy machine a handshake for each would keep the flood under the rate.
    const flooder = over('HTTP/2', both[1])(both[1]);
    const began = performance.now();
    const flood = await Promise.all(
      Array.from({ length: 150 }, () => send(flooder, 'POST', `${MAPS}?dryRun=All`, map('new'))),
    );
    const passed = flood.filter(({ status }) => status === 201).length;
    expect(passed).toBeLessThanOrEqual(31 + (20 * (performance.now() - began)) / 1000);
    expect(flood.find(({ status }) => status === 429).body.message).toContain('20 requests a second');
    const reads = await Promise.all(Array.from({ length: 60 }, () => ask(flooder, `${MAPS}/kept`)));
    expect(new Set(reads.map(({ status }) => status))).toEqual(new Set([200]));
    expect(passed + 60).toBeLessThanOrEqual(31 + (20 * (performance.now() - began)) / 1000);
    const record = { namespace: 'planedeck-system', name: `room-${one.clusterPath}` };
    const rates = async () => JSON.parse((await sandbox.admin.get(CONFIG_MAPS, record)).data.room).rates;
    await expect.poll(rates, SLOW).toHaveLength(1);
  });
});
