import { readFileSync } from 'node:fs';
import { Agent, fetch } from 'undici';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { MUTATING_WEBHOOKS, secretOf } from '@/lib/admission/configuration';
import { UNKNOWN_CALLER } from '@/lib/admission/vouching';
import { claimRef } from '@/lib/claims/claim';
import { bindRole } from '@/lib/install/roles';
import { DEFAULT_SHARED_API_URL, OPERATOR_FINALIZER } from '@/lib/kplane';
import * as kinds from '@/lib/kube/resources';
import { BLUEPRINTS, CONTROL_PLANES, ENDPOINTS, KPLANE_GROUP, REGISTRATIONS } from '@/lib/schemas/kinds';
import { registerWebhook } from '@/server/sandbox/webhook';
import { cp, refusal } from './support/api';
import { logged } from './support/app';
import { runCli } from './support/cli';
import { kubernetesRelease } from './support/conda';
import { gainsAccess } from './support/eventually';
import { installAll } from './support/installed';
import { addTenant, kubectl } from './support/kube';
import { borrowCluster } from './support/shared';

/* The real kubectl against the webhook, on the oldest Kubernetes that Planedeck supports. */

const { CONFIG_MAPS, typeMeta } = kinds;
const A_PATH = 'team-a-dev-c553f163';
let cluster, dashboard;

const as = (user, args, ...objects) =>
  kubectl(
    readFileSync(cluster.kubeconfigs[user], 'utf8'),
    args,
    objects.map((each) => JSON.stringify(each)).join('\n'),
  );
const apply = (user, ...objects) => as(user, ['apply', '--validate=false', '-f', '-'], ...objects);
const patch = (user, namespace, name, change, ...more) =>
  as(user, ['-n', namespace, 'patch', 'controlplane', name, '--type=merge', '-p', JSON.stringify(change), ...more]);
/** As the admin, and quicker than kubectl. */
const post = (resource, body) =>
  cluster
    .clientOf('admin')
    .request({ method: 'POST', path: kinds.resourcePath(resource, { namespace: 'default' }), body });
const manifest = (resource, key, spec = {}, metadata = {}) => {
  const [namespace, name] = key.split('/');
  return { ...typeMeta(resource), metadata: { namespace, name, ...metadata }, spec };
};
const plane = (key, spec?, metadata?) => manifest(CONTROL_PLANES, key, spec, metadata);
const onPath = (clusterPath) => ({ virtual: { clusterPath } });
const served = (path) => `${DEFAULT_SHARED_API_URL}/clusters/${path}/control-plane`;
const read = (namespace, name) => cluster.admin.get(CONTROL_PLANES, { namespace, name });
const claim = async (path) => (await cluster.admin.get(CONFIG_MAPS, claimRef(path)))?.data;
const OK = { ok: true };
const refusedAs = (code) => ({ ok: false, output: expect.stringContaining(`(${code})`) });
const status = async (user = 'admin') => (await dashboard.as(user).get('/status')).body.items;

const registration = () => cluster.admin.get(MUTATING_WEBHOOKS, { name: 'planedeck' });

function startReplica(...flags) {
  const { certFile, keyFile } = cluster.kubernetes.pki.serving;
  return cluster.app(['--webhook-port', '0', '--webhook-cert', certFile, '--webhook-key', keyFile, ...flags]);
}

/** What `kplane create cluster` applies. */
const fromKplaneCli = (name) => [
  manifest(ENDPOINTS, `default/${name}-endpoint`, { endpoint: served(name), externalEndpoint: served(name) }),
  plane(`default/${name}`, { classRef: { name: 'starter' }, endpointRef: { name: `${name}-endpoint` } }),
];

beforeAll(async () => {
  cluster = await borrowCluster(installAll, await kubernetesRelease('1.29'));
  const { admin } = cluster;
  for (const namespace of ['team-a', 'team']) await addTenant(admin, namespace, { alice: 'editor' });
  await addTenant(admin, 'secret-team', { bob: 'editor' });
  await addTenant(admin, 'full', { alice: 'editor' });
  const rules = [{ apiGroups: [KPLANE_GROUP], resources: ['*'], verbs: ['*'] }];
  await admin.create(kinds.CLUSTER_ROLES, { metadata: { name: 'all-of-kplane' }, rules });
  await admin.create(kinds.CLUSTER_ROLE_BINDINGS, bindRole('all-of-kplane', { kind: 'User', name: 'operator' }));
  await admin.create(kinds.ROLE_BINDINGS, bindRole('all-of-kplane', { kind: 'User', name: 'alice' }, 'team-a'));

  dashboard = await startReplica();
  await gainsAccess(dashboard.as('alice'), 'team-a');
});
afterAll(() => cluster?.stop());

test('while the webhook is off, platform admins are told', async () => {
  const unguarded = async (user) => (await dashboard.as(user).get('/session')).body.unguarded;
  const guards = async () => (await status()).find(({ id }) => id === 'guards');
  expect([await unguarded('admin'), await unguarded('alice')]).toEqual([true, false]);
  expect(await guards()).toMatchObject({ level: 'warning', summary: expect.stringContaining('bypass') });

  await registerWebhook(cluster.kubernetes, dashboard.webhookPort);
  await expect.poll(() => unguarded('admin')).toBe(false);
  expect(await guards()).toMatchObject({ level: 'ok', summary: expect.stringContaining('has just refused') });
});

describe('a create', () => {
  test('makes no claim on a dry run', async () => {
    const { output } = await as('alice', ['create', '--dry-run=server', '-oyaml', '-f', '-'], plane('team-a/dev'));
    expect(output).toContain(`clusterPath: ${A_PATH}`);
    expect(await claim(A_PATH)).toBeUndefined();
  });

  test('of dev in two namespaces gives two paths, each with its claim and a managed endpoint', async () => {
    expect(await apply('alice', plane('team-a/dev'))).toMatchObject(OK);
    expect(await apply('bob', plane('secret-team/dev'))).toMatchObject(OK);
    for (const namespace of ['team-a', 'secret-team']) {
      const path = (await read(namespace, 'dev')).spec.virtual.clusterPath;
      expect(path).toMatch(new RegExp(`^${namespace}-dev-[0-9a-f]{8}$`));
      expect(await claim(path)).toMatchObject({ namespace, name: 'dev' });
      const endpoint = () => cluster.admin.get(ENDPOINTS, { namespace, name: 'dev-endpoint' });
      await expect.poll(async () => (await endpoint())?.spec.endpoint).toBe(served(path));
    }
  });

  test('can be applied again, replaced, or left to generate its name', async () => {
    const { spec } = await read('team-a', 'dev');
    expect(await apply('alice', plane('team-a/dev'))).toMatchObject(OK);
    expect(await as('alice', ['replace', '-f', '-'], plane('team-a/dev'))).toMatchObject(OK);
    expect((await read('team-a', 'dev')).spec).toEqual(spec);
    const create = (object) => as('alice', ['create', '-oyaml', '-f', '-'], object);
    expect((await create(plane('team-a/dev'))).output).toContain('Error from server (AlreadyExists)');
    expect((await create(plane('team-a', {}, { generateName: 'ci-' }))).output).toMatch(
      /clusterPath: team-a-ci-\w{6}-/,
    );
  });

  test('through the dashboard still works, right after one by kubectl too', async () => {
    const [alice, admin] = [dashboard.as('alice'), dashboard.as('admin')];
    expect(await apply('alice', plane('team-a/again'))).toMatchObject(OK);
    const path = (await read('team-a', 'again')).spec.virtual.clusterPath;
    await expect.poll(async () => (await claim(path)).seen).toBe('true');
    await alice.delete(cp('team-a', 'again'));
    await expect.poll(async () => (await alice.get(cp('team-a', 'again'))).status).toBe(404);
    expect((await alice.post(cp('team-a'), { name: 'again' })).body.clusterPath).toBe(path);

    await alice.delete(cp('team-a', 'again'));
    await expect.poll(async () => (await alice.get(cp('team-a', 'again'))).status).toBe(404);
    expect((await admin.post(cp('team'), { name: 'heir', clusterPath: path, reattach: true })).status).toBe(201);
    expect((await alice.post(cp('team-a'), { name: 'one', className: 'fixed' })).status).toBe(201);
  });

  test.each([
    ["another's path, by a tenant", 'bob', plane('secret-team/thief', onPath(A_PATH)), 'CustomClusterPath'],
    ["another's path, by an admin", 'admin', plane('secret-team/thief', onPath(A_PATH)), 'ClusterPathShared'],
    ["a tenant's custom path", 'alice', plane('team-a/custom', onPath('pretty')), 'CustomClusterPath'],
    ['a reserved path', 'admin', plane('default/rooted', onPath('root')), 'ReservedClusterPath'],
    ['a shared management namespace', 'alice', plane('team/a-dev'), 'ManagementNamespaceShared'],
    ['a shared hostname', 'bob', plane('secret-team/two', { classRef: { name: 'fixed' } }), 'HostnameShared'],
    ['a name with a dot', 'alice', plane('team-a/a.b'), 'InvalidName'],
    [
      "an Endpoint on another's path",
      'alice',
      manifest(ENDPOINTS, 'team-a/e', { endpoint: served('x') }),
      'EndpointPathMismatch',
    ],
    [
      'an Endpoint on an unknown host',
      'alice',
      manifest(ENDPOINTS, 'team-a/e', { endpoint: 'https://catcher.test' }),
      'EndpointHostUnknown',
    ],
    [
      "a Registration with another's Secret",
      'bob',
      manifest(REGISTRATIONS, 'secret-team/r', {
        controlPlaneRef: { name: 'dev' },
        services: ['Scheduler'],
        kubeconfigSecretRef: { namespace: 'kplane-cp-team-a-dev', name: 'controlplane-dev-kubeconfig' },
      }),
      'CrossNamespaceSecretRef',
    ],
  ])('is refused for %s', async (_, user, object, code) => {
    expect(await apply(user, object)).toMatchObject(refusedAs(code));
  });

  test("is refused just the same when a tenant borrows Planedeck's field manager", async () => {
    const create = cluster.clientOf('bob').create(CONTROL_PLANES, plane('secret-team/thief', onPath(A_PATH)));
    await expect(create).rejects.toMatchObject({ status: 403, reason: 'CustomClusterPath' });
  });

  test("with an Endpoint on another's path right behind it is found out, for an admin too", async () => {
    await post(CONTROL_PLANES, plane('default/pair', { endpointRef: { name: 'pair' } }));
    const second = post(ENDPOINTS, manifest(ENDPOINTS, 'default/pair', { endpoint: served(A_PATH) }));
    await expect(second).rejects.toMatchObject({ reason: 'EndpointPathMismatch' });
  });

  test('gives one path to exactly one of ten at once', async () => {
    const create = (name) => post(CONTROL_PLANES, plane(`default/${name}`, onPath('raced')));
    const results = await Promise.allSettled(Array.from({ length: 10 }, (_, index) => create(`racer-${index}`)));
    const winners = results.flatMap(({ value }) => value?.metadata.name ?? []);
    expect(winners).toEqual([(await claim('raced')).name]);
  });

  test('that a quota then refuses leaves a claim, which is released', async () => {
    const quotas = kinds.resource('v1', 'ResourceQuota', 'resourcequotas');
    const hard = { [`count/${kinds.qualifiedName(CONTROL_PLANES)}`]: '0' };
    const quota = await cluster.admin.create(quotas, { metadata: { namespace: 'full', name: 'none' }, spec: { hard } });
    await cluster.admin.update(quotas, { ...quota, status: { hard, used: hard } }, { subresource: 'status' });
    expect((await apply('admin', plane('full/over', onPath('over')))).output).toContain('exceeded quota');
    expect(await claim('over')).toMatchObject({ seen: 'false' });

    const claimedAt = new Date(Date.now() - 60_000).toISOString();
    await cluster.admin.patch(CONFIG_MAPS, claimRef('over'), { data: { claimedAt } });
    await expect.poll(() => claim('over')).toBeUndefined();
  });
});

describe("the kplane CLI's manifest", () => {
  test('keeps the path that its Endpoint names, and that Endpoint', async () => {
    expect(await apply('admin', ...fromKplaneCli('legacy'))).toMatchObject(OK);
    const { metadata, spec } = await read('default', 'legacy');
    expect([spec.virtual.clusterPath, metadata.annotations['planedeck.dev/endpoint']]).toEqual(['legacy', undefined]);
    expect(await claim('legacy')).toMatchObject({ namespace: 'default', name: 'legacy' });
  });

  test('is refused once a control plane of that name has been moved to a tenant', async () => {
    const admin = dashboard.as('admin');
    await expect.poll(async () => (await claim('legacy')).seen).toBe('true');
    const { body } = await admin.post(`${cp('default', 'legacy')}/move`, { namespace: 'secret-team' });
    const phase = async () => (await admin.get(`/migrations/${body.id}`)).body.phase;
    await expect.poll(phase).toMatch(/AwaitingOperator|Succeeded/);
    expect((await read('secret-team', 'legacy')).spec.virtual.clusterPath).toBe('legacy');
    expect(await apply('admin', ...fromKplaneCli('legacy'))).toMatchObject(refusedAs('ClusterPathShared'));
  });
});

describe('an object that exists', () => {
  const intruder = (spec) => plane('secret-team/intruder', spec, { finalizers: [OPERATOR_FINALIZER] });
  const remove = () => as('bob', ['-n', 'secret-team', 'delete', 'controlplane', 'intruder', '--wait=false']);
  const change = (spec) => patch('bob', 'secret-team', 'intruder', { spec });

  test.each(['alice', 'admin'])('cannot be given another path by %s', async (user) => {
    expect(await patch(user, 'team-a', 'dev', { spec: onPath('other') })).toMatchObject(
      refusedAs('ClusterPathImmutable'),
    );
  });

  test("on another's path cannot destroy it, and can be repaired", async () => {
    await cluster.admin.create(CONTROL_PLANES, intruder({ ...onPath(A_PATH), deletionPolicy: 'Destroy' }));
    const refused = await remove();
    expect(refused).toMatchObject(refusedAs('DestroyOnSharedPath'));
    expect(refused.output.replaceAll(A_PATH, '')).not.toContain('team-a');

    expect(await change({ deletionPolicy: 'Retain' })).toMatchObject(OK);
    expect(await change({ deletionPolicy: 'Destroy' })).toMatchObject(refusedAs('DestroyOnSharedPath'));
    const preview = await dashboard.as('bob').post('/name-previews', { namespace: 'secret-team', name: 'intruder' });
    const { value: own } = preview.body.clusterPath;
    expect(await change(onPath(own))).toMatchObject(OK);
    expect(await claim(own)).toMatchObject({ name: 'intruder' });
    expect(await claim(A_PATH)).toMatchObject({ namespace: 'team-a' });
    expect(await remove()).toMatchObject(OK);
  });
});

test('a class, a blueprint or a variant that is in use cannot be removed', async () => {
  const blueprint = (...names) => manifest(BLUEPRINTS, 'team-a/offer', { variants: names.map((name) => ({ name })) });
  expect(await apply('admin', blueprint('used', 'spare'))).toMatchObject(OK);
  const pinned = await dashboard.as('alice').post(`${cp('team-a')}?policy=Destroy`, { name: 'made' });
  expect(refusal(pinned)).toEqual([409, 'Conflict', 'policy']);
  const body = { name: 'made', blueprint: { kind: 'Blueprint', name: 'offer', variant: 'used' } };
  await expect.poll(async () => (await dashboard.as('alice').post(cp('team-a'), body)).status).toBe(201);
  await expect.poll(async () => (await dashboard.as('alice').get(cp('team-a', 'made'))).status).toBe(200);

  expect(await apply('admin', blueprint('used'))).toMatchObject(OK);
  expect(await apply('admin', blueprint('other'))).toMatchObject(refusedAs('InUse'));
  expect(await as('admin', ['-n', 'team-a', 'delete', 'blueprint', 'offer'])).toMatchObject(refusedAs('InUse'));
  expect(await as('admin', ['delete', 'controlplaneclass', 'fixed'])).toMatchObject(refusedAs('InUse'));
  expect(await as('admin', ['delete', 'controlplaneclass', 'routed'])).toMatchObject(OK);
});

describe('the webhook answers only the API server:', () => {
  const dryRun = (name = 'tried') =>
    as('alice', ['create', '--validate=false', '--dry-run=server', '-f', '-'], plane(`team-a/${name}`));

  /** Calls the webhook's port as any other program could, about a create by the admin. */
  async function review(path: string, name: string, port = dashboard.webhookPort) {
    const dispatcher = new Agent({ connect: { ca: readFileSync(cluster.kubernetes.pki.caFile) } });
    onTestFinished(() => dispatcher.close());
    const request = {
      uid: 'direct',
      operation: 'CREATE',
      kind: { kind: 'ControlPlane' },
      namespace: 'team-a',
      userInfo: { username: 'admin', groups: ['system:masters'] },
      object: plane(`team-a/${name}`, { ...onPath(name), endpointRef: { name: 'none' } }),
    };
    const body = JSON.stringify({ request });
    const reply = await fetch(`https://127.0.0.1:${port}${path}`, { method: 'POST', body, dispatcher });
    return [reply.status, await reply.text()];
  }

  async function changeWebhooks(change) {
    const registered = await registration();
    await cluster.admin.update(MUTATING_WEBHOOKS, { ...registered, webhooks: change(registered.webhooks) });
  }

  test('another caller learns nothing and holds nothing', async () => {
    const replies = await Promise.all([
      review('/validate', A_PATH),
      review('/validate', 'free'),
      review('/mutate', 'free'),
      review(`/vouch/${'0'.repeat(48)}`, 'free'),
    ]);
    expect(replies).toEqual(replies.map(() => [403, UNKNOWN_CALLER]));
    expect(await claim('free')).toBeUndefined();
  });

  test('the secret is in no log, metric or check', async () => {
    const secret = secretOf(await registration());
    const metrics = await dashboard.metrics.registry.metrics();
    expect(metrics).toMatch(/admission_reviews_total\{phase="validate",result="UnknownCaller"\} 2/);
    expect(logged.text).toContain('the webhook turned away a caller');
    expect([logged.text, metrics, JSON.stringify(await status())].join()).not.toContain(secret);
  });

  test('a write that one replica vouched for is judged by another, under a new secret too', async () => {
    const other = await startReplica();
    const url = `https://127.0.0.1:${other.webhookPort}/vouch/${'new'.repeat(16)}`;
    await changeWebhooks(([vouch, ...rest]) => [{ ...vouch, clientConfig: { ...vouch.clientConfig, url } }, ...rest]);

    // Twice over, since the same write again makes the same voucher.
    for (const name of ['twice', 'twice']) expect(await dryRun(name)).toMatchObject(OK);
    const planes = Array.from({ length: 8 }, (_, index) => plane(`team/far-${index}`));
    const alice = cluster.clientOf('alice');
    await Promise.all(planes.map((each) => alice.create(CONTROL_PLANES, each)));
    expect(await patch('alice', 'team', 'far-0', { spec: { deletionPolicy: 'Retain' } })).toMatchObject(OK);

    // Without that replica nothing is vouched for, and so nothing gets through unjudged.
    await other.stop();
    const { ok, output } = await dryRun('unvouched');
    expect([ok, output.includes(UNKNOWN_CALLER), output.includes('newnew')]).toEqual([false, true, false]);
  });

  test('an earlier registration is refused with a way on, which is to run install', async () => {
    await changeWebhooks(([, ...rest]) => rest);
    await cluster.admin.create(kinds.NAMESPACES, { metadata: { name: 'unrelated' } });
    const [checks, created, unrelated] = await Promise.all([
      status(),
      dashboard.as('alice').post(cp('team-a'), { name: 'held-up' }),
      as('admin', ['delete', 'namespace', 'unrelated', '--wait=false']),
    ]);
    expect(checks.find(({ id }) => id === 'guards')).toMatchObject({
      level: 'failing',
      remedy: expect.stringContaining('planedeck install'),
    });
    expect([created.status, created.body.error.message]).toEqual([503, expect.stringContaining('Status page')]);
    expect(unrelated).toMatchObject(OK);

    const install = (...flags) => runCli(['install', '--kubeconfig', cluster.kubeconfigs.admin, ...flags]);
    expect((await install('--print')).stdout).toContain('vouch.planedeck.dev');
    const { stdout } = await install();
    const secret = secretOf(await registration());
    expect([stdout.includes('mutatingwebhookconfiguration/planedeck upgraded'), stdout.includes(secret)]).toEqual([
      true,
      false,
    ]);
    await expect.poll(dryRun).toMatchObject(OK);
    await install();
    expect(secretOf(await registration())).toBe(secret);
  });

  test('with a client CA, the certificate is the proof', async () => {
    const strict = await startReplica('--webhook-client-ca', cluster.kubernetes.pki.caFile);
    await expect(review('/validate', 'free', strict.webhookPort)).rejects.toThrow('fetch failed');
    await registerWebhook(cluster.kubernetes, strict.webhookPort);
    await changeWebhooks(([, ...rest]) => rest);
    expect(await dryRun('certified')).toMatchObject(OK);
    await strict.stop();
    await registerWebhook(cluster.kubernetes, dashboard.webhookPort);
  });
});

test('doctor reports each check, and fails for the operator that is not there', async () => {
  const { code, stdout } = await runCli(['doctor', '--json', '--kubeconfig', cluster.kubeconfigs.planedeck]);
  const levels = (items) => items.map(({ id, level }) => `${id} ${level}`);
  const expected = [
    'connection ok',
    'crds ok',
    'own-crds ok',
    'operator failing',
    'naming ok',
    'permissions ok',
    'guards ok',
    'shared-server warning',
    'impersonation warning',
    'shared-kubeconfig ok',
    'records ok',
  ];
  expect([code, levels(JSON.parse(stdout).items)]).toEqual([1, expected]);
  expect(levels(await status())).toEqual(expected);
  expect(refusal(await dashboard.as('alice').get('/status'))).toEqual([403, 'Forbidden', undefined]);

  const asTenant = await runCli(['doctor', '--kubeconfig', cluster.kubeconfigs.bob]);
  expect(asTenant.stdout).toMatch(
    /failing +Permissions[^]*get, list, watch on controlplanes\.controlplane\.kplane\.dev/,
  );
});

test("with Planedeck down, creates are refused and the operator's writes go on", async () => {
  await dashboard.stop();
  // The API server quotes the URL of the call that failed, which must not be the one with the secret.
  const secret = secretOf(await registration());
  const endpoint = manifest(ENDPOINTS, 'team-a/late', { endpoint: served(A_PATH) });
  for (const [object, path] of [
    [plane('team-a/late'), '/mutate'],
    [endpoint, '/validate'],
  ]) {
    const { ok, output } = await as('alice', ['create', '--validate=false', '-v=8', '-f', '-'], object);
    expect([ok, output.includes(secret)]).toEqual([false, false]);
    expect(output).toMatch(new RegExp(`planedeck\\.dev.*https://127.0.0.1:\\d+${path}`));
  }
  const write = (...args) => patch('operator', 'team-a', 'dev', ...args);
  expect(await write({ metadata: { finalizers: [OPERATOR_FINALIZER] } })).toMatchObject(OK);
  expect(await write({ status: { endpoint: served(A_PATH) } }, '--subresource=status')).toMatchObject(OK);
  expect(await write({ metadata: { finalizers: null } })).toMatchObject(OK);

  const doctor = await runCli(['doctor', '--kubeconfig', cluster.kubeconfigs.planedeck]);
  expect(doctor.stdout).toMatch(/failing +Guards +The webhook gives no verdict/);
  expect(doctor.stdout).not.toContain(secret);
});
