import * as kinds from '@/lib/kube/resources';
import { bindRole } from '@/lib/install/roles';
import { STATE_NAMESPACE } from '@/lib/state';
import { sleep } from '@/server/process/timing';
import { ensurePki } from '@/server/sandbox/pki';
import { freePort } from '@/server/sandbox/ports';
import { removeDirectory, runCli, scratchDirectory, spawnCli } from '../test/support/cli';
import { startInstalledCluster } from '../test/support/installed';
import { addTenant } from '../test/support/kube';
import { CLIENT_SECRET, startProvider, startProxy } from '../test/support/provider';
import { expect, expectUsable, test } from './fixtures';

/* Two replicas behind a TLS proxy, a real provider, and an API server that trusts its client `planedeck`. */

test.use({ ignoreHTTPSErrors: true });

const MANY = Array.from({ length: 300 }, (_, index) => `engineering-department-team-${index}`);
const groups = { ada: MANY, mallory: ['system:masters', 'équipe'] };
let directory, pki, provider, proxy, cluster, ports, replicas, lone;

function serve(port, client, ...more) {
  const oidc = ['--oidc-issuer', provider.url, '--oidc-client-id', client, '--oidc-ca', pki.caFile];
  return cluster.serve(['--port', String(port), ...oidc, ...more], {
    env: { PLANEDECK_OIDC_CLIENT_SECRET: CLIENT_SECRET },
  });
}
const startReplicas = () =>
  Promise.all(
    ports.map((port) =>
      serve(port, 'planedeck', `--public-url=${proxy.url}`, '--trusted-proxies=1', '--oidc-auth-param=prompt=consent'),
    ),
  );
const logins = async () =>
  (await cluster.admin.list(kinds.SECRETS, { namespace: STATE_NAMESPACE, labelSelector: 'planedeck.dev/record=login' }))
    .items;
const session = (page, url = proxy.url) => page.request.get(`${url}/api/v1/session`);

async function allow(page, account) {
  await page.getByLabel('Account').fill(account);
  await page.getByRole('button', { name: 'Allow' }).click();
}

async function signIn(page, account, url) {
  // The provider would not ask a user whom it remembers.
  await page.context().clearCookies();
  await page.goto(url);
  await page.getByRole('link', { name: 'Continue with single sign-on' }).click();
  await allow(page, account);
}

test.beforeAll(async () => {
  directory = scratchDirectory();
  pki = await ensurePki(`${directory}/pki`);
  [lone, ...ports] = [await freePort(), await freePort(), await freePort()];
  proxy = await startProxy(pki, ports);
  provider = await startProvider(pki, {
    groups,
    claims: { unverified: { email_verified: false } },
    clients: { planedeck: proxy.url, untrusted: `http://127.0.0.1:${lone}` },
  });
  const trust = {
    'issuer-url': provider.url,
    'client-id': 'planedeck',
    'ca-file': pki.caFile,
    'username-claim': 'email',
    'groups-claim': 'groups',
  };
  const oidc = { issuer: provider.url, clientId: 'planedeck', impersonate: { enabled: true } };
  cluster = await startInstalledCluster({
    flags: Object.entries(trust).map(([name, value]) => `--oidc-${name}=${value}`),
    values: { oidc },
  });
  const { admin } = cluster;
  const rules = [{ apiGroups: [''], resources: ['users', 'groups'], verbs: ['impersonate'] }];
  await admin.create(kinds.CLUSTER_ROLES, { metadata: { name: 'planedeck-impersonate' }, rules });
  for (const [namespace, name] of Object.entries({ engineering: MANY[299], paris: 'oidc:équipe' })) {
    await addTenant(admin, namespace);
    await admin.create(kinds.ROLE_BINDINGS, bindRole('planedeck-editor', { kind: 'Group', name }, namespace));
  }
  replicas = await startReplicas();
});

test.beforeEach(() => Object.assign(provider, { tokenSeconds: 3600, refreshes: 0, revocations: 0, isDown: false }));

test.afterAll(async () => {
  proxy?.stop();
  provider?.stop();
  await cluster?.stop();
  removeDirectory(directory);
});

test('300 groups sign in behind a small cookie, come back to the URL, and sign out everywhere', async ({
  page,
  context,
}) => {
  await page.goto(`${proxy.url}/control-planes?q=kept`);
  await expect(page.getByRole('link', { name: 'Continue with single sign-on' })).toBeVisible();
  await expectUsable(page);
  await signIn(page, 'ada', `${proxy.url}/control-planes?q=kept`);
  await expect(page.getByRole('banner')).toContainText('ada@example.com');
  await expect(page).toHaveURL(`${proxy.url}/control-planes?q=kept`);
  expect((await (await page.request.get(`${proxy.url}/api/v1/namespaces`)).json()).items).toEqual(['engineering']);

  const cookies = (await context.cookies()).filter(({ name }) => name.startsWith('planedeck'));
  expect(cookies).toMatchObject([{ httpOnly: true, secure: true, sameSite: 'Lax' }]);
  expect(proxy.largestHeaders).toBeLessThan(4_000);
  const [{ data }] = await logins();
  expect(atob(data.sealed).length).toBeGreaterThan(12_000);
  expect(atob(data.sealed)).not.toContain('eyJhbGci');
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, document.cookie]))).not.toContain(
    'eyJ',
  );

  await page.getByRole('button', { name: 'Sign out' }).click();
  await expect(page.getByRole('heading', { name: 'Sign in', exact: true })).toBeVisible();
  expect([await logins(), provider.revocations]).toEqual([[], 1]);
  await context.addCookies(cookies);
  const onBoth = async () => [(await session(page)).status(), (await session(page)).status()];
  await expect.poll(onBoth).toEqual([401, 401]);
});

test("ten requests at expiry, over two replicas, cause one refresh, and the provider's outage ends no login", async ({
  page,
}) => {
  provider.tokenSeconds = 5;
  // This page makes no requests of its own.
  await signIn(page, 'ada', `${proxy.url}/sign-in?next=/icon.svg`);
  await page.waitForURL('**/icon.svg');
  await sleep(provider.tokenSeconds * 1000);

  Object.assign(provider, { tokenSeconds: 3600, isDown: true });
  expect((await session(page)).status()).toBe(503);
  provider.isDown = false;
  const replies = await Promise.all(Array.from({ length: 10 }, () => session(page)));
  expect([replies.map((reply) => reply.status()), provider.refreshes]).toEqual([Array(10).fill(200), 1]);
});

test('a half-filled form survives a restart, and the end of the login', async ({ page, context }) => {
  await signIn(page, 'ada', `${proxy.url}/control-planes/new`);
  const name = page.getByLabel('Name', { exact: true });
  // The page arrives before its script, and only the preview shows that the form has taken the name.
  await expect(async () => {
    await name.clear();
    await name.fill('half-filled');
    await expect(page.getByText('half-filled').filter({ visible: true }).first()).toBeVisible({ timeout: 5_000 });
  }).toPass();
  await page.evaluate(() => (window['neverReloaded'] = true));

  await Promise.all(replicas.map((replica) => replica.stop()));
  replicas = await startReplicas();
  expect((await session(page)).status()).toBe(200);

  const expired = { metadata: { annotations: { 'planedeck.dev/expires-at': new Date(0).toISOString() } } };
  for (const { metadata } of await logins()) await cluster.admin.patch(kinds.SECRETS, metadata, expired);
  const cover = page.getByRole('dialog', { name: 'Your sign-in has ended' });
  await expect(cover.getByRole('link', { name: 'Continue with single sign-on' })).toBeVisible();
  await expectUsable(page);
  const [tab] = await Promise.all([context.waitForEvent('page'), cover.getByRole('link').click()]);
  await allow(tab, 'ada');
  await expect(tab.getByRole('heading', { name: 'You are signed in' })).toBeVisible();
  await tab.close();

  await expect(cover).toBeHidden();
  await expect(name).toHaveValue('half-filled');
  await page.getByRole('button', { name: 'Create control plane' }).click();
  await expect(page).toHaveURL(/engineering\/half-filled/);
  expect(await page.evaluate(() => window['neverReloaded'])).toBe(true);
});

test('a sign-in that is refused, or that began elsewhere, says so and opens no login', async ({ page, context }) => {
  await signIn(page, '', proxy.url);
  await expect(page.getByText('The identity provider refused')).toBeVisible();

  await page.getByRole('link', { name: 'Continue with single sign-on' }).click();
  await page.getByLabel('Account').waitFor();
  await context.clearCookies({ name: /^planedeck/ });
  await allow(page, 'ada');
  await expect(page.getByText('began in another browser')).toBeVisible();
  expect((await session(page)).status()).toBe(401);
});

test('where the API server does not trust the client, impersonation works, and never as a system name', async ({
  page,
}) => {
  const passing = await serve(lone, 'untrusted', '--public-url=https://deck.test/planedeck/');
  await expect.poll(() => passing.stderr).toContain('the path /planedeck of --public-url is not served');
  expect(replicas[0].stderr).not.toContain('is not served');
  await signIn(page, 'mallory', passing.url);
  await expect(page.getByText('the cluster did not accept its token')).toContainText('--oidc-impersonate');
  await passing.stop();

  const { url } = await serve(lone, 'untrusted', '--oidc-impersonate');
  await signIn(page, 'unverified', url);
  await expect(page.getByText('your email address is not verified')).toContainText('--oidc-username-claim');
  await expectUsable(page);
  await signIn(page, 'mallory', url);
  await expect(page.getByRole('banner')).toContainText('oidc:mallory@example.com');
  expect(await (await session(page, url)).json()).toMatchObject({ platformAdmin: false });
  const create = async (namespace) =>
    (await page.request.post(`${url}/api/v1/namespaces/${namespace}/control-planes`, { data: { name: 'x' } })).status();
  expect([await create('paris'), await create('engineering')]).toEqual([201, 403]);
});

test("the CLI gets a login of its own from the provider, which outlasts the browser's", async ({ page }) => {
  const env = { XDG_CONFIG_HOME: directory, NODE_EXTRA_CA_CERTS: pki.caFile };
  const login = spawnCli(['login', proxy.url], env);
  try {
    await expect.poll(() => login.stderr).toMatch(/cli=\S+\n/);
    await signIn(page, 'ada', /https\S+/.exec(login.stderr)[0]);
    await page.getByRole('button', { name: 'Sign it in' }).click();
    await allow(page, 'ada');
    await expect(page.getByRole('heading', { name: 'The CLI is signed in' })).toBeVisible();
    expect([await login.exited, login.stdout]).toEqual([0, expect.stringContaining('as ada@example.com')]);
  } finally {
    await login.stop();
  }
  await page.request.delete(`${proxy.url}/api/v1/session`);
  expect(await runCli(['list', '-o', 'json'], env)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('"items"'),
  });
});
