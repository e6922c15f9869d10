import { readFileSync } from 'node:fs';
import { decodeJwt, generateKeyPair, UnsecuredJWT } from 'jose';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { isPipelinesNamespace, pipelinesNamespace } from '@/lib/install/confinement';
import { bindRole } from '@/lib/install/roles';
import { keyOf } from '@/lib/kube/object';
import { CONFIG_MAPS, NAMESPACES, ROLE_BINDINGS, ROLES, SECRETS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { MOST_PIPELINES, MOST_RUNS } from '@/lib/pipelines/record';
import { permission } from '@/lib/rbac/permissions';
import { accountOf, pipelineOfUser } from '@/lib/rbac/pipelines';
import { PIPELINES_NAMESPACE, STATE_NAMESPACE } from '@/lib/state';
import { LOGIN_FILE, Saved } from '@/server/cli/client/saved';
import { applyConfinement, confinementToWrite } from '@/server/installation/install';
import { reviewAccess, reviewIdentity } from '@/server/kube/reviews';
import { mapAtOnce } from '@/server/process/timing';
import { readOwnHead, readVersion } from '@/server/recovery/saved-states';
import { SnapshotKey } from '@/server/snapshots/storage/keys';
import { apiAs, cp, refusal } from '../support/api';
import { JOB, startCiIssuer } from '../support/ci-issuer';
import { removeDirectory, runCli, scratchDirectory } from '../support/cli';
import { gainsAccess } from '../support/eventually';
import { clientFor } from '../support/kube';
import { admin, cluster, effectsOf, full, kube, list, listed, made, plain, user, useWorld } from './world';

/* What a pipeline gets inside a control plane is in long/guides.test.ts, which has one. */

useWorld();

const AUDIENCE = 'https://deck.test';
let issuer, second, deck, olga, pete;
let addresses = 0;

const flags = () => [
  `--pipeline-issuer=${issuer.url},${second.url}`,
  `--public-url=${AUDIENCE}`,
  '--trusted-proxies=1',
  '--shared-kubeconfig=on',
  '--self-service-group=system:authenticated',
];
const rule = (name, more = {}) => ({
  name,
  role: 'editor',
  issuer: issuer.url,
  claims: { repository_id: JOB.repository_id },
  ...more,
});
const pipelinesOf = async (tenant) => (await deck.as('admin').get(`/tenants/${tenant}/pipelines`)).body.items;
const checkOf = async (app) => (await app.as('admin').get('/status')).body.items.find(({ id }) => id === 'pipelines');
const failingFor = (words) => ({ level: 'failing', summary: expect.stringContaining(words) });
const ownBinding = bindRole(
  'planedeck-pipelines',
  { kind: 'ServiceAccount', namespace: STATE_NAMESPACE, name: 'planedeck' },
  PIPELINES_NAMESPACE,
);

async function add(tenant, name, more = {}) {
  const { status, body } = await deck.as('admin').post(`/tenants/${tenant}/pipelines`, rule(name, more));
  expect([status, body.error]).toEqual([201, undefined]);
  return body;
}

/** Each from an address of its own, unless one is given, so that the limit on sign-in stays out of the way. */
function exchange(key, idToken, { app = deck, address = `192.0.2.${++addresses % 200}`, headers = {} } = {}) {
  const [tenant, name] = key.split('/');
  return apiAs(app.url).call(
    'POST',
    '/sign-in/pipeline',
    { tenant, name, idToken },
    { 'X-Forwarded-For': address, ...headers },
  );
}

const attempt = async (key, claims = {}) => exchange(key, await issuer.sign(AUDIENCE, claims));

async function job(key, claims = {}) {
  const { status, body } = await attempt(key, claims);
  expect([status, body.error]).toEqual([200, undefined]);
  const client = clientFor(readFileSync(cluster.kubeconfigs.admin, 'utf8'), body.token);
  return { ...apiAs(deck.url, body.token), ...body, client };
}

beforeAll(async () => {
  [issuer, second] = await Promise.all([startCiIssuer(), startCiIssuer()]);
  deck = await cluster.app(flags());
  [olga, pete] = [deck.as('olga'), deck.as('pete')];
});
afterAll(() => [issuer, second].forEach((each) => each?.stop()));

test('no pipeline is added without an issuer, or in a namespace that was not made for Planedeck', async () => {
  const off = await plain.as('olga').post('/tenants/acme/pipelines', rule('ci'));
  expect([...refusal(off), off.body.error.message]).toEqual([
    422,
    'Invalid',
    'issuer',
    expect.stringContaining('--pipeline-issuer'),
  ]);
  expect(refusal(await admin.post('/tenants', { name: PIPELINES_NAMESPACE }))).toEqual([422, 'InvalidName', 'name']);

  expect([await checkOf(plain), await checkOf(deck)]).toMatchObject([undefined, failingFor('is missing')]);
  expect(await confinementToWrite(kube, () => undefined)).toContain(pipelinesNamespace);

  await kube.create(NAMESPACES, { metadata: { name: PIPELINES_NAMESPACE } });
  await kube.create(ROLE_BINDINGS, ownBinding);
  const mayMakeTokens = (namespace) =>
    reviewAccess(cluster.clientOf('planedeck'), {
      ...permission('create', SERVICE_ACCOUNTS, { namespace }),
      subresource: 'token',
    });
  await expect.poll(() => mayMakeTokens(PIPELINES_NAMESPACE)).toBe(true);
  expect(await Promise.all([undefined, 'acme', STATE_NAMESPACE, 'kube-system'].map(mayMakeTokens))).not.toContain(true);
  expect(refusal(await olga.post('/tenants/acme/pipelines', rule('ci')))).toEqual([503, 'Unavailable', undefined]);
  await expect.poll(() => checkOf(deck)).toMatchObject(failingFor('was not made for Planedeck'));
  const said = [];
  await applyConfinement(kube, (line) => said.push(line));
  expect(said).toContainEqual(expect.stringContaining(`${PIPELINES_NAMESPACE} exists, and Planedeck did not make it`));
  expect(isPipelinesNamespace(await kube.get(NAMESPACES, pipelinesNamespace.metadata))).toBe(false);

  await kube.apply(NAMESPACES, pipelinesNamespace);
  await expect
    .poll(async () => (await olga.get('/tenants/acme/pipelines')).body)
    .toEqual({ items: [], issuers: [issuer.url, second.url], audience: AUDIENCE, denied: { add: null, remove: null } });
  expect((await checkOf(deck)).level).toBe('ok');
});

describe('adding a pipeline', () => {
  test.each([
    [{ claims: { ref: 'refs/heads/main' } }, 'claims', 'would let in any repository'],
    [{ claims: { repository_id: 123456 } }, 'claims.repository_id', 'Put it in quotes'],
    [{ issuer: 'https://ci.test' }, 'issuer', 'one that the platform allows'],
    [{ role: 'owner' }, 'role', 'outlasts a run'],
  ])('with %j is refused', async (more, field, words) => {
    const reply = await pete.post('/tenants/pay/pipelines', rule('ci', more));
    expect([...refusal(reply), reply.body.error.message]).toEqual([
      422,
      'Invalid',
      field,
      expect.stringContaining(words),
    ]);
  });

  test('shows who gains what, and does only that', async () => {
    const { plan } = (await pete.post('/tenants/pay/pipelines?dryRun=true', rule('ci'))).body;
    expect(effectsOf(plan)).toEqual(['access-gained ci the role editor pay,pay-eu']);
    expect(await pipelinesOf('pay')).toEqual([]);
    const confirmed = `/tenants/pay/pipelines?confirm=${plan.confirmation}`;
    expect(refusal(await pete.post(confirmed, rule('ci', { claims: { repository_id: '9' } })))[1]).toBe('PlanChanged');
    expect((await pete.post(confirmed, rule('ci'))).status).toBe(201);
    expect(await pipelinesOf('pay')).toMatchObject([{ ...rule('ci'), createdBy: 'pete' }]);
    expect(refusal(await pete.post(confirmed, rule('ci')))).toEqual([409, 'AlreadyExists', 'name']);

    const removal = async () => (await olga.delete('/tenants/pay/members?kind=User&name=pete&dryRun=true')).body.plan;
    await expect.poll(async () => effectsOf(await removal())).toContain('kept pay/ci');
  });

  test('gives no role that its adder may not give, and none that can write without the webhook', async () => {
    const rules = [
      { apiGroups: ['rbac.authorization.k8s.io'], resources: ['rolebindings'], verbs: ['create', 'list'] },
    ];
    const metadata = { namespace: 'search', name: 'binder' };
    await kube.create(ROLES, { metadata, rules });
    await kube.create(ROLE_BINDINGS, { metadata, roleRef: { kind: 'Role', name: 'binder' }, subjects: [user('fay')] });
    await expect.poll(async () => (await deck.as('fay').get('/tenants/search/pipelines')).status).toBe(200);
    expect((await deck.as('fay').post('/tenants/search/pipelines', rule('ci'))).status).toBe(403);

    const unguarded = await cluster.app(flags(), { needsWebhook: true });
    onTestFinished(() => unguarded.stop());
    expect(refusal(await unguarded.as('olga').post('/tenants/search/pipelines', rule('ci')))[1]).toBe('WebhookMissing');
    expect(await pipelinesOf('search')).toEqual([]);
  });

  test('stops at the limit, however many ask at once', async () => {
    await made(admin, { name: 'busy', owner: user('olga') });
    await gainsAccess(olga, 'busy');
    const names = Array.from({ length: MOST_PIPELINES + 2 }, (_, index) => `p${index}`);
    const replies = await mapAtOnce(3, names, (name) => olga.post('/tenants/busy/pipelines', rule(name)));
    expect(replies.map(({ status }) => status).filter((status) => status !== 201)).toEqual([409, 409]);
    expect(await listed(ROLE_BINDINGS, 'busy')).toHaveLength(MOST_PIPELINES + 1);
  });
});

describe('a job', () => {
  test('gets its role for an hour, in the tenant and its projects, and the activity names its run', async () => {
    const ci = await job('pay/ci', { run_id: '42', run_attempt: '2' });
    const { iat, exp } = decodeJwt(ci.token);
    expect([exp - iat, Date.parse(ci.expiresAt)]).toEqual([3600, exp * 1000]);
    await expect.poll(async () => (await ci.get('/namespaces')).body.items).toEqual(['pay', 'pay-eu']);
    expect((await ci.get(cp('acme'))).status).toBe(403);
    expect((await ci.patch(cp('pay', 'dev'), { labels: { pr: '101' } })).status).toBe(200);

    const [{ user: name, lastRun }] = await pipelinesOf('pay');
    expect(lastRun).toMatchObject({ run: '42-2', source: 'acme/shop at refs/pull/101/merge' });
    expect(name).toMatch(/:pay\.ci\./);
    expect((await pete.get(`/activity?namespace=pay&user=${name}`)).body.items).toMatchObject([
      { run: '42-2', controlPlane: 'dev' },
      { run: '42-2', action: 'signed in from acme/shop at refs/pull/101/merge' },
    ]);
    expect((await pete.get('/activity.csv?namespace=pay&user=pay/ci')).text).toMatch(/,run\r\n.*,42-2\r\n/);
  });

  test('is refused for a token that is forged, old or meant for another', async () => {
    const now = Math.floor(Date.now() / 1000);
    const { privateKey: key } = await generateKeyPair('RS256');
    const unlisted = await startCiIssuer();
    onTestFinished(() => unlisted.stop());
    const tokens = [
      ['not a JSON Web Token', 'words'],
      ['not signed', await issuer.sign(AUDIENCE, {}, { key })],
      ['not signed', await issuer.sign(AUDIENCE, {}, { key: Buffer.alloc(32), alg: 'HS256' })],
      ['not signed', new UnsecuredJWT({ ...JOB, iss: issuer.url, aud: AUDIENCE, exp: now + 300 }).encode()],
      ['not signed', await second.sign(AUDIENCE, { iss: issuer.url })],
      ['does not allow', await unlisted.sign(AUDIENCE)],
      ['has expired', await issuer.sign(AUDIENCE, { exp: now - 60 })],
      ['claim exp', await issuer.sign(AUDIENCE, { exp: undefined })],
      ['claim nbf', await issuer.sign(AUDIENCE, { nbf: now + 600 })],
      ['another audience', await issuer.sign('https://github.test/acme')],
      // The address that the request names is no audience.
      ['another audience', await issuer.sign(deck.url)],
      ['lets this job in', await second.sign(AUDIENCE)],
    ];
    for (const [words, token] of tokens) {
      const { status, body } = await exchange('pay/ci', token, {
        headers: { 'X-Forwarded-Host': new URL(deck.url).host },
      });
      expect([status, body.error?.message]).toEqual([401, expect.stringContaining(words)]);
    }
    expect(unlisted.requests).toBe(0);
  });

  test('waits while its issuer keeps its keys at an origin that is not allowed', async () => {
    const [moved, elsewhere] = await Promise.all([startCiIssuer(), startCiIssuer()]);
    const app = await cluster.app([`--pipeline-issuer=${moved.url}`, `--public-url=${AUDIENCE}`]);
    onTestFinished(() => Promise.all([app, moved, elsewhere].map((each) => each.stop())));
    moved.keysAt = `${elsewhere.url}/keys`;
    expect([(await exchange('pay/ci', await moved.sign(AUDIENCE), { app })).status, elsewhere.requests]).toEqual([
      503, 0,
    ]);
    moved.keysAt = undefined;
    expect((await exchange('pay/none', await moved.sign(AUDIENCE), { app })).text).toContain('lets this job in');
    expect((await app.as('pete').get('/tenants/pay/pipelines')).body.items[0].fault).toContain(
      'no longer allows its issuer',
    );
  });

  test('of another repository learns nothing, and an owner sees why it was refused', async () => {
    const stranger = { repository: 'other/fork', repository_id: '999', run_id: '7' };
    const told = async (key) => {
      const { status, body } = await attempt(key, stranger);
      const message = body.error.message.replace(key, 'KEY').replace(` ${key.split('/')[0]}"`, ' TENANT"');
      return { status, ...body.error, message, requestId: undefined };
    };
    const answer = await told('pay/ci');
    expect([answer.status, await told('pay/none'), await told('nowhere/ci')]).toEqual([401, answer, answer]);
    await expect
      .poll(async () => (await pete.get('/tenants/pay/pipelines')).body.items[0].lastRefusal)
      .toMatchObject({
        run: '7',
        source: 'other/fork at refs/pull/101/merge',
        reason: 'Its repository_id is "999", not "123456".',
      });
  });

  test('is held to the limit on failed sign-ins', async () => {
    const from = { address: '198.51.100.1' };
    for (let failures = 0; failures < 20; failures++)
      expect((await exchange('pay/ci', 'words', from)).status).toBe(401);
    expect((await exchange('pay/ci', await issuer.sign(AUDIENCE), from)).status).toBe(429);
  });

  test('obtains nothing that lasts, even once it has been bound as an owner by hand', async () => {
    const account = accountOf(pipelineOfUser((await add('pay', 'raised')).user));
    expect(refusal(await pete.post('/tenants/pay/members', { ...account, role: 'owner' }))).toEqual([
      422,
      'Invalid',
      'role',
    ]);
    expect(refusal(await pete.post('/tenants', { name: 'its', parent: 'pay', owner: account }))).toEqual([
      422,
      'Invalid',
      'owner',
    ]);
    await kube.create(ROLE_BINDINGS, bindRole('planedeck-owner', account, 'pay'));
    const ci = await job('pay/raised');
    await expect.poll(async () => (await ci.get('/tenants/pay/members')).status).toBe(200);
    for (const [path, body] of [
      ['/tenants/pay/members', { ...user('fay'), role: 'viewer' }],
      ['/tenants/pay/pipelines', rule('offspring')],
      [`${cp('pay', 'dev')}/access`, { level: 'admin', name: 'for-ever' }],
      ['/tenants', { name: 'self-service' }],
      ['/tenants', { name: 'project', parent: 'pay', quota: 0 }],
    ]) {
      const { status, body: reply } = await ci.post(path, body);
      expect([status, reply.error?.message]).toEqual([403, expect.stringContaining('would outlast its run')]);
    }
    expect((await ci.get(cp('pay', 'dev'))).body.denied.sharedKubeconfig).toContain('never gets');
    expect((await pete.get(cp('pay', 'dev'))).body.denied.sharedKubeconfig).toBeNull();
  });

  test('signs in with the CLI from a variable, and is told what is missing without one', async () => {
    const home = scratchDirectory();
    onTestFinished(() => removeDirectory(home));
    const env = { XDG_CONFIG_HOME: home, GITHUB_ACTIONS: '', ACTIONS_ID_TOKEN_REQUEST_URL: '' };
    const login = (more) => runCli(['login', deck.url, '--pipeline', 'pay/ci'], { ...env, ...more });
    const told = (words) => ({ code: 3, stderr: expect.stringContaining(words) });
    expect(await login({})).toMatchObject(told('PLANEDECK_ID_TOKEN'));
    expect(await login({ GITHUB_ACTIONS: 'true' })).toMatchObject(told('id-token: write'));
    expect(await login(issuer.jobVariables())).toMatchObject(told(`whose audience is ${AUDIENCE}`));
    expect((await login({ PLANEDECK_ID_TOKEN: await issuer.sign(AUDIENCE) })).stdout).toContain(
      'as the pipeline pay/ci, until',
    );
    expect((await runCli(['list'], env)).stdout).toMatch(/^pay +dev /m);
    expect((await runCli(['whoami'], env)).stdout).toMatch(/^User: +the pipeline pay\/ci$/m);
    expect((await runCli(['create-token', 'pay/dev', 'lasting'], env)).stderr).toMatch(
      /^planedeck: [^\n]*Ask an owner\.\n$/,
    );

    const saved = new Saved(deck.url, home);
    await saved.write(LOGIN_FILE, { ...(await saved.login()), token: 'ended' });
    expect(await runCli(['list'], env)).toMatchObject(told(`Run "planedeck login ${deck.url} --pipeline pay/ci"`));
  });

  test("waits once its tenant's runs are at their limit, until they expire", async () => {
    await job('busy/p0', { run_id: '1' });
    const runsOfBusy = async () =>
      (await list(SECRETS, PIPELINES_NAMESPACE)).filter(({ metadata }) => metadata.name.startsWith('busy.'));
    const [{ metadata: first }] = await runsOfBusy();
    const { namespace, labels, annotations } = first;
    const others = Array.from({ length: MOST_RUNS - 1 }, (_, index) => ({
      namespace,
      name: `${first.name}x${index}`,
      labels,
      annotations,
    }));
    await mapAtOnce(16, others, (metadata) => kube.create(SECRETS, { metadata }));
    expect(refusal(await attempt('busy/p1', { run_id: '2' }))).toEqual([429, 'TooManyRequests', undefined]);
    await job('busy/p0', { run_id: '1' });
    await job('pay/ci', { run_id: '2' });

    await kube.patch(SECRETS, first, {
      metadata: { annotations: { 'planedeck.dev/expires-at': '2020-01-01T00:00:00Z' } },
    });
    await deck.services.pipelines.sweep();
    expect(await runsOfBusy()).toHaveLength(MOST_RUNS - 1);
    await job('busy/p1', { run_id: '2' });
  });
});

describe('the end of a pipeline', () => {
  // Together, since each waits ten seconds for Kubernetes.
  test.concurrent(
    'its removal ends its tokens and logins wherever it is bound, and a namesake gets none of its roles',
    async ({ expect }) => {
      const { user: name } = await add('search', 'ci', { role: 'viewer' });
      await kube.create(ROLE_BINDINGS, bindRole('planedeck-viewer', accountOf(pipelineOfUser(name)), 'globex'));
      const ci = await job('search/ci');
      await expect.poll(async () => (await ci.get(cp('globex'))).status).toBe(200);
      const [Cookie] = (await apiAs(deck.url).post('/sign-in', { token: ci.token })).headers
        .get('set-cookie')
        .split(';');
      const inBrowser = async () => (await apiAs(deck.url).call('GET', '/session', undefined, { Cookie })).status;
      const grant = {
        level: 'view',
        controlPlane: { namespace: 'globex', name: 'any' },
        user: { username: name, groups: [] },
      };
      await kube.create(ROLE_BINDINGS, bindRole('planedeck-reader', user(name), 'globex'));
      await expect.poll(() => deck.services.grants.hasRight(grant)).toBe(true);
      expect(await inBrowser()).toBe(200);

      const { plan } = (await olga.delete('/tenants/search/pipelines/ci?dryRun=true')).body;
      expect(effectsOf(plan)).toEqual(['access-lost ci the role viewer search']);
      expect((await olga.delete(`/tenants/search/pipelines/ci?confirm=${plan.confirmation}`)).status).toBe(200);
      expect([(await attempt('search/ci')).status, await deck.services.grants.hasRight(grant)]).toEqual([401, false]);
      expect(JSON.stringify(await list(ROLE_BINDINGS, 'search'))).not.toContain('search.ci.');

      await add('search', 'ci', { role: 'viewer' });
      expect(refusal(await olga.delete(`/tenants/search/pipelines/ci?confirm=${plan.confirmation}`))[1]).toBe(
        'PlanChanged',
      );
      expect((await (await job('search/ci')).get(cp('globex'))).status).toBe(403);
      await expect.poll(() => reviewIdentity(ci.client).catch(({ status }) => status)).toBe(401);
      await expect.poll(inBrowser).toBe(401);
    },
  );

  test.concurrent(
    'a namespace that is made again gets its pipelines only by a relink, and a deleted tenant leaves none',
    async ({ expect }) => {
      await made(admin, { name: 'brief' });
      await add('brief', 'ci');
      await job('brief/ci');
      const { labels, annotations } = (await kube.get(NAMESPACES, { name: 'brief' })).metadata;
      const gone = () =>
        expect.poll(() => kube.get(NAMESPACES, { name: 'brief' }), { timeout: 120_000 }).toBeUndefined();
      const remains = async () => {
        await deck.services.pipelines.sweep();
        const all = [
          ...(await list(SERVICE_ACCOUNTS, PIPELINES_NAMESPACE)),
          ...(await list(CONFIG_MAPS, STATE_NAMESPACE)),
        ];
        return all.flatMap(({ metadata, data }) =>
          metadata.name.startsWith('brief.') ? 'account' : data?.pipelines?.includes('"brief"') ? 'record' : [],
        );
      };
      await kube.delete(NAMESPACES, { name: 'brief' });
      await gone();
      await kube.create(NAMESPACES, { metadata: { name: 'brief', labels, annotations } });
      const relinker = deck.as('admin');
      await expect.poll(async () => (await relinker.get('/relink')).body.items).toMatchObject([{ cause: 'replaced' }]);
      expect([(await attempt('brief/ci')).status, await remains()]).toEqual([401, ['record']]);

      expect(effectsOf((await relinker.post('/relink', {})).body.plan)).toContain(
        'access-gained ci sign-in access brief',
      );
      await expect.poll(async () => (await attempt('brief/ci')).status).toBe(200);
      // Its binding was not restored with the namespace.
      expect(await pipelinesOf('brief')).toMatchObject([{ role: null, fault: expect.stringContaining('no role') }]);

      await expect.poll(async () => (await relinker.delete('/tenants/brief')).status).toBe(200);
      await gone();
      await expect.poll(remains).toEqual([]);
    },
  );

  test('the access history has its role, and when that ended, apart from that of its namesake', async () => {
    const [{ user: present }] = await pipelinesOf('search');
    const history = async () =>
      (await admin.get('/access-history?since=2020-01-01&namespace=search&subject=:search.ci.')).body.items
        .map(({ subject, subjectKind, role, ended }) => [subject === present, subjectKind, role, Boolean(ended)])
        .sort();
    await expect.poll(history).toEqual([
      [false, 'ServiceAccount', 'viewer', true],
      [true, 'ServiceAccount', 'viewer', false],
    ]);
  });

  test('the proxy stops vouching for tokens while it would not hear of that', async () => {
    const { grants, pipelines } = deck.services;
    await expect.poll(() => grants.areCurrent).toBe(true);
    pipelines.records.watch.state = 'stale';
    onTestFinished(() => void (pipelines.records.watch.state = 'live'));
    expect(grants.areCurrent).toBe(false);
  });

  test('it can be removed after Planedeck has lost its role, which doctor reports', async () => {
    await add('globex', 'stranded');
    await kube.delete(ROLE_BINDINGS, ownBinding.metadata);
    await expect.poll(async () => (await pipelinesOf('globex'))[0].fault).toContain('Status page');
    expect((await deck.as('admin').delete('/tenants/globex/pipelines/stranded')).status).toBe(200);
    expect(await pipelinesOf('globex')).toEqual([]);

    const where = ['--kubeconfig', cluster.kubeconfigs.planedeck];
    const { stdout } = await runCli(['doctor', '--json', '--pipeline-issuer', issuer.url, ...where]);
    expect(JSON.parse(stdout).items.find(({ id }) => id === 'pipelines')).toMatchObject({
      ...failingFor('lacks permissions'),
      details: expect.arrayContaining([`create on serviceaccounts/token in ${PIPELINES_NAMESPACE}`]),
    });
  });

  test('the export for Git declares no pipeline, and a tenant that has one stays in the tree', async () => {
    const lines = (await admin.get('/organisations.yaml')).text
      .split('\n')
      .filter((line) => line.includes('search.ci.'));
    expect(lines).toEqual(
      ['search', 'globex', 'globex'].map((name) => expect.stringMatching(`^# In ${name}, .* is left out`)),
    );
    expect((await admin.delete('/tenants/search?keepNamespace=true')).body.error.message).toContain(
      'still has pipelines',
    );
  });
});

test('the saved state keeps the pipelines of a record that has become unreadable', async () => {
  // The leader saves the state, so the one with a store must be alone.
  await Promise.all([deck, full].map((each) => each.stop()));
  await new SnapshotKey(plain.manager).download();
  await plain.stop();
  const store = scratchDirectory();
  deck = await cluster.app([...flags(), '--snapshot-store', store]);
  onTestFinished(() => deck.stop().then(() => removeDirectory(store)));
  const { pipelines, snapshots } = deck.services;
  async function saved() {
    const [documents, installation] = await Promise.all([snapshots.documents(), snapshots.installation()]);
    const state = await readVersion(documents, installation, (await readOwnHead(documents, installation)).latest);
    return state.pipelines
      .map(({ metadata }) => keyOf(metadata))
      .filter((key) => !key.startsWith('busy/'))
      .sort();
  }
  await expect.poll(saved).toEqual(['pay/ci', 'pay/raised', 'search/ci']);

  const uidOf = async (name) => (await kube.get(NAMESPACES, { name })).metadata.uid;
  await kube.patch(CONFIG_MAPS, pipelines.records.ref(await uidOf('pay')), { data: { pipelines: 'damaged' } });
  await pipelines.change('search', await uidOf('search'), () => []);
  await expect.poll(saved).toEqual(['pay/ci', 'pay/raised']);
});
