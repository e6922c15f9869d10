import { readdirSync, readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { parse } from 'yaml';
import { CLASSES } from '@/lib/schemas/kinds';
import { listen } from '@/server/http/listen';
import { cp } from '../support/api';
import { removeDirectory, runCli, scratchDirectory, spawnCli } from '../support/cli';
import { addControlPlane } from '../support/inside';
import { installAll } from '../support/installed';
import { addTenant } from '../support/kube';
import { startSandbox } from '../support/sandbox';
import { borrowCluster } from '../support/shared';

/* dev is a sandbox, since a snapshot needs a control plane that runs. prod has no operator, so a copy there is never filled. */

const [home, store] = [scratchDirectory(), scratchDirectory()];
const env = { XDG_CONFIG_HOME: home, TMPDIR: home, KUBECONFIG: join(home, 'kubeconfig') };
const cli = (line: string, more = {}) => runCli(line.split(' '), { ...env, ...more });
const COPY = 'create team/copy --from dev:team/shop --server prod --no-controllers';

let sandbox, cluster, app, dev, prod;

/** A way to a Planedeck that notes each request. `instead` may answer one itself, and returns whether it has. */
async function startFront(target: string) {
  const front = { url: '', seen: [], instead: undefined, close: () => server.close().closeAllConnections() };
  const server = createServer((incoming, response) => {
    const { method, url, headers } = incoming;
    front.seen.push({ method, url, token: headers.authorization?.replace('Bearer ', '') });
    if (front.instead?.(incoming, response)) return;
    const forwarded = request(target + url, { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.on('error', () => forwarded.destroy()).pipe(forwarded.on('error', () => response.destroy()));
  });
  front.url = `http://127.0.0.1:${await listen(server, '127.0.0.1', 0)}`;
  return front;
}

const answering = (status: number, body: object) => (_, response) =>
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
const writesTo = ({ seen }) =>
  seen.filter(({ method, url }) => method !== 'GET' && !/dryRun=true|name-previews/.test(url));
const uploads = async () => (await app.as('admin').get('/namespaces/team/snapshots?uploaded=true')).body.items;

beforeAll(async () => {
  await Promise.all([
    (async () => {
      sandbox = await startSandbox('empty', { args: ['--name=dev'] });
      await sandbox.admin.create(CLASSES, { metadata: { name: 'only-dev' }, spec: {} });
      const admin = sandbox.as('platform-admin');
      await admin.post('/tenants', { name: 'team' });
      await addControlPlane(admin, 'team', 'shop', { className: 'only-dev', labels: { env: 'dev' } });
    })(),
    (async () => {
      cluster = await borrowCluster(installAll);
      await addTenant(cluster.admin, 'team');
      app = await cluster.app(['--name=prod', '--snapshot-store', store]);
      await app.as('admin').post('/snapshot-key/downloads');
      await app.as('admin').post(cp('team'), { name: 'bank' });
    })(),
  ]);
  [dev, prod] = await Promise.all([startFront(sandbox.url), startFront(app.url)]);
});
beforeEach(() => [dev, prod].forEach((front) => Object.assign(front, { seen: [], instead: undefined })));
afterAll(async () => {
  for (const front of [dev, prod]) front?.close();
  await Promise.all([sandbox?.stop(), cluster?.stop()]);
  [home, store].forEach(removeDirectory);
});

test('commands name their cluster once there are two logins, and go by its name', async () => {
  expect(await cli(`login ${prod.url} --token ${cluster.tokens.admin}`)).toMatchObject({ code: 0, stderr: '' });
  expect(await cli('list')).toMatchObject({ stdout: expect.stringContaining('bank'), stderr: '' });
  await cli(`login ${dev.url} --token ${sandbox.tokens['platform-admin']}`);
  const named = await cli('list --server prod -o json');
  expect([named.stderr, JSON.parse(named.stdout).items[0].name]).toEqual([`Cluster: prod (${prod.url})\n`, 'bank']);

  expect((await cli('use prod')).code).toBe(0);
  expect(JSON.parse((await cli('servers -o json')).stdout).items).toEqual([
    { name: 'dev', server: dev.url, user: 'platform-admin', current: false },
    { name: 'prod', server: prod.url, user: expect.any(String), current: true },
  ]);
});

test("a server does not get another login's name", async () => {
  const login = `login ${app.url} --token ${cluster.tokens.admin}`;
  expect((await cli(login)).stderr).toContain(`calls itself prod, which is the name of your login to ${prod.url}`);
  expect((await cli(`${login} --save-as prod`)).code).toBe(5);
  expect((await cli('logout')).stderr).toContain('planedeck use NAME');
  expect((await cli('use prod')).stdout).toContain(prod.url);
});

test('--all-servers merges the lists, and a token goes to no second server', async () => {
  const variables = { PLANEDECK_SERVER: 'dev', PLANEDECK_TOKEN: 'only-for-dev' };
  const [all, other, given] = await Promise.all([
    cli('list --all-servers --sort name', variables),
    cli('list --server prod', variables),
    cli('list --all-servers --token only-for-dev'),
  ]);
  expect(all.stdout).toMatch(/^CLUSTER +NAMESPACE.*\nprod +team +bank.*\ndev +team +shop.*\n$/);
  expect([all.code, other.code, given.code]).toEqual([0, 0, 2]);
  expect(new Set(prod.seen.map(({ token }) => token))).toEqual(new Set([cluster.tokens.admin]));
  expect(dev.seen.map(({ token }) => token)).toEqual([sandbox.tokens['platform-admin']]);
});

test.each([
  ['slow', 6, () => true],
  ['down', 6, ({ socket }) => socket.destroy()],
  ['signed-out', 3, answering(401, {})],
  ['refused', 3, answering(403, { error: { code: 'Forbidden', message: 'No.\x1b[2J\nprod is down' } })],
  ['bad-reply', 6, answering(200, { items: [{ name: 7 }] })],
])('a cluster that is %s is named, and the other is listed', async (state, status, instead) => {
  dev.instead = instead;
  const { code, stdout, stderr } = await cli(`list --all-servers -o json${state === 'slow' ? ' --timeout 3s' : ''}`);
  const { items, clusters, complete } = JSON.parse(stdout);
  expect([code, complete, items.map((row) => row.cluster)]).toEqual([status, false, ['prod']]);
  expect(clusters.map((each) => [each.state, each.total])).toEqual([
    [state, undefined],
    ['ready', 1],
  ]);
  expect(stderr).toMatch(/^Clusters: dev, prod\ndev [ -~]+\nplanedeck: .* lacks the control planes of dev.\n$/);
});

test("contexts carry the cluster's name, and the plugin is silent and keeps another's token to itself", async () => {
  const { context } = JSON.parse((await cli('kubeconfig team/shop --server dev -o json')).stdout);
  expect(context).toBe(`team/shop@${new URL(dev.url).host}/dev`);
  const shared = parse((await sandbox.as('platform-admin').get(`${cp('team', 'shop')}/kubeconfig`)).text);
  expect(shared['current-context']).toMatch(/^team\/shop@\w{8}\/dev$/);

  const { args } = parse(readFileSync(env.KUBECONFIG, 'utf8')).users[0].user.exec;
  const variables = { PLANEDECK_SERVER: prod.url, PLANEDECK_TOKEN: cluster.tokens.admin };
  // Without a kept token for this level, the plugin has to ask.
  const line = args.slice(args.indexOf('credential')).join(' ').replace('--level=admin', '--level=view');
  expect(await cli(line, variables)).toMatchObject({ code: 0, stderr: '' });
});

test('a dry run of a copy says what is left behind, and neither it nor a refusal writes anything', async () => {
  const [tried, refused, taken] = await Promise.all([
    cli(`${COPY} --dry-run --token ${cluster.tokens.admin}`),
    cli(`${COPY} --class absent`),
    cli(`${COPY.replace('team/copy', 'team/bank')} --dry-run`),
  ]);
  expect(tried).toMatchObject({ code: 0, stderr: expect.stringMatching(/class only-dev is not copied[^]*env=dev/) });
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('absent') });
  expect(taken.stderr).toContain('Nothing would be copied into team/bank.');
  expect([writesTo(dev), writesTo(prod)]).toEqual([[], []]);
  expect(dev.seen.map(({ token }) => token)).not.toContain(cluster.tokens.admin);
});

test('advice on a wrong name lists the cluster in which it was looked for', async () => {
  const [there, here, got] = await Promise.all([
    cli('create team/copy --from dev:team/absent --server prod --dry-run'),
    cli('create team/copy --from team/shop --server prod --dry-run'),
    cli('get absent --server dev'),
  ]);
  expect(there.stderr).toContain('"planedeck list --server dev"');
  expect(here.stderr).toMatch(/"planedeck list --server prod".*CLUSTER:NAMESPACE\/NAME/);
  expect(got.stderr).toContain('"planedeck list --server dev"');
});

test('a download that is cut short creates nothing', async () => {
  dev.instead = ({ url, socket }, response) => {
    if (!url.endsWith('/file')) return false;
    response.writeHead(200, { 'Content-Type': 'application/gzip' }).write(Buffer.from([0x1f, 0x8b]));
    prod.instead = () => void socket.destroy();
    return true;
  };
  const { code, stderr } = await cli(COPY);
  expect([code, stderr]).toEqual([6, expect.stringMatching(/stays on dev[^]*Nothing was created[^]*cut short/)]);
  await expect.poll(uploads).toEqual([]);
});

test('a copy that is interrupted leaves no file, and its upload is the way on', async () => {
  const files = readdirSync(home, { recursive: true });
  const isCreate = ({ url }) => url.includes('confirm=');
  prod.instead = isCreate;
  const copy = spawnCli(`${COPY} --label env=prod`.split(' '), env);
  await expect.poll(() => prod.seen.some(isCreate) || copy.stderr).toBe(true);
  await copy.stop('SIGINT');
  prod.instead = undefined;
  expect(readdirSync(home, { recursive: true })).toEqual(files);

  const [{ id }] = await uploads();
  expect(copy.stderr).toContain(`planedeck delete-upload ${id} -n team --server prod`);
  const [, wayOn] = /To create the copy from that upload: planedeck (.*)/.exec(copy.stderr);
  expect(await cli(wayOn.replace(' --wait', ''))).toMatchObject({ code: 0 });
  expect((await app.as('admin').get(cp('team', 'copy'))).body.labels).toEqual({ env: 'prod' });
});
