import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { claimRef } from '@/lib/claims/claim';
import { readKubeconfig, tokenExpiry } from '@/lib/control-planes/kubeconfig';
import { KPLANE_NAMESPACE, OPERATOR_DEPLOYMENT, OPERATOR_LEASE } from '@/lib/kplane';
import { CONFIG_MAPS, DEPLOYMENTS, LEASES, NAMESPACES, SECRETS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { apiAs, cp, refusal } from './support/api';
import { runCli } from './support/cli';
import { disappears, gainsAccess, reaches } from './support/eventually';
import { addTenant, clientFor, kubectl } from './support/kube';
import { startSandbox } from './support/sandbox';

/** These tests are of what holds even when kubectl is not guarded. The restart turns the webhook on.
 * They try the sandbox's own servers, so members get the operator's token. */
const WITHOUT_WEBHOOK = { args: ['--without-webhook', '--shared-kubeconfig=on'] };

let sandbox, admin, alice, bob;
const tokens = {};
const kubeconfigs = {};

/** A tenant who is a ServiceAccount, since the empty scenario has no users to spare. */
async function tenant(namespace) {
  await addTenant(sandbox.admin, namespace);
  await sandbox.admin.create(SERVICE_ACCOUNTS, { metadata: { namespace, name: 'me' } });
  const run = (...args) => kubectl(sandbox.adminKubeconfig, ['-n', namespace, ...args]);
  await run('create', 'rolebinding', 'me', '--clusterrole=planedeck-editor', `--serviceaccount=${namespace}:me`);
  tokens[namespace] = (await run('create', 'token', 'me')).output.trim();
  const api = apiAs(sandbox.url, tokens[namespace]);
  await gainsAccess(api, namespace);
  return api;
}

const note = (kubeconfig, token?) =>
  clientFor(kubeconfig, token).get(CONFIG_MAPS, { namespace: 'default', name: 'note' });
const downloaded = async (api, namespace, name) => (await api.get(`${cp(namespace, name)}/kubeconfig`)).text;
const claim = (path) => sandbox.admin.get(CONFIG_MAPS, claimRef(path));
const processes = () =>
  execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(sandbox.directory));

const intruder = (namespace, clusterPath) => ({
  metadata: { namespace, name: 'intruder' },
  spec: { deletionPolicy: 'Destroy', virtual: { clusterPath } },
});

const A_PATH = 'team-a-dev-c553f163';
const B_PATH = 'team-b-dev-1ec61dfe';

beforeAll(async () => {
  sandbox = await startSandbox('empty', WITHOUT_WEBHOOK);
  admin = sandbox.as('platform-admin');
  [alice, bob] = [await tenant('team-a'), await tenant('team-b')];
});
afterAll(() => sandbox?.stop());

// One story, in order: each control plane costs a real API server's start.
describe('two tenants, each with a control plane named dev', () => {
  it('get different data, and tokens that fail in the other', async () => {
    expect((await alice.post(cp('team-a'), { name: 'dev', className: 'starter' })).body.clusterPath).toBe(A_PATH);
    expect((await bob.post(cp('team-b'), { name: 'dev', className: 'starter' })).body.clusterPath).toBe(B_PATH);
    for (const [api, namespace] of [
      [alice, 'team-a'],
      [bob, 'team-b'],
    ]) {
      await reaches(api, namespace, 'dev');
      kubeconfigs[namespace] = await downloaded(api, namespace, 'dev');
      expect(
        await kubectl(kubeconfigs[namespace], ['create', 'configmap', 'note', `--from-literal=of=${namespace}`]),
      ).toMatchObject({ ok: true });
    }
    expect((await note(kubeconfigs['team-a'])).data).toEqual({ of: 'team-a' });
    expect((await note(kubeconfigs['team-b'])).data).toEqual({ of: 'team-b' });

    const tokenOfA = readKubeconfig(kubeconfigs['team-a']).user.token;
    await expect(note(kubeconfigs['team-b'], tokenOfA)).rejects.toMatchObject({ status: 401 });
    await expect(note(sandbox.adminKubeconfig, tokenOfA)).rejects.toMatchObject({ status: 401 });
    await expect(note(kubeconfigs['team-b'], tokens['team-b'])).rejects.toMatchObject({ status: 401 });
    expect(refusal(await alice.get(`${cp('team-b', 'dev')}/kubeconfig`))).toEqual([403, 'Forbidden', undefined]);
  });

  it('get kubeconfigs that can be merged', () => {
    const [a, b] = [parse(kubeconfigs['team-a']), parse(kubeconfigs['team-b'])];
    for (const section of ['clusters', 'users', 'contexts']) expect(a[section][0].name).not.toBe(b[section][0].name);
  });

  it("cannot take each other's path by editing an older object with kubectl", async () => {
    const point = (clusterPath, deletionPolicy) =>
      kubectl(sandbox.adminKubeconfig, [
        ...['--token', tokens['team-a'], '-n', 'team-a', 'patch', 'controlplane', 'dev', '--type=merge'],
        ...['-p', JSON.stringify({ spec: { deletionPolicy, virtual: { clusterPath } } })],
      ]);
    expect(await point(B_PATH, 'Destroy')).toMatchObject({ ok: true });
    await expect.poll(async () => (await alice.get(cp('team-a', 'dev'))).body.holdsClaim).toBe(false);

    const replies = [
      await alice.get(`${cp('team-a', 'dev')}/kubeconfig`),
      await alice.delete(cp('team-a', 'dev')),
      await alice.get(cp('team-a', 'dev')),
    ];
    expect(replies.slice(0, 2).map(refusal)).toEqual([
      [409, 'KubeconfigUnavailable', undefined],
      [409, 'DestroyOnSharedPath', 'deletionPolicy'],
    ]);
    expect(replies[2].body).toMatchObject({
      holdsClaim: false,
      endpoints: { internal: { url: expect.stringContaining(A_PATH) } },
    });
    for (const { text } of replies) expect(text.replaceAll(B_PATH, '')).not.toContain('team-b');

    expect((await bob.get(cp('team-b', 'dev'))).body).toMatchObject({ ready: true, holdsClaim: true });
    expect((await note(await downloaded(bob, 'team-b', 'dev'))).data).toEqual({ of: 'team-b' });

    await point(A_PATH, 'Retain');
    await expect.poll(async () => (await alice.get(cp('team-a', 'dev'))).body.holdsClaim).toBe(true);
    await reaches(alice, 'team-a', 'dev');
  });

  it("do not get the kubeconfig that the operator issues for an Endpoint with another's path", async () => {
    const ref = { namespace: 'team-a', name: 'borrower' };
    const { server } = readKubeconfig(kubeconfigs['team-b']).cluster;
    await sandbox.admin.create(ENDPOINTS, { metadata: ref, spec: { endpoint: server } });
    await sandbox.admin.create(CONTROL_PLANES, { metadata: ref, spec: { endpointRef: { name: ref.name } } });
    await reaches(alice, 'team-a', 'borrower');
    const { status } = await sandbox.admin.get(CONTROL_PLANES, ref);
    const { data } = await sandbox.admin.get(SECRETS, status.kubeconfigSecretRef);
    expect((await note(atob(data['kubeconfig-external']))).data).toEqual({ of: 'team-b' });

    for (const what of ['kubeconfig', 'types'])
      expect(refusal(await alice.get(`${cp('team-a', 'borrower')}/${what}`))).toEqual([
        409,
        'KubeconfigUnavailable',
        undefined,
      ]);
    await alice.delete(cp('team-a', 'borrower'));
    await disappears(alice, 'team-a', 'borrower');
  });

  it('have a token that nears its expiry renewed at the next reconcile', async () => {
    const ref = { namespace: 'kplane-cp-team-b-dev', name: 'controlplane-dev-kubeconfig' };
    const short = (
      await kubectl(kubeconfigs['team-b'], [
        '-n',
        'kplane-system',
        'create',
        'token',
        'controlplane-admin',
        '--duration=10m',
      ])
    ).output.trim();
    const file = btoa(kubeconfigs['team-b'].replace(readKubeconfig(kubeconfigs['team-b']).user.token, short));
    await sandbox.admin.patch(SECRETS, ref, { data: { kubeconfig: file, 'kubeconfig-external': file } });
    await sandbox.admin.patch(
      CONTROL_PLANES,
      { namespace: 'team-b', name: 'dev' },
      { metadata: { labels: { a: 'b' } } },
    );
    const hoursLeft = async () =>
      (tokenExpiry(readKubeconfig(await downloaded(bob, 'team-b', 'dev')).user.token) - Date.now()) / 3_600_000;
    await expect.poll(hoursLeft).toBeGreaterThan(23);
  });

  it('get their data back under Retain by recreating the name, and a Registration follows', async () => {
    const registrations = `${cp('team-a', 'dev')}/registrations`;
    const reason = async () => (await alice.get(registrations)).body.items[0]?.reason;
    expect((await alice.post(registrations, { name: 'services', services: ['Scheduler'] })).status).toBe(201);
    await expect.poll(reason).toBe('Resolved');

    expect((await alice.delete(cp('team-a', 'dev'))).body.deletionPolicy).toBe('Retain');
    await disappears(alice, 'team-a', 'dev');
    await expect.poll(reason).toBe('ControlPlaneNotFound');
    const problems = async () =>
      (await alice.post('/name-previews', { namespace: 'team-a', name: 'dev' })).body.problems;
    await expect.poll(problems).toMatchObject([{ code: 'RetainedData', blocking: false }]);
    expect(refusal(await admin.post(cp('team-b'), { name: 'other', clusterPath: A_PATH }))).toEqual([
      409,
      'ClusterPathClaimed',
      'clusterPath',
    ]);

    expect((await alice.post(cp('team-a'), { name: 'dev', deletionPolicy: 'Destroy' })).status).toBe(201);
    await reaches(alice, 'team-a', 'dev');
    expect((await note(await downloaded(alice, 'team-a', 'dev'))).data).toEqual({ of: 'team-a' });
    await expect.poll(reason).toBe('Resolved');
    // The operator leaves a Registration alone, so all of that was Planedeck's doing, and it changed no spec.
    expect((await sandbox.admin.get(REGISTRATIONS, { namespace: 'team-a', name: 'services' })).metadata).toMatchObject({
      generation: 1,
      annotations: { 'planedeck.dev/wake': expect.any(String) },
    });
  });

  it('destroy one, and leave the other whole', async () => {
    expect((await alice.delete(cp('team-a', 'dev'))).body.deletionPolicy).toBe('Destroy');
    await disappears(alice, 'team-a', 'dev');
    await expect.poll(() => claim(A_PATH)).toBeUndefined();
    await expect
      .poll(() => sandbox.admin.get(ENDPOINTS, { namespace: 'team-a', name: 'dev-endpoint' }))
      .toBeUndefined();
    // The router serves a path only while etcd has a key under it.
    expect(
      (await kubectl(kubeconfigs['team-a'], ['get', '--raw', `/clusters/${A_PATH}/control-plane/version`])).output,
    ).toContain('NotFound');
    expect((await note(kubeconfigs['team-b'])).data).toEqual({ of: 'team-b' });
  });

  it('get a new path, which works, when they use a destroyed name again', async () => {
    const { clusterPath } = (await alice.post(cp('team-a'), { name: 'dev' })).body;
    expect(clusterPath).toMatch(/^team-a-dev-(?!c553f163)/);
    await reaches(alice, 'team-a', 'dev');
    expect(await note(await downloaded(alice, 'team-a', 'dev'))).toBeUndefined();
  });

  it('cannot delete a management namespace that the operator has adopted from another', async () => {
    await addTenant(sandbox.admin, 'team');
    await sandbox.admin.create(CONTROL_PLANES, { metadata: { namespace: 'team', name: 'b-dev' }, spec: {} });
    await reaches(admin, 'team', 'b-dev', 'EndpointPending');
    expect(refusal(await admin.delete(cp('team', 'b-dev')))).toEqual([409, 'ManagementNamespaceShared', 'name']);
    expect((await sandbox.admin.get(NAMESPACES, { name: 'kplane-cp-team-b-dev' })).status.phase).toBe('Active');
  });

  it('are told that a failing operator is running, and what it has not reported', async () => {
    const ref = { namespace: 'team-a', name: 'dev' };
    await sandbox.admin.create(ENDPOINTS, { metadata: { ...ref, name: 'junk' }, spec: { endpoint: 'https://a b' } });
    await sandbox.admin.patch(CONTROL_PLANES, ref, { spec: { endpointRef: { name: 'junk' } } });
    const log = join(sandbox.directory, 'logs', 'operator.log');
    await expect.poll(() => existsSync(log) && readFileSync(log, 'utf8')).toContain('team-a/dev: The Endpoint');
    expect((await alice.get(cp('team-a', 'dev'))).body).toMatchObject({
      status: 'pending',
      conditions: [{ reason: 'Reconciled' }],
      unreported: { remedy: expect.stringContaining('The operator is running') },
    });
  });

  it('lose their data to kubectl and the operator, when no webhook stands between', async () => {
    const { clusterPath } = (await alice.delete(cp('team-a', 'dev'))).body;
    await disappears(alice, 'team-a', 'dev');
    const asBob = clientFor(sandbox.adminKubeconfig, tokens['team-b']);
    const { metadata } = await asBob.create(CONTROL_PLANES, intruder('team-b', clusterPath));
    await reaches(bob, 'team-b', 'intruder', 'EndpointPending');
    expect(refusal(await bob.delete(cp('team-b', 'intruder')))).toEqual([409, 'DestroyOnSharedPath', 'deletionPolicy']);
    await asBob.delete(CONTROL_PLANES, { ...metadata, resourceVersion: undefined });
    await expect.poll(() => claim(clusterPath)).toBeUndefined();
    expect((await alice.post('/name-previews', { namespace: 'team-a', name: 'dev' })).body.clusterPath.value).not.toBe(
      clusterPath,
    );
  });

  it('wait for an operator that is scaled to zero, and say so', async () => {
    const scale = (replicas) =>
      sandbox.admin.patch(
        DEPLOYMENTS,
        { namespace: KPLANE_NAMESPACE, name: OPERATOR_DEPLOYMENT },
        { spec: { replicas } },
      );
    await sandbox.admin.create(CONTROL_PLANES, {
      metadata: { namespace: 'team-a', name: 'waiting' },
      spec: { deletionPolicy: 'Destroy' },
    });
    await reaches(alice, 'team-a', 'waiting', 'EndpointPending');
    await scale(0);
    await expect
      .poll(
        async () =>
          (await sandbox.admin.get(LEASES, { namespace: KPLANE_NAMESPACE, name: OPERATOR_LEASE })).spec.holderIdentity,
      )
      .toBe('');
    await alice.delete(cp('team-a', 'waiting'));
    await expect
      .poll(async () => (await alice.get(cp('team-a', 'waiting'))).body.deletion?.finalizers)
      .toEqual([
        {
          name: 'controlplane.kplane.dev/finalizer',
          why: expect.stringContaining('is not running'),
          ifForced: expect.stringContaining('kplane-cp-team-a-waiting'),
        },
      ]);
    await scale(1);
    await disappears(alice, 'team-a', 'waiting');
  });
});

describe('the sandbox process', () => {
  it('keeps its tokens private, and a second sandbox out of its folder', async () => {
    for (const file of ['sandbox.json', 'state.json', 'admin.kubeconfig'])
      expect(statSync(join(sandbox.directory, file)).mode & 0o777).toBe(0o600);
    const second = await runCli(['sandbox', '--port', '0', '--data-dir', sandbox.directory]);
    expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('Another sandbox is running') });
    expect(existsSync(join(sandbox.directory, 'sandbox.json'))).toBe(true);
  });

  it('leaves no process behind when killed, and keeps everything for the next start', async () => {
    expect(processes().length).toBeGreaterThan(3);
    await sandbox.cli.stop('SIGKILL');
    await expect.poll(processes).toEqual([]);

    const other = await runCli(['sandbox', '--port', '0', '--scenario', 'demo', '--data-dir', sandbox.directory]);
    expect(other).toMatchObject({ code: 1, stderr: expect.stringContaining('holds the "empty" scenario') });
    sandbox = await startSandbox('empty', { directory: sandbox.directory });
    expect((await note(kubeconfigs['team-b'])).data).toEqual({ of: 'team-b' });
    expect((await apiAs(sandbox.url, tokens['team-b']).get('/control-planes')).body.items).toMatchObject([
      { name: 'dev', ready: true },
    ]);
  });

  it("with the webhook on, lets no kubectl user name another's path", async () => {
    const asAlice = clientFor(sandbox.adminKubeconfig, tokens['team-a']);
    await expect(asAlice.create(CONTROL_PLANES, intruder('team-a', B_PATH))).rejects.toThrow('CustomClusterPath');
    expect((await note(kubeconfigs['team-b'])).data).toEqual({ of: 'team-b' });
    expect((await claim(B_PATH)).data.namespace).toBe('team-b');
  });

  it('stops cleanly on SIGINT, with a stream open', async () => {
    await sandbox.as('platform-admin').notices();
    expect(await sandbox.cli.stop('SIGINT')).toBe(0);
    expect(processes()).toEqual([]);
    expect(existsSync(join(sandbox.directory, 'sandbox.json'))).toBe(false);
    // The refusal is from the test before. The restart may have come before the claim of "waiting" was released.
    expect(sandbox.cli.stderr).toMatch(
      /^(\S+ info released a claim path="waiting" .*\n)?\S+ info refused a write .*\n$/,
    );
  });
});
