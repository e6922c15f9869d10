import { describe, expect, onTestFinished, test } from 'vitest';
import { SECRETS } from '@/lib/kube/resources';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { STATE_NAMESPACE } from '@/lib/state';
import { apiAs, cp } from '../support/api';
import { kubectl } from '../support/kube';
import {
  access,
  admin,
  ask,
  editor,
  member,
  one,
  own,
  over,
  owner,
  replica,
  sandbox,
  startReplica,
  subjectOf,
  two,
  userOf,
  via,
  watch,
} from './world';
import { execFileSync } from 'node:child_process';
import { freePort } from '@/server/sandbox/ports';
import { startDashboard } from '../support/cli';

const NAMESPACES = '/api/v1/namespaces';
const statusOf = async (granted) => (await ask(granted, NAMESPACES)).status;

describe('ending access', () => {
  test('a token made on one replica works on the other, and revoking it ends it on both', async () => {
    const granted = await access(owner, 'admin', { name: 'argo-cd' });
    const both = [via(replica, granted), granted];
    const streams = await Promise.all(both.map((each) => watch(each)));
    expect((await apiAs(replica.url, owner.token).delete(`${one.path}/access/${granted.id}`)).body.name).toBe(
      'argo-cd',
    );
    await expect.poll(() => streams.map(({ isOpen }) => isOpen)).toEqual([false, false]);
    expect(await Promise.all(both.map(statusOf))).toEqual([401, 401]);
    expect(await kubectl(granted.kubeconfig, ['get', 'pods'])).toEqual({
      ok: false,
      output: expect.stringContaining('planedeck kubeconfig one -n team-a'),
    });
  });

  test("on a connection that two tokens share, revoking one ends its streams and not the other's", async () => {
    const tokens = [await access(owner, 'admin'), await access(editor, 'admin')];
    const [revoked, other] = tokens.map(over('HTTP/2', tokens[0]));
    const streams = await Promise.all([revoked, revoked, other].map((each) => watch(each)));
    await owner.delete(`${one.path}/access/${revoked.id}`);
    await expect.poll(() => streams.map(({ isOpen }) => isOpen)).toEqual([false, false, true]);
    expect(await Promise.all([revoked, other].map(statusOf))).toEqual([401, 200]);
    await kubectl(other.kubeconfig, ['create', 'configmap', 'still-watched']);
    await expect.poll(() => streams[2].text).toContain('still-watched');
  });

  test('an expired token ends its watch, and is cleared out', async () => {
    const granted = await access(editor, 'admin', { expiresIn: 5 });
    const stream = await watch(granted);
    await expect.poll(() => stream.isOpen).toBe(false);
    expect(await statusOf(granted)).toBe(401);
    await replica.services.grants.sweep();
    expect(
      await sandbox.admin.get(SECRETS, { namespace: STATE_NAMESPACE, name: `access-${granted.id}` }),
    ).toBeUndefined();
  });

  test("removing a member ends their access and nobody else's, and says what is left", async () => {
    const leaver = await member('leaver', 'owner');
    const [personal, named, other] = [
      await access(leaver, 'admin'),
      await access(leaver, 'view', { name: 'theirs' }),
      await access(editor, 'admin'),
    ];
    const sharing = await startReplica('--shared-kubeconfig=on');
    const shared = (await apiAs(sharing.url, leaver.token).get(`${one.path}/kubeconfig`)).text;
    await sharing.stop();
    const copies = async () => (await admin.get('/status')).body.items.find(({ id }) => id === 'shared-kubeconfig');
    await expect.poll(copies).toMatchObject({ level: 'warning', details: [`team-a/one: ${userOf('leaver')}`] });
    for (const line of ['create serviceaccount back-door', 'create token back-door'])
      expect(await kubectl(personal.kubeconfig, line.split(' '))).toMatchObject({ ok: true });
    const held = async () => (await admin.get(`/access?user=${userOf('leaver')}`)).body;
    await expect.poll(async () => (await held()).credentials[0]?.via).toBe('a token of');
    expect((await held()).entitlements).toMatchObject([
      { namespace: 'team-a', level: 'admin', role: 'planedeck-owner' },
    ]);
    const streams = await Promise.all([personal, via(replica, personal), other].map((each) => watch(each)));

    const controlPlane = { namespace: 'team-a', name: 'one' };
    expect(
      (await owner.delete(`/tenants/team-a/members?${new URLSearchParams(subjectOf('leaver'))}`)).body.holdings,
    ).toMatchObject({
      tokens: [{ name: 'theirs', controlPlane }, { id: personal.id }],
      downloads: [{ user: userOf('leaver'), controlPlane }],
      credentials: [{ via: 'a token of', name: 'back-door', controlPlane }],
    });
    await expect.poll(() => streams.map(({ isOpen }) => isOpen)).toEqual([false, false, true]);
    expect(await Promise.all([personal, named, other].map(statusOf))).toEqual([403, 200, 200]);
    expect(await kubectl(personal.kubeconfig, ['get', 'pods'])).toEqual({
      ok: false,
      output: expect.stringContaining('no longer has admin access'),
    });

    expect((await owner.post(`${one.path}/rotate`)).body.oldTokenRefused).toBe(true);
    expect(await kubectl(shared, ['get', 'pods'])).toMatchObject({ ok: false });
    expect(await copies()).toMatchObject({ level: 'ok' });
    expect(await held()).toMatchObject({ entitlements: [], downloads: [], tokens: [{ name: 'theirs' }] });
    expect((await owner.get(`${one.path}/access`)).text).not.toContain(personal.id);
    expect(await Promise.all([other, via(replica, other), named].map(statusOf))).toEqual([200, 200, 200]);
    streams[2].close();

    const history = async () => {
      const { items } = (await admin.get('/access-history?since=2020-01-01&namespace=team-a&subject=leaver')).body;
      // A personal token is deleted only some minutes after its holder has lost the right.
      return items.map(({ kind, level, ended }) => [kind, level, kind === 'personal-token' || Boolean(ended?.latest)]);
    };
    await expect.poll(history).toEqual([
      ['role', 'admin', true],
      ['named-token', 'view', false],
      ['personal-token', 'admin', true],
      ['shared-kubeconfig', 'admin', true],
      ['credential', 'unknown', false],
    ]);
    expect((await owner.delete(`${one.path}/access/${named.id}`)).status).toBe(200);
    const token = async () =>
      (await admin.get('/access-history?since=2020-01-01&kind=named-token&subject=theirs')).body.items;
    await expect
      .poll(token)
      .toMatchObject([
        { began: { earliest: named.createdAt, latest: named.createdAt }, ended: { latest: expect.any(String) } },
      ]);
  });

  test("a member's download is personal: it works under the same names, is logged, and ends with the role", async () => {
    const scripter = await member('scripter', 'editor');
    const url = `${one.path}/kubeconfig`;
    const shared = (await admin.get(url)).text;
    const [info, sharedInfo] = [(await scripter.get(`${url}/info`)).body, (await admin.get(`${url}/info`)).body];
    expect([info.kind, sharedInfo.kind, info.context]).toEqual(['personal', 'shared', sharedInfo.context]);
    expect((await scripter.get(`${one.path}/access`)).body.items).toEqual([]);
    expect((await scripter.get(one.path)).body.denied).toMatchObject({
      kubeconfig: null,
      sharedKubeconfig: expect.stringContaining('Only platform admins'),
    });

    const files = [(await scripter.get(url)).text, (await scripter.get(`${url}?endpoint=internal`)).text];
    for (const file of files) {
      expect(file).not.toContain(readKubeconfig(shared).user.token);
      expect(readKubeconfig(file).cluster.server).toBe(info.server);
      expect(await kubectl(file, ['--context', info.context, 'get', 'secrets'])).toMatchObject({ ok: true });
    }
    const logged = async () => (await admin.get(`/activity?namespace=team-a&user=${userOf('scripter')}`)).text;
    await expect.poll(logged).toMatch(/secrets.*got personal admin access/);

    const { body } = await owner.delete(`/tenants/team-a/members?${new URLSearchParams(subjectOf('scripter'))}`);
    expect(body).toMatchObject({
      kubeconfigs: { notice: expect.stringContaining('personal') },
      holdings: { downloads: [] },
    });
    await expect.poll(async () => (await kubectl(files[0], ['get', 'pods'])).output).toContain('no longer has admin');
  });

  test('a demotion to reader ends admin access for good, and leaves view', async () => {
    const demoted = await member('demoted', 'editor');
    const both = [await access(demoted, 'admin'), await access(demoted, 'view')];
    await owner.post('/tenants/team-a/members', { ...subjectOf('demoted'), role: 'reader' });
    await expect.poll(() => Promise.all(both.map(statusOf))).toEqual([403, 200]);

    await expect.poll(() => statusOf(via(replica, both[0]))).toBe(403);
    for (let sweeps = 0; sweeps < 2; sweeps++) await replica.services.grants.sweep();
    await owner.post('/tenants/team-a/members', { ...subjectOf('demoted'), role: 'editor' });
    await expect.poll(() => Promise.all(both.map(statusOf))).toEqual([401, 200]);
  });

  test('a restart keeps the URL and the certificate, so kubectl only reconnects', async () => {
    const port = String(await freePort());
    const serve = () =>
      startDashboard(['serve', '--kubeconfig', sandbox.kubeconfig, '--allow-origin', own.url, '--port', port]);
    let running = await serve();
    onTestFinished(() => running.stop());
    const { kubeconfig } = await access(apiAs(running.url, editor.token), 'admin');
    expect(await kubectl(kubeconfig, ['create', 'configmap', 'awaited'])).toMatchObject({ ok: true });
    const waiting = kubectl(kubeconfig, [
      'wait',
      'configmap/awaited',
      '--for=jsonpath={.data.state}=done',
      '--timeout=170s',
    ]);
    await expect.poll(() => own.requests.some(({ url }) => /awaited.*watch=true/.test(url))).toBe(true);

    expect(await running.stop()).toBe(0);
    expect((await owner.get('/activity?namespace=team-a')).text).toContain('created configmaps/awaited');
    running = await serve();
    await kubectl(kubeconfig, ['patch', 'configmap', 'awaited', '-p', '{"data":{"state":"done"}}']);
    expect(await waiting).toEqual({ ok: true, output: expect.stringContaining('condition met') });
  });

  test('a replica that has lost the management cluster lets nobody in, until it is back', async () => {
    const granted = via(replica, await access(owner, 'admin', { name: 'blind' }));
    const stream = await watch(granted);
    const [pid] = execFileSync(
      'pgrep',
      [
        '-P',
        String(sandbox.cli.child.pid),
        '-f',
        '--',
        `--secure-port=${new URL(readKubeconfig(sandbox.adminKubeconfig).cluster.server).port}`,
      ],
      { encoding: 'utf8' },
    ).split('\n');
    process.kill(Number(pid), 'SIGSTOP');
    try {
      await expect.poll(() => stream.isOpen).toBe(false);
      expect((await ask(granted, NAMESPACES)).body).toMatchObject({
        code: 503,
        message: expect.stringContaining('shared kubeconfig'),
      });
    } finally {
      process.kill(Number(pid), 'SIGCONT');
    }
    await expect.poll(() => statusOf(granted)).toBe(200);
  });

  test('a move ends all access, at the old URL and the new', async () => {
    await expect.poll(async () => (await admin.get('/session')).body.stale).toBe(false);
    const granted = await access(admin, 'admin', {}, two);
    const stream = await watch(granted);
    const { body } = await admin.post(`${two.path}/move`, { namespace: 'team-a' });
    await expect
      .poll(async () => (await admin.get(`/migrations/${body.id}`)).body.phase, { timeout: 150_000 })
      .toBe('Succeeded');
    const atNewUrl = await ask(granted, NAMESPACES, { root: '/k8s/team-a/two' });
    expect([await statusOf(granted), atNewUrl.status]).toEqual([401, 403]);
    // An open request is checked once a second, and a move can take less than that.
    await expect.poll(() => stream.isOpen, { timeout: 10_000 }).toBe(false);
    expect((await owner.get(`${cp('team-a', 'two')}/access`)).body.items).toEqual([]);
  });
});
