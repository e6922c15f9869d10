import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import { isStored } from '@/lib/explore/types';
import { CONFIG_MAPS, CRDS, NAMESPACES, qualifiedName, resource, resourcePath } from '@/lib/kube/resources';
import { savedTypes } from '@/lib/snapshots/contents';
import { describeItem } from '@/lib/snapshots/item';
import { KINDS } from '@/lib/snapshots/kinds';
import { CLAIMS, VOLUMES } from '@/lib/snapshots/volumes';
import { ensurePki } from '@/server/sandbox/pki';
import { freePort } from '@/server/sandbox/ports';
import { addControlPlane, addCrd, crdVersions } from '../support/inside';
import { GIVEN_KINDS, INSIDE, OUTSIDE } from './every-kind';
import { everything, run, toolsOf, without } from './workload';
import { admin, cli, platform, restore, snapshot, stopControllers, withControllers } from './world';

const PODS = resource('v1', 'Pod', 'pods');
const JOBS = resource('batch/v1', 'Job', 'jobs');
const CRON_JOBS = resource('batch/v1', 'CronJob', 'cronjobs');
const SERVICES = resource('v1', 'Service', 'services');
const WHOLE = { phase: 'Succeeded', complete: true, skipped: [] };
let plane, client;

const at = (name, namespace = 'default') => ({ namespace, name });
const inKinds = at('it', 'kinds');
const phaseOf = async (type, ref) => (await client.get(type, ref))?.status.phase;
const listed = ({ changes }) => changes.map((change) => `${change.action} ${describeItem(change)}`).sort();
const setStatus = (type, ref, status) => client.patch(type, ref, { status }, { subresource: 'status' });
const apply = (ref, data) =>
  client.request({
    method: 'PATCH',
    path: resourcePath(CONFIG_MAPS, ref),
    query: { fieldManager: 'kubectl' },
    contentType: 'application/apply-patch+yaml',
    body: { apiVersion: 'v1', kind: 'ConfigMap', metadata: ref, data },
  });
async function remove(type, ref) {
  await client.delete(type, ref);
  await expect.poll(() => client.get(type, ref)).toBeUndefined();
}

/** Has ConfigMaps in `default` sent to a webhook, and resolves once the API server does so. */
async function addWebhook(type, operation: string, clientConfig) {
  const rules = [{ apiGroups: [''], apiVersions: ['v1'], operations: [operation], resources: ['configmaps'] }];
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': 'default' } };
  const webhook = { name: 'gate.example.com', sideEffects: 'None', admissionReviewVersions: ['v1'] };
  await client.create(type, {
    metadata: { name: 'gate' },
    webhooks: [{ ...webhook, clientConfig, rules, namespaceSelector }],
  });
  await expect.poll(() => isRefused(operation)).toBe(true);
  onTestFinished(async () => {
    await client.delete(type, { name: 'gate' });
    await expect.poll(() => isRefused(operation)).toBe(false);
  });
}
const isRefused = (operation: string) =>
  (operation === 'CREATE'
    ? client.create(CONFIG_MAPS, { metadata: at('probe') }, { dryRun: true })
    : client.patch(CONFIG_MAPS, at('kube-root-ca.crt'), { data: { probe: '' } }, { dryRun: true })
  ).then(
    () => false,
    () => true,
  );

/** A webhook's backend. `answer` gives a status to fail with, or more of the response. It refuses every dry run. */
async function startBackend(answer) {
  const { caFile, serving } = await ensurePki(join(platform.directory, 'pki'));
  const tls = { cert: readFileSync(serving.certFile), key: readFileSync(serving.keyFile) };
  const server = createServer(tls, async (incoming, outgoing) => {
    const { request, ...review } = JSON.parse(await text(incoming));
    const result = request.dryRun ? { allowed: false } : await answer(request);
    if (typeof result === 'number') return outgoing.writeHead(result).end();
    outgoing.setHeader('Content-Type', 'application/json');
    outgoing.end(JSON.stringify({ ...review, response: { uid: request.uid, allowed: true, ...result } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `https://127.0.0.1:${server.address().port}`, caBundle: readFileSync(caFile, 'base64') };
}

describe('mending', () => {
  beforeAll(async () => {
    plane = await withControllers(await addControlPlane(admin, 'team-a', 'lively'));
    ({ client } = plane);
  });
  afterAll(() => stopControllers(plane));

  test('every built-in kind has a rule, and an object in these tests', async () => {
    const builtIn = (await client.mapper()).preferred().filter(({ origin }) => origin === 'builtin');
    expect(builtIn.filter((type) => isStored(type) && !(qualifiedName(type) in KINDS))).toEqual([]);
    const lacking = savedTypes(builtIn).filter(({ kind }) => !GIVEN_KINDS.includes(kind));
    expect(lacking.map(({ kind }) => kind).sort()).toEqual([
      'APIService',
      'ControllerRevision',
      'CustomResourceDefinition',
      'Namespace',
      'ReplicaSet',
    ]);
  });

  test('every kind comes back with its field owners, a namespace brings what it needs, and nothing runs again', async () => {
    await client.create(NAMESPACES, { metadata: { name: 'kinds' } });
    await run(plane, 'apply --server-side -f -', OUTSIDE);
    await run(plane, 'create -f -', INSIDE);
    const jobPods = async () => (await client.list(PODS, { namespace: 'kinds', labelSelector: 'app=job' })).items;
    await expect.poll(jobPods).toHaveLength(1);
    for (const ref of [(await jobPods())[0].metadata, inKinds]) await setStatus(PODS, ref, { phase: 'Succeeded' });
    await expect.poll(async () => (await client.get(JOBS, inKinds)).status.completionTime).toBeDefined();
    await expect.poll(() => phaseOf(CLAIMS, inKinds)).toBe('Bound');
    await expect.poll(async () => (await client.list(PODS, { namespace: 'kinds' })).items).toHaveLength(5);
    const { status } = await client.get(JOBS, inKinds);
    // What controllers work out is compared apart.
    const seen = async () =>
      JSON.parse(
        JSON.stringify(without(await everything(plane), /^(?!.*(kinds|\/it$))/), (key, value) =>
          key === 'status' ? value.phase : value,
        ),
      );
    const [before, saved] = [await seen(), await snapshot(plane)];
    await run(plane, 'delete --wait=false -f -', OUTSIDE);
    await remove(NAMESPACES, { name: 'kinds' });
    await expect.poll(() => client.get(VOLUMES, { name: 'it' })).toBeUndefined();
    await remove(resource('storage.k8s.io/v1', 'VolumeAttributesClass', 'volumeattributesclasses'), { name: 'it' });
    await remove(resource('networking.k8s.io/v1', 'ServiceCIDR', 'servicecidrs'), { name: 'it' });

    const part = await restore(plane, saved, { namespaces: ['kinds'] });
    expect(part).toMatchObject(WHOLE);
    expect(part.changes.flatMap(({ namespace, type }) => (namespace ? [] : type.split('.')[0])).sort()).toEqual([
      ...['clusterrolebindings', 'clusterroles', 'csidrivers', 'deviceclasses', 'ingressclasses', 'namespaces'],
      ...['persistentvolumes', 'priorityclasses', 'runtimeclasses', 'storageclasses', 'volumeattributesclasses'],
    ]);
    expect([await phaseOf(CLAIMS, inKinds), await phaseOf(VOLUMES, { name: 'it' })]).toEqual(['Bound', 'Bound']);
    expect(await restore(plane, saved)).toMatchObject(WHOLE);
    await expect.poll(seen, { interval: 1000, timeout: 15_000 }).toEqual(before);
    expect([(await client.get(JOBS, inKinds)).status, await jobPods()]).toEqual([status, []]);
    expect(listed(await restore(plane, saved, { dryRun: true, prune: true }))).toEqual([]);
  });

  test('a claim stays bound when its volume is restored, and gets a released volume back', async () => {
    const saved = await snapshot(plane);
    await client.patch(VOLUMES, { name: 'it' }, { metadata: { labels: { since: 'yes' } } });
    expect(listed(await restore(plane, saved))).toEqual(['change persistentvolumes it']);
    const isBound = async () => {
      const [claim, volume] = [await client.get(CLAIMS, inKinds), await client.get(VOLUMES, { name: 'it' })];
      expect([claim.status.phase, volume.status.phase, volume.spec.claimRef.uid]).toEqual([
        'Bound',
        'Bound',
        claim.metadata.uid,
      ]);
    };
    await isBound();

    await remove(CLAIMS, inKinds);
    await expect.poll(() => phaseOf(VOLUMES, { name: 'it' })).toBe('Released');
    const changes = ['change persistentvolumes it', 'create persistentvolumeclaims kinds/it'];
    expect(listed(await restore(plane, saved, { namespaces: ['kinds'], dryRun: true }))).toEqual(changes);
    const restored = await restore(plane, saved, { namespaces: ['kinds'] });
    expect([restored.complete, listed(restored)]).toEqual([true, changes]);
    await isBound();
  });

  test('a CronJob does not make up for runs, and a Service gets the ports that prune frees', async () => {
    const { spec } = await client.get(CRON_JOBS, inKinds);
    const cron = await client.create(CRON_JOBS, { metadata: at('cron'), spec: { ...spec, suspend: true } });
    await setStatus(CRON_JOBS, cron.metadata, { lastScheduleTime: '2000-02-29T00:00:00Z' });
    const service = (name, ...numbers) => ({
      metadata: at(name),
      spec: {
        type: 'NodePort',
        ports: numbers.map((nodePort, index) => ({ name: `p${index}`, port: 80 + index, nodePort })),
      },
    });
    const ports = async () => (await client.get(SERVICES, at('web'))).spec.ports.map(({ nodePort }) => nodePort);
    await client.create(SERVICES, service('web', 30011, 30012));
    const saved = await snapshot(plane);
    await remove(CRON_JOBS, at('cron'));
    await remove(SERVICES, at('web'));
    await client.create(SERVICES, service('usurper', 30011));

    expect(await cli(`restore lively ${saved.id} --only default`)).toMatchObject({
      code: 5,
      stderr: expect.stringMatching(
        /Difference in services default\/web: Its node port 30011 is taken[^]*1 difference/,
      ),
    });
    expect(await ports()).toEqual([expect.not.toBeOneOf([30011]), 30012]);
    expect((await client.get(CRON_JOBS, at('cron'))).status).toEqual({});
    await remove(SERVICES, at('web'));
    expect(await restore(plane, saved, { prune: true })).toMatchObject(WHOLE);
    expect(await ports()).toEqual([30011, 30012]);
  });

  test('field owners come back through a timeout, and a second restore mends them', async () => {
    const ref = at('applied');
    await apply(ref, { a: '1' });
    const { metadata } = await client.patch(CONFIG_MAPS, ref, { metadata: { labels: { by: 'hand' } } });
    const owners = async () => toolsOf((await client.get(CONFIG_MAPS, ref)).metadata.managedFields);
    const saved = await snapshot(plane);
    await client.delete(CONFIG_MAPS, ref);
    let updates = 0;
    await addWebhook(VALIDATING_WEBHOOKS, 'UPDATE', await startBackend(() => (updates++ === 0 ? 504 : {})));
    expect(await restore(plane, saved)).toMatchObject({ ...WHOLE, notes: [] });
    expect([updates, await owners()]).toEqual([2, toolsOf(metadata.managedFields)]);

    await client.patch(CONFIG_MAPS, ref, { metadata: { managedFields: [{}] } });
    expect(listed(await restore(plane, saved))).toEqual(['change configmaps default/applied']);
    expect((await apply(ref, { a: '2' })).metadata.labels).toEqual({ by: 'hand' });
  });

  test('what a webhook changes, or someone changes meanwhile, is reported, and what is deleted is put back', async () => {
    const names = ['mutated', 'edited', 'deleted', 'trigger'];
    for (const name of names) await client.create(CONFIG_MAPS, { metadata: at(name), data: { a: 'saved' } });
    const saved = await snapshot(plane);
    for (const name of ['mutated', 'trigger']) await client.delete(CONFIG_MAPS, at(name));
    const patch = btoa(JSON.stringify([{ op: 'add', path: '/data/a', value: 'other' }]));
    const backend = await startBackend(async ({ name }) => {
      if (name !== 'trigger') return name === 'mutated' ? { patchType: 'JSONPatch', patch } : {};
      await client.patch(CONFIG_MAPS, at('edited'), { data: { a: 'newer' } });
      await client.delete(CONFIG_MAPS, at('deleted'));
    });
    await addWebhook(MUTATING_WEBHOOKS, 'CREATE', backend);
    expect((await restore(plane, saved)).skipped).toMatchObject([
      { name: 'mutated', differs: true, reason: expect.stringContaining('stored it with another data') },
      { name: 'edited', differs: true, reason: expect.stringContaining('planedeck changed its data') },
    ]);
    expect((await client.get(CONFIG_MAPS, at('deleted'))).data).toEqual({ a: 'saved' });
  });

  test("a part gets past the snapshot's dead webhook, which stays in force, and not past a newer one", async () => {
    const older = await snapshot(plane);
    await addWebhook(VALIDATING_WEBHOOKS, 'CREATE', { url: `https://127.0.0.1:${await freePort()}/` });
    const [gate, saved] = [await client.get(VALIDATING_WEBHOOKS, { name: 'gate' }), await snapshot(plane)];
    await client.delete(CONFIG_MAPS, at('trigger'));
    expect((await restore(plane, older, { namespaces: ['default'] })).skipped).toMatchObject([
      { name: 'trigger', reason: expect.stringContaining('Bring its backend back') },
    ]);
    expect(await restore(plane, saved, { namespaces: ['default'] })).toMatchObject({
      ...WHOLE,
      counts: { create: 1 },
      notes: [expect.stringContaining('did not answer')],
    });
    const { webhooks, metadata } = await client.get(VALIDATING_WEBHOOKS, { name: 'gate' });
    expect([webhooks, toolsOf(metadata.managedFields)]).toEqual([gate.webhooks, toolsOf(gate.metadata.managedFields)]);
  });

  test('a CRD goes back to its stored version, with an object that is newer', async () => {
    const gadgets = await addCrd(client, 'Gadget', 'example.com');
    const [crd, saved] = [{ name: 'gadgets.example.com' }, await snapshot(plane)];
    await client.patch(CRDS, crd, { spec: { versions: crdVersions(['v2', 'v1']) } });
    const newer = { ...gadgets, version: 'v2' };
    await expect.poll(() => client.create(newer, { metadata: at('newer'), size: 'large' })).toBeDefined();

    const restored = await restore(plane, saved);
    expect(restored).toMatchObject(WHOLE);
    expect(restored.plan.effects).toContainEqual(expect.objectContaining({ names: ['default/newer'] }));
    const { status, metadata } = await client.get(CRDS, crd);
    expect([status.storedVersions, metadata.annotations]).toEqual([
      ['v1'],
      { 'api-approved.kubernetes.io': 'unapproved' },
    ]);
    expect((await client.list(gadgets)).items).toMatchObject([{ size: 'large' }]);
  });

  test('objects that are nested 4,500 deep are compared, overwritten and pruned', async () => {
    const nests = await addCrd(client, 'Nest', 'example.com', { scope: 'Cluster' });
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await client.patch(
      CRDS,
      { name: 'nests.example.com' },
      { spec: { versions: [{ name: 'v1', served: true, storage: true, schema }] } },
    );
    await expect
      .poll(async () => (await client.create(nests, { metadata: { name: 'a' }, spec: {} }, { dryRun: true })).spec)
      .toEqual({});
    await client.create(nests, { metadata: { name: 'flat' }, spec: { a: 1 } });
    const saved = await snapshot(plane);
    await client.delete(nests, { name: 'flat' });
    // In lists, since the API server takes seconds to track the owners of so many maps.
    const spec = `{"a":${'['.repeat(4500)}${']'.repeat(4500)}}`;
    for (const name of ['flat', 'deep']) {
      const body = `{"apiVersion":"example.com/v1","kind":"Nest","metadata":{"name":"${name}"},"spec":${spec}}`;
      await client.request({
        method: 'POST',
        path: resourcePath(nests),
        body,
        codec: { parse: String, stringify: String },
      });
    }
    const restored = await restore(plane, saved, { prune: true });
    expect([restored.skipped, listed(restored)]).toEqual([
      [],
      ['change nests.example.com flat', 'remove nests.example.com deep'],
    ]);
    expect((await client.list(nests)).items).toMatchObject([{ spec: { a: 1 } }]);
  });
});
