import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:https';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { servedPath } from '@/lib/endpoints/urls';
import { CONFIG_MAPS, CRDS } from '@/lib/kube/resources';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { waitUntil } from '@/server/process/timing';
import { apiAs } from '../support/api';
import { startInProcess } from '../support/app';
import { runCli } from '../support/cli';
import { routerOf, startFront } from '../support/front';
import { addCrd } from '../support/inside';
import { kubectl } from '../support/kube';
import { admin, ask, one, sandbox, two, PATIENT } from './world';

describe("behind a front with the habits of kplane's shared server", () => {
  const ENDPOINT = { name: 'front' };
  let backend, front, laptop, api;

  const namespaceOf = (plane) => plane.path.split('/')[2];
  const refOf = (plane) => ({ namespace: namespaceOf(plane), name: plane.path.split('/')[4] });
  const info = async (plane) => (await api.get(`${plane.path}/kubeconfig/info`)).body;
  const check = async (plane, as = api) => (await as.post(`${plane.path}/routing/checks`, { url: 'external' })).body;
  const stepsOf = ({ steps }) => steps.map(({ step, verdict }) => `${step} ${verdict}`).join(', ');
  const sharedServer = async (as = api) =>
    (await as.get('/status')).body.items.find(({ id }) => id === 'shared-server');
  /** An address of this machine that is not loopback by its name. */
  const remote = () => front.ingressUrl.replace('127.0.0.1', '0.0.0.0');

  /** The operator misses a change to an Endpoint, so this ends only if Planedeck wakes it. */
  async function expose(plane, externalEndpoint: string) {
    const spec = { endpoint: readKubeconfig(plane.kubeconfig).cluster.server, externalEndpoint };
    await sandbox.admin.apply(ENDPOINTS, { metadata: { namespace: namespaceOf(plane), ...ENDPOINT }, spec });
    await sandbox.admin.patch(CONTROL_PLANES, refOf(plane), { spec: { endpointRef: ENDPOINT } });
    await waitUntil('the new URL', async () => (await info(plane)).server?.startsWith(externalEndpoint));
  }

  /** The front triples each request, so on a busy machine a visit can run out of time. The page asks again too. */
  async function answered(call) {
    let reply;
    await waitUntil('an answer from inside', async () => (reply = await call()).status !== 503);
    return reply;
  }

  async function serve(...flags: string[]) {
    const dashboard = await startInProcess(sandbox.kubeconfig, ['--read-only', PATIENT, ...flags]);
    return Object.assign(dashboard, { api: apiAs(dashboard.url, sandbox.tokens['platform-admin']) });
  }

  const INGRESS_PORT = { namespace: 'kplane-system', name: 'kplane-management' };
  beforeAll(async () => {
    backend = await routerOf(sandbox.directory);
    front = await startFront(backend);
    const data = { ingressPort: new URL(front.ingressUrl).port };
    await sandbox.admin.create(CONFIG_MAPS, { metadata: INGRESS_PORT, data });
    ({ api } = laptop = await serve());
    await Promise.all([one, two].map((plane) => expose(plane, front.ingressUrl)));
    await Promise.all([addCrd(one.client, 'Apple', 'one.example'), addCrd(two.client, 'Pear', 'two.example')]);
  });
  afterAll(async () => {
    await laptop?.stop();
    front?.close();
    await sandbox.admin.delete(CONFIG_MAPS, INGRESS_PORT);
    for (const [plane, name] of [
      [one, 'apples.one.example'],
      [two, 'pears.two.example'],
    ]) {
      await plane.client.delete(CRDS, { name });
      await sandbox.admin.patch(CONTROL_PLANES, refOf(plane), {
        spec: { endpointRef: { name: `${refOf(plane).name}-endpoint` } },
      });
      const { server } = readKubeconfig(plane.kubeconfig).cluster;
      await waitUntil(
        'the old URL',
        async () => (await ask(plane, 'kubeconfig/info', {}, admin)).body.server === server,
      );
      await waitUntil(`${name} to go`, async () => !(await plane.client.get(CRDS, { name })));
    }
  });

  test("with no flag, the download works past the Ingress's default certificate, and says how", async () => {
    const { text } = await api.get(`${one.path}/kubeconfig`);
    expect(await kubectl(text, ['get', 'namespace', 'default', '-o', 'name'])).toEqual({
      ok: true,
      output: 'namespace/default\n',
    });
    expect(await info(one)).toMatchObject({ verification: 'skipped' });
  });

  test("the internal kubeconfig gets kplane's CA, where the operator's skips verification", async () => {
    const { text } = await api.get(`${one.path}/kubeconfig?endpoint=internal`);
    expect(text).not.toContain('insecure');
    expect(await kubectl(text, ['get', 'namespace', 'default'])).toMatchObject({ ok: true });
  });

  test.each(['built-in', 'everybody'])('custom types are its own when /apis lists %s', async (discovery) => {
    front.habits.discovery = discovery;
    for (const [plane, own, other] of [
      [one, 'apples.one.example', /pear|two\.example/i],
      [two, 'pears.two.example', /apple|one\.example/i],
    ]) {
      const types = await answered(() => ask(plane, 'types', {}, api));
      const contents = await answered(() => ask(plane, 'contents', {}, api));
      const nearMatches = await answered(() => ask(plane, 'types', { resolve: 'peapple' }, api));
      const isCustom = ({ origin }) => origin === 'dynamic';
      expect(types.body.items.filter(isCustom).map(({ resource, group }) => `${resource}.${group}`)).toEqual([own]);
      expect(contents.body.types.filter(isCustom).map(({ name }) => name)).toEqual([own]);
      for (const { text } of [types, contents, nearMatches]) expect(text.replace('peapple', '')).not.toMatch(other);
    }
  });

  test('the server is asked whether it refuses strangers, and only on claimed paths', async () => {
    const answerOf = (build) => ((front.habits.build = build), sharedServer());
    // An answer may be to a question that was already under way.
    await expect
      .poll(() => answerOf('open-custom-resources'))
      .toMatchObject({ level: 'failing', summary: expect.stringContaining('custom resources') });
    await expect
      .poll(() => answerOf('always-allow'))
      .toMatchObject({ level: 'failing', summary: expect.stringContaining('namespaces') });
    const audit = await runCli(['audit', '--kubeconfig', sandbox.kubeconfig]);
    expect([audit.code, audit.stdout]).toEqual([1, expect.stringContaining('CRITICAL SharedServerUnprotected (1)')]);

    await expect
      .poll(() => answerOf('current'))
      .toMatchObject({ level: 'ok', summary: expect.stringContaining('custom resources too') });
    expect((await api.get('/findings?code=SharedServerUnprotected')).body.items).toEqual([]);
    expect(front.askedPaths().sort()).toEqual([one.clusterPath, two.clusterPath]);
  });

  test('Status asks whether the external URL passes impersonation, and the remedy ends that', async () => {
    const impersonation = async (as = api) =>
      (await as.get('/status')).body.items.find(({ id }) => id === 'impersonation');
    const findings = async () => (await api.get('/findings?code=ImpersonationPassed')).body.items;
    const whoAmI = async () =>
      (await kubectl((await api.get(`${one.path}/kubeconfig`)).text, ['auth', 'whoami', '--as=nobody'])).output;
    await expect.poll(impersonation).toMatchObject({ level: 'warning', summary: expect.stringContaining('reached') });
    const [{ message, remedy }] = await findings();
    expect(message).toContain(front.ingressUrl);
    expect(await whoAmI()).toContain('nobody');

    const commands = remedy.split('\n').filter((line) => line.startsWith('kubectl '));
    for (const line of commands)
      expect(await kubectl(sandbox.adminKubeconfig, line.replaceAll("'", '').split(' ').slice(1))).toMatchObject({
        ok: true,
      });
    await expect.poll(impersonation).toMatchObject({ level: 'ok' });
    expect(await findings()).toEqual([]);
    expect(await whoAmI()).toContain('controlplane-admin');

    // The sandbox's own dashboard may not connect to the front.
    await expect
      .poll(() => impersonation(admin))
      .toMatchObject({ level: 'warning', summary: expect.stringContaining(`through ${front.ingressUrl} is unknown`) });
  });

  test('the live check proves where a URL ends, and no host but loopback goes unverified', async () => {
    await expect.poll(async () => stepsOf(await check(one))).toBe('dns ok, tls ok, readyz ok, identity ok');

    const { certFile, keyFile } = backend.pki.serving;
    const misroute = createServer(
      { cert: readFileSync(certFile), key: readFileSync(keyFile) },
      (incoming, outgoing) => {
        const url = front.serviceUrl + incoming.url.replace(servedPath(one.clusterPath), servedPath(two.clusterPath));
        const options = { headers: incoming.headers, ca: readFileSync(backend.pki.caFile), agent: false };
        request(url, options, (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)))
          .on('error', () => outgoing.destroy())
          .end();
      },
    );
    await once(misroute.listen(0, '127.0.0.1'), 'listening');
    const wrong = `https://127.0.0.1:${misroute.address().port}`;
    const allowing = await serve('--allow-origin', wrong, '--allow-origin', remote());
    onTestFinished(() => allowing.stop().then(() => misroute.close().closeAllConnections()));
    await expose(one, wrong);
    await expect
      .poll(async () => stepsOf(await check(one, allowing.api)))
      .toBe('dns ok, tls ok, readyz ok, identity broken');

    await expose(one, remote());
    const sent = () => front.requests.filter(({ path, anonymous }) => path === one.clusterPath && !anonymous).length;
    const before = sent();
    expect((await allowing.api.get(`${one.path}/kubeconfig`)).text).not.toContain('insecure');
    expect((await allowing.api.get(`${one.path}/kubeconfig/info`)).body.verification).toBe('failing');
    expect(stepsOf(await check(one, allowing.api))).toBe('dns ok, tls broken, readyz ok');
    expect((await ask(one, 'types', {}, allowing.api)).body.error.message).toContain('certificate');
    expect(sent()).toBe(before);
    await sharedServer(allowing.api);
    expect((await allowing.api.get('/findings?code=CertificateUntrusted')).body.items).toMatchObject([
      { message: expect.stringContaining(remote()), remedy: expect.stringContaining('--tenant-ca') },
    ]);
  });

  test('a control plane whose roles are late says that they may be', async () => {
    const late = await startFront(backend, { rolesAfterMs: Infinity });
    onTestFinished(late.close);
    await sandbox.admin.patch(CONFIG_MAPS, INGRESS_PORT, { data: { ingressPort: new URL(late.ingressUrl).port } });
    await expose(two, late.ingressUrl);
    await expect
      .poll(async () => (await ask(two, 'types', {}, api)).body.error.message)
      .toContain('installed its roles');
    expect(await check(two)).toMatchObject({ verdict: 'unknown' });
    late.releaseRoles(two.clusterPath);
    expect((await answered(() => ask(two, 'types', {}, api))).status).toBe(200);
  });
});
