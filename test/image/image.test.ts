import { execFile } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { chromium } from '@playwright/test';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { installCommandFor } from '@/lib/client-package';
import * as kinds from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { createCrds } from '@/server/installation/install';
import { freePort } from '@/server/sandbox/ports';
import { apiAs, cp } from '../support/api';
import { CHART, helm, podSettings } from '../support/chart';
import { runCli } from '../support/cli';
import { startCluster } from '../support/cluster';
import { addTenant } from '../support/kube';
import { openImage, ROOT } from './tools';

/* The image, run as a kubelet would run the chart's pod. Only its address and its ports differ. */

const HOME = '/opt/planedeck';
const NAMESPACE = 'planedeck';
/** In Debian /var/run is a link to /run, and buildah's chroot would follow it outside the container. */
const ACCOUNT_FILES = '/run/secrets/kubernetes.io/serviceaccount';

let image, cluster, container, pod, server, url, api, headers;
const ports = {};

/** Runs a command in the pod's surroundings, as `kubectl exec` does, and resolves to what it printed. */
async function exec(...command) {
  const child = image.run(command, pod);
  expect(await child.exited, child.stdout + child.stderr).toBe(0);
  return child.stdout;
}

async function installChart() {
  const { admin, kubernetes, kubeconfigs, directory } = cluster;
  await createCrds(admin, kplaneCrds('Namespaced'));
  const ca = readFileSync(kubernetes.pki.caFile, 'utf8');
  // The default names kplane's Service, which is not here to be asked.
  const values = { kplane: { naming: 'qualified', sharedApiUrl: kubernetes.apiServer.url, tenantCa: ca } };
  const install = ['install', 'planedeck', CHART, '--namespace', NAMESPACE, '--create-namespace'];
  expect(await helm(install, values, kubeconfigs.admin)).toMatchObject({ ok: true });

  const { spec } = (await admin.get(kinds.DEPLOYMENTS, { namespace: NAMESPACE, name: 'planedeck' })).spec.template;
  [container] = spec.containers;
  const root = join(directory, 'mounts');
  const { env, token } = await podSettings(admin, NAMESPACE, root);
  mkdirSync(root + ACCOUNT_FILES, { recursive: true });
  for (const [name, content] of Object.entries({ token, 'ca.crt': ca, namespace: NAMESPACE }))
    writeFileSync(join(root + ACCOUNT_FILES, name), content);
  for (const name of readdirSync(root, { recursive: true })) chmodSync(join(root, name), 0o755);

  const paths = [ACCOUNT_FILES, ...container.volumeMounts.map(({ mountPath }) => mountPath)];
  const { hostname, port } = new URL(kubernetes.apiServer.url);
  return {
    mounts: Object.fromEntries(paths.map((path) => [path, root + path])),
    env: {
      KUBERNETES_SERVICE_HOST: hostname,
      KUBERNETES_SERVICE_PORT: port,
      AWS_EC2_METADATA_DISABLED: 'true',
      ...env,
    },
  };
}

beforeAll(async () => {
  image = await openImage();
  cluster = await startCluster({ values: null });
  pod = await installChart();
  for (const { name } of container.ports) ports[name] = await freePort();
  const local = [
    '--host=127.0.0.1',
    `--port=${ports.http}`,
    `--webhook-port=${ports.webhook}`,
    `--metrics-port=${ports.metrics}`,
  ];
  server = image.start([...(container.command ?? image.config.Entrypoint), ...container.args, ...local], pod);
  await server.printed(/ready at/);
  url = `http://127.0.0.1:${ports.http}`;
  api = apiAs(url, cluster.tokens.admin);
  headers = { Authorization: `Bearer ${cluster.tokens.admin}` };
  await addTenant(cluster.admin, 'team-a');
}, 1_200_000);

afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
  await image?.remove();
});

test("Planedeck's layer is under 100 MB, and holds no native code and no settings of npm", async () => {
  const megabytes = parseInt(await exec('du', '--summarize', '--bytes', HOME)) / 1e6;
  console.log(`Planedeck's layer is ${megabytes.toFixed(1)} MB.`);
  expect(megabytes).toBeLessThan(100);
  const unwanted = ['*.node', '*.so*', '.npmrc', '*package-lock.json'].flatMap((name) => ['-o', '-name', name]);
  expect(await exec('find', HOME, ...unwanted.slice(1))).toBe('');
});

test('every package in it, and those in its bundles, come with their licences', async () => {
  expect(await exec('cat', `${HOME}/LICENSE`)).toBe(readFileSync(join(ROOT, 'LICENSE'), 'utf8'));
  const licences = await exec('cat', `${HOME}/dist/THIRD-PARTY-LICENSES.txt`);
  const files = await exec('find', `${HOME}/node_modules`, '-type', 'f');
  const copied = new Set(files.match(/(?<=\/node_modules\/)(@[^/]+\/)?[^/]+/g));
  expect(copied).toContain('next');
  // One each from the server, the browser's scripts, the styles and the fonts.
  const bundled = ['hono', 'lucide-react', 'tailwindcss', '@fontsource-variable/inter'];
  expect([...copied, ...bundled].filter((name) => !licences.includes(`\n${name} `))).toEqual([]);
  for (const name of bundled)
    expect(licences).toContain(readFileSync(join(ROOT, 'node_modules', name, 'LICENSE'), 'utf8').trim());
});

test('it runs as a user who is not root, and who can write nowhere', async () => {
  expect([image.config.User, await exec('id', '-u')]).toEqual(['1000:1000', '1000\n']);
  const unreadable = ['!', '-readable', '-prune', '-o'];
  const writable = ['(', '-type', 'd', '-o', '-type', 'f', ')', '-writable', '-print'];
  expect(await exec('find', '/', '-xdev', ...unreadable, ...writable)).toBe('');
});

test("it answers the chart's probes, and serves metrics", async () => {
  for (const { httpGet } of [container.readinessProbe, container.livenessProbe]) {
    const probe = `http://127.0.0.1:${ports[httpGet.port]}${httpGet.path}`;
    await expect.poll(async () => (await fetch(probe)).status).toBe(200);
  }
  expect(await (await fetch(`http://127.0.0.1:${ports.metrics}/metrics`)).text()).toMatch(/^planedeck_/m);
});

test("the API makes a control plane, and the pod's service account gives it an Endpoint", async () => {
  expect((await api.get('/session')).body).toMatchObject({ limitations: [], unguarded: false });
  await expect.poll(async () => (await api.post(cp('team-a'), { name: 'dev' })).status).toBe(201);
  await expect.poll(() => cluster.admin.get(ENDPOINTS, { namespace: 'team-a', name: 'dev-endpoint' })).toBeDefined();
});

test('the import worker reads a file', async () => {
  const file =
    'apiVersion: controlplane.kplane.dev/v1alpha1\nkind: ControlPlane\nmetadata: {name: imported}\nspec: {}\n';
  expect((await api.post('/imports?namespace=team-a', file)).body.items).toMatchObject([{ outcome: 'created' }]);
  expect(await cluster.admin.get(CONTROL_PLANES, { namespace: 'team-a', name: 'imported' })).toBeDefined();
  expect((await api.post('/imports', 'a: 1\nb: [')).body.error).toMatchObject({ code: 'Invalid', line: 2 });
});

test('every page is rendered, and every static file is served', async () => {
  const routes = readdirSync(join(ROOT, 'app'), { recursive: true })
    .filter((file) => file.endsWith('/page.tsx'))
    .map((file) => `/${dirname(file)}`.replaceAll(/\/\(\w+\)/g, ''))
    .map((route) => route.replace('[namespace]', 'team-a').replace('tenants/[name]', 'tenants/team-a'))
    .map((route) => route.replaceAll(/\[\w+\]/g, 'dev'));
  expect(routes).toContain('/control-planes/team-a/dev/yaml');
  for (const route of ['/', ...routes]) {
    const response = await fetch(url + route, { headers });
    expect([response.status, await response.text()], route).toEqual([200, expect.stringContaining('/_next/static/')]);
  }
  for (const missing of ['/no-such-page', '/_next/image?url=%2Ficon.svg&w=64&q=75'])
    expect((await fetch(url + missing, { headers })).status, missing).toBe(404);

  const files = (await exec('find', `${HOME}/.next/static`, '-type', 'f', '-printf', '%P\\n')).trim().split('\n');
  expect(files).toEqual(
    expect.arrayContaining([/\.js$/, /\.css$/, /\.woff2$/].map((end) => expect.stringMatching(end))),
  );
  for (const path of ['/icon.svg', '/favicon.ico', ...files.map((file) => `/_next/static/${file}`)]) {
    const response = await fetch(url + path);
    await response.arrayBuffer();
    expect(response.status, path).toBe(200);
  }
});

test('a browser follows a change, and goes on to another page', async () => {
  const browser = await chromium.launch({ executablePath: process.env.PLANEDECK_BROWSER || undefined });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ extraHTTPHeaders: headers });
  const faults = [];
  page.on('pageerror', ({ message }) => faults.push(message));
  page.on('response', (response) => response.status() >= 500 && faults.push(response.url()));
  const linkTo = (name) => page.locator(`a[href="/control-planes/team-a/${name}"]`).first();

  await page.goto(`${url}/control-planes`);
  await linkTo('dev').waitFor();
  expect((await api.post(cp('team-a'), { name: 'later' })).status).toBe(201);
  await linkTo('later').click();
  await page.getByRole('heading', { level: 1, name: 'later' }).waitFor();
  expect(faults).toEqual([]);
});

test('npm installs the client that it serves, and the client reaches it', async () => {
  const prefix = join(cluster.directory, 'client');
  const [npm, ...args] = installCommandFor(url);
  const places = ['--prefix', prefix, '--cache', join(cluster.directory, 'cache')];
  await promisify(execFile)(npm, [...args, ...places, '--registry', url, '--noproxy=127.0.0.1', '--no-audit']);
  const env = { HOME: prefix, XDG_CONFIG_HOME: prefix, PLANEDECK_SERVER: url, PLANEDECK_TOKEN: cluster.tokens.admin };
  // A client of another build would say so on standard error.
  expect(await runCli(['list'], env, join(prefix, 'bin/planedeck'))).toEqual({
    code: 0,
    stdout: expect.stringContaining('imported'),
    stderr: '',
  });
});

test('doctor runs in the pod, as the manual says', async () => {
  // Some checks fail, since kplane is not installed.
  const printed = await exec('sh', '-c', 'planedeck doctor 2>&1; echo "exit $?"');
  expect(printed).toMatch(/ok +Planedeck's CRDs[^]*exit 1\n$/);
  expect(printed).not.toMatch(/^planedeck:|\(node:/m);
});

test('it has missed no file, has tried to write none, and stops cleanly on SIGTERM', async () => {
  const stopped = server.stop();
  await expect.poll(async () => (await fetch(`${url}/readyz`)).status).toBe(503);
  expect(await stopped, server.stderr).toBe(0);
  expect(server.stdout + server.stderr).not.toMatch(
    /Cannot find (module|package)|ENOENT|EACCES|EROFS|⨯|DeprecationWarning|"level":"error"/,
  );
});
