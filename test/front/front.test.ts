import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { chromium, expect as expectPage } from '@playwright/test';
import { beforeAll, describe, expect, test } from 'vitest';
import { CONFIG_MAPS, resource, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { createWithNamespace } from '@/server/kube/create';
import { sleep, waitUntil } from '@/server/process/timing';
import { LOOPBACK } from '@/server/sandbox/ports';
import { apiAs } from '../support/api';
import { helm, tokenOf } from '../support/chart';
import { follow } from '../support/cli';
import { gainsAccess } from '../support/eventually';
import { binaries, kubectl } from '../support/kube';
import { admin, ca, call, FRONTS, NAMESPACE, one, planedeck, sandbox } from './world';

/** Longer than nginx waits for a byte (60 s), and than Traefik's limits on reading (60 s) and on idling (180 s). */
const SILENCE_MS = 190_000;
/** Longer than Traefik gives a request's body by default. */
const SLOW_UPLOAD_SECONDS = 70;
const CONFIG = '/api/v1/namespaces/default/configmaps';
const INGRESSES = resource('networking.k8s.io/v1', 'Ingress', 'ingresses');
const JSON_BODY = { 'Content-Type': 'application/json' };

/** By front, the token of someone who owns team-a, and also a tenant that is named after the front. */
const tokens = {};
let snapshot;

const accountOf = (name: string) => ({ namespace: 'people', name });
const inDefault = (name: string) => ({ namespace: 'default', name });
const bulky = (name: string) => ({
  metadata: inDefault(name),
  binaryData: { noise: randomBytes(1_000_000).toString('base64') },
});
const label = (labels) =>
  sandbox.admin.patch(CONTROL_PLANES, { namespace: 'team-a', name: 'one' }, { metadata: { labels } });

/** A personal kubeconfig, which the front both fetches and serves. */
async function accessThrough({ name, url }) {
  const init = { method: 'POST', headers: JSON_BODY, body: JSON.stringify({ level: 'admin' }) };
  const granted = await (await call(url, tokens[name], `${one.path}/access`, init)).json();
  expect(granted).toMatchObject({ cluster: { server: expect.stringMatching(`^${url}/`) } });
  const file = join(sandbox.directory, `${granted.id}.kubeconfig`);
  writeFileSync(file, granted.kubeconfig, { mode: 0o600 });
  return { ...granted, file };
}

/** Over HTTP/1.1, where kubectl and the browser choose HTTP/2. */
const send = (url: string, token: string, { headers = {}, ...options } = {}) =>
  request(url, { ca, family: 4, agent: false, headers: { Authorization: `Bearer ${token}`, ...headers }, ...options });

function collect(stream) {
  const seen = { text: '', isOpen: true };
  stream
    .on('data', (chunk) => (seen.text += chunk))
    .on('error', () => undefined)
    .on('close', () => (seen.isOpen = false));
  return seen;
}

async function echoSocket({ cluster, token }) {
  const options = { method: 'POST', headers: { Connection: 'Upgrade', Upgrade: 'SPDY/3.1' } };
  const outgoing = send(`${cluster.server}/api/v1/namespaces/default/pods/echo/portforward`, token, options);
  outgoing.on('response', ({ statusCode }) =>
    outgoing.destroy(new Error(`The upgrade was answered with ${statusCode}.`)),
  );
  return (await once(outgoing.end(), 'upgrade'))[1];
}

async function download({ name, url }) {
  const answer = await call(url, tokens[name], `/namespaces/team-a/snapshots/${snapshot.id}/file`);
  return Buffer.from(await answer.arrayBuffer());
}

const upload = ({ name }, port: number, body) =>
  call(`https://localhost:${port}`, tokens[name], `/namespaces/${name}/snapshot-files`, { method: 'POST', body });

beforeAll(async () => {
  for (const { name } of FRONTS) {
    await createWithNamespace(sandbox.admin, SERVICE_ACCOUNTS, { metadata: accountOf(name) });
    await admin.post('/tenants', { name });
    tokens[name] = await tokenOf(sandbox.admin, accountOf(name));
    for (const tenant of ['team-a', name]) {
      await admin.post(`/tenants/${tenant}/members`, { kind: 'ServiceAccount', ...accountOf(name), role: 'owner' });
      await gainsAccess(apiAs(planedeck.url, tokens[name]), tenant);
    }
  }
  await admin.post('/tenants/team-a/members', { kind: 'User', name: 'oidc:ada@example.com', role: 'viewer' });

  for (let index = 0; index < 12; index++) await one.client.create(CONFIG_MAPS, bulky(`bulk-${index}`));
  snapshot = (await admin.post(`${one.path}/snapshots`, {})).body;
  const phase = async () => (await admin.get(`/namespaces/team-a/snapshots/${snapshot.id}`)).body.phase;
  await waitUntil('the snapshot', async () => (await phase()) === 'Succeeded');

  await one.client.apply(SERVICE_ACCOUNTS, { metadata: inDefault('default') });
  const spec = { containers: [{ name: 'web', image: 'web' }] };
  await one.client.create(resource('v1', 'Pod', 'pods'), { metadata: inDefault('web'), spec });
});

describe.for(FRONTS)('through $name', (front) => {
  const { name, url } = front;

  test('single sign-on returns to a long URL, and the page then follows a change', async ({ onTestFinished }) => {
    const browser = await chromium.launch({ executablePath: process.env.PLANEDECK_BROWSER || undefined });
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ ignoreHTTPSErrors: true });
    page.setDefaultTimeout(60_000);
    // The sign-in carries this in a cookie, which makes that answer's headers as large as they get.
    const wanted = `${url}/control-planes/team-a/one?note=${'x'.repeat(1950)}`;
    await page.goto(wanted);
    await page.getByRole('link', { name: 'Continue with single sign-on' }).click();
    await page.getByLabel('Account').fill('ada');
    const stream = page.waitForResponse('**/api/v1/events');
    await page.getByRole('button', { name: 'Allow' }).click();
    await expectPage(page.getByRole('banner')).toContainText('ada@example.com', { timeout: 60_000 });
    expect([page.url(), (await stream).status()]).toEqual([wanted, 200]);
    const cookies = (await page.context().cookies()).filter((cookie) => cookie.name.startsWith('planedeck'));
    expect(cookies).toMatchObject([{ httpOnly: true, secure: true }]);

    await label({ seen: `by-${name}` });
    await page.getByText(`by-${name}`).first().waitFor();
    // This is a write with the browser's Origin.
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByRole('heading', { name: 'Sign in', exact: true }).waitFor();
  });

  test('Helm installs, upgrades and uninstalls a chart', async () => {
    const { file } = await accessThrough(front);
    const chart = join(sandbox.directory, `shop-${name}`);
    mkdirSync(join(chart, 'templates'), { recursive: true });
    writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: shop\nversion: 1.0.0\n');
    const template = 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: shop }\ndata: {{ toJson .Values }}\n';
    writeFileSync(join(chart, 'templates', 'shop.yaml'), template);
    const shop = () => one.client.get(CONFIG_MAPS, inDefault('shop'));

    for (const size of ['small', 'large']) {
      expect(await helm(['upgrade', '--install', 'shop', chart, '--wait'], { size }, file)).toMatchObject({ ok: true });
      expect((await shop()).data).toEqual({ size });
    }
    expect(await helm(['uninstall', 'shop'], undefined, file)).toMatchObject({ ok: true });
    expect(await shop()).toBeUndefined();
  });

  test('kubectl exec works over WebSocket, and SPDY carries megabytes both ways', async ({ onTestFinished }) => {
    const granted = await accessThrough(front);
    const ran = await kubectl(granted.kubeconfig, ['exec', 'web', '--', 'date', '-u']);
    expect(ran).toEqual({ ok: true, output: 'ran date -u\n' });

    const socket = await echoSocket(granted);
    onTestFinished(() => void socket.destroy());
    const echoed = collect(socket);
    socket.write('x'.repeat(3_000_000));
    await expect.poll(() => echoed.text.length).toBe(3_000_000);
  });

  test('kubectl writes an object of over 1 MiB, and reads one whose name must be encoded', async () => {
    const { kubeconfig } = await accessThrough(front);
    const large = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', ...bulky(`large-${name}`) });
    expect(await kubectl(kubeconfig, ['create', '-f', '-'], large)).toMatchObject({ ok: true });

    const odd = `${name}: a?b#c;d é`;
    await kubectl(kubeconfig, ['create', 'clusterrole', odd, '--verb=get', '--resource=pods']);
    const read = await kubectl(kubeconfig, ['get', 'clusterrole', odd, '-o', 'jsonpath={.metadata.name}']);
    expect(read).toEqual({ ok: true, output: odd });
  });

  test('a snapshot of over 10 MiB is downloaded and uploaded', async () => {
    const file = await download(front);
    expect(file.length).toBeGreaterThan(10 * 2 ** 20);
    const answer = await upload(front, front.port, file);
    expect(answer.status, await answer.text()).toBe(201);
  });

  test('a token as large as one with hundreds of groups is taken', async () => {
    const token = await tokenOf(sandbox.admin, accountOf(name), ['https://kubernetes.default.svc', 'x'.repeat(12_000)]);
    expect(token.length).toBeGreaterThan(16_000);
    const answer = await call(url, token, '/session');
    expect([answer.status, await answer.text()]).toEqual([200, expect.stringContaining(`people:${name}`)]);
  });

  test("the log has the client's address, and neither the front's nor one that the client gave", async () => {
    const options = { localAddress: '127.0.0.2', headers: { 'X-Forwarded-For': '192.0.2.7', 'X-Request-Id': name } };
    const [answer] = await once(send(`${url}/api/v1/session`, tokens[name], options).end(), 'response');
    answer.resume();
    const line = () => planedeck.stderr.split('\n').find((each) => each.includes(`"requestId":"${name}"`));
    await expect.poll(line).toContain('"client":"127.0.0.2"');
  });
});

describe('over plain HTTP', () => {
  async function statusAt({ plainPort: port }) {
    const outgoing = get({ host: LOOPBACK, port, path: '/healthz', headers: { host: 'localhost' }, agent: false });
    return (await once(outgoing, 'response'))[0].resume().statusCode;
  }

  test.for(FRONTS.filter(({ isTraefik }) => isTraefik))('$name serves nothing', async (front) => {
    expect(await statusAt(front)).toBe(404);
  });

  test.for(['absent', 'false'])("Traefik would serve the Ingress if the chart's annotation were %s", async (value) => {
    const [ingress] = FRONTS;
    async function annotate(tls: string | null, status: number) {
      const metadata = { annotations: { 'traefik.ingress.kubernetes.io/router.tls': tls } };
      await sandbox.admin.patch(INGRESSES, { namespace: NAMESPACE, name: 'planedeck' }, { metadata });
      await expect.poll(() => statusAt(ingress)).toBe(status);
    }
    await annotate(value === 'absent' ? null : value, 200);
    await annotate('true', 404);
  });
});

describe('for minutes', { concurrent: true, timeout: 400_000 }, () => {
  test.for(FRONTS)('open connections through $name outlast a silence', async (front, { expect, onTestFinished }) => {
    const { name, url } = front;
    const granted = await accessThrough(front);
    const quiet = inDefault(`quiet-${name}`);
    await one.client.create(CONFIG_MAPS, { metadata: quiet, data: { state: 'before' } });
    const flags = ['--kubeconfig', granted.file, '--cache-dir', join(sandbox.directory, `cache-${name}`)];
    const watching = ['get', 'configmap', quiet.name, '--watch', '-o', 'jsonpath={.data.state}'];
    const byKubectl = follow(spawn((await binaries()).kubectl, [...flags, ...watching]));
    const query = `?watch=true&fieldSelector=metadata.name=${quiet.name}`;
    const [watch] = await once(send(granted.cluster.server + CONFIG + query, granted.token).end(), 'response');
    const [events] = await once(send(`${url}/api/v1/events`, tokens[name]).end(), 'response');
    const socket = await echoSocket(granted);
    onTestFinished(async () => {
      for (const each of [watch, events, socket]) each.destroy();
      await byKubectl.stop();
    });
    const [watched, noticed, echoed] = [watch, events, socket].map(collect);
    await byKubectl.printed(/before/);
    await expect.poll(() => [watched.text, noticed.text].join()).toMatch(/before.*connected/s);

    const before = watched.text;
    await sleep(SILENCE_MS);
    expect([watched, noticed, echoed, byKubectl.child]).toMatchObject([
      { isOpen: true, text: before },
      { isOpen: true },
      { isOpen: true },
      { exitCode: null },
    ]);

    noticed.text = '';
    await one.client.patch(CONFIG_MAPS, quiet, { data: { state: 'after' } });
    await label({ [name]: 'after' });
    socket.write('after');
    await expect
      .poll(() => [byKubectl.stdout, watched.text, echoed.text, noticed.text])
      .toEqual(['after', 'after', 'after', 'data: '].map((text) => expect.stringContaining(text)));
  });

  test.for(FRONTS)("a slow upload through $name arrives with the manual's settings", async (front, { expect }) => {
    const file = await download(front);
    async function* slowly() {
      const size = Math.ceil(file.length / SLOW_UPLOAD_SECONDS);
      for (let at = 0; at < file.length; at += size) yield await sleep(1000).then(() => file.subarray(at, at + size));
    }
    const answer = await upload(front, front.uploadPort, slowly());
    expect(answer.status, await answer.text()).toBe(201);
    if (!front.isTraefik) return;
    // The manual says that Traefik's default cuts it.
    expect(
      await upload(front, front.port, slowly()).then(
        ({ ok }) => ok,
        () => false,
      ),
    ).toBe(false);
  });
});
