import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CoreV1Api } from '@kubernetes/client-node';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { apiAs, cp } from '../support/api';
import { removeDirectory, runCli, scratchDirectory, spawnCli } from '../support/cli';
import { addControlPlane } from '../support/inside';
import { kubectl } from '../support/kube';
import { access, ask, editor, inLibrary, one, own, owner, reader, sandbox, userOf, watch } from './world';

describe('the client CLI', () => {
  const home = scratchDirectory();
  const env = { XDG_CONFIG_HOME: home, KUBECONFIG: join(home, 'kube', 'config') };
  const cli = (line: string) => runCli(line.split(' '), env);
  const json = async (line: string) => JSON.parse((await cli(`${line} -o json`)).stdout);
  const withPlugin = (line: string) => kubectl(readFileSync(env.KUBECONFIG, 'utf8'), line.split(' '));
  beforeAll(() => void vi.stubEnv('XDG_CONFIG_HOME', home));
  afterAll(() => (vi.unstubAllEnvs(), removeDirectory(home)));

  test('it signs in through a browser, which never holds the login in the clear', async () => {
    expect(await cli('list')).toMatchObject({ code: 3, stderr: expect.stringContaining('planedeck login URL') });
    const login = spawnCli(['login', `${sandbox.url}/control-planes`], env);
    await expect.poll(() => login.stderr).toMatch(/cli=\S+\n/);
    const Cookie = (await apiAs(sandbox.url).post('/sign-in', { token: editor.token })).headers
      .get('set-cookie')
      .split(';')[0];
    const { next } = (
      await apiAs(sandbox.url).call('POST', '/sign-in/cli', { cli: /cli=(\S+)/.exec(login.stderr)[1] }, { Cookie })
    ).body;

    expect((await fetch(next.replace(/login=.*/, 'login=forged'))).status).toBe(400);
    expect((await fetch(next, { redirect: 'manual' })).status).toBe(303);
    expect([await login.exited, login.stdout]).toEqual([0, `Signed in to ${sandbox.url} as ${userOf('editor')}.\n`]);
    expect((await apiAs(sandbox.url, `pdl_${next.split('=')[1]}`).get('/session')).status).toBe(401);
    expect((await cli('list')).stdout).toMatch(/^NAMESPACE +NAME +STATUS.*\nteam-a +one +ready +starter/);
  });

  test('its kubeconfig is fetched once, and renews itself after a revocation', async () => {
    expect(await json('kubeconfig one')).toMatchObject({ level: 'admin', file: env.KUBECONFIG });
    expect([statSync(env.KUBECONFIG).mode & 0o777, readFileSync(env.KUBECONFIG, 'utf8').includes('pdk_')]).toEqual([
      0o600,
      false,
    ]);
    const ids = async () => (await editor.get(`${one.path}/access`)).body.items.map(({ id }) => id);
    const before = await ids();
    expect(await withPlugin('get namespace default -o name')).toEqual({ ok: true, output: 'namespace/default\n' });
    const core = inLibrary(readFileSync(env.KUBECONFIG, 'utf8')).makeApiClient(CoreV1Api);
    expect((await core.readNamespace({ name: 'default' })).status.phase).toBe('Active');
    expect(await ids()).toEqual(before);

    await editor.delete(`${one.path}/access/${before[0]}`);
    const file = join(
      home,
      readdirSync(home, { recursive: true }).find((name) => name.includes('one+admin')),
    );
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), checkedAt: 0 }));
    expect(await withPlugin('get namespace default')).toMatchObject({ ok: true });
    expect((await ids()).length).toBe(before.length);
  });

  test('create waits, succeeds again for the same thing, and delete ends it', async () => {
    expect(await json('create pr-1 --class starter --wait')).toMatchObject({
      name: 'pr-1',
      ready: true,
      created: true,
    });
    expect(await json('create team-a/pr-1 --class starter')).toMatchObject({ name: 'pr-1', created: false });
    const granted = await access(owner, 'admin', { name: 'ci' }, { path: cp('team-a', 'pr-1') });
    const stream = await watch(granted);
    for (const [line, code, words] of [
      ['create pr-1 --class other', 5, 'has the class starter'],
      ['create Pr-2', 2, 'name'],
      ['create pr-2 --blueprint absent', 4, 'No blueprint'],
      ['create pr-2 -n team-b', 3, 'permission'],
      ['create pr-2 --timeout soon', 2, '90m'],
      ['delete team-a/one -n team-b', 2, 'Give the namespace once'],
      ['delete absent', 4, 'no control plane'],
      ['list --token wrong', 3, 'does not accept'],
      [`list --server ${own.url} --token any`, 6, 'NODE_EXTRA_CA_CERTS'],
      [`delete one --token ${sandbox.tokens['platform-admin']}`, 2, 'Say which namespace'],
    ])
      expect({ line, ...(await cli(line)) }).toEqual({
        line,
        code,
        stdout: '',
        stderr: expect.stringContaining(words),
      });

    expect(await json('delete pr-1 --wait')).toMatchObject({ name: 'pr-1', deletionPolicy: 'Retain' });
    expect((await cli('delete pr-1 --ignore-not-found')).code).toBe(0);
    await expect.poll(() => stream.isOpen).toBe(false);

    const { kubeconfig } = await addControlPlane(editor, 'team-a', 'pr-1', { reattach: true });
    expect((await ask(granted, '/api')).status).toBe(401);
    // Its only token is the one in the kubeconfig that was just downloaded.
    const { items } = (await owner.get(`${cp('team-a', 'pr-1')}/access`)).body;
    expect(items.map(({ id }) => kubeconfig.includes(id))).toEqual([true]);
  });

  test('logout ends the login and its tokens on the server, and kubectl then says what to run', async () => {
    const file = readdirSync(home, { recursive: true }).find((name) => name.endsWith('login.json'));
    const kept = JSON.parse(readFileSync(join(home, file, '..', 'team-a+one+admin.json'), 'utf8'));
    expect((await ask(kept, '/api')).status).toBe(200);
    const api = apiAs(sandbox.url, JSON.parse(readFileSync(join(home, file), 'utf8')).token);
    expect([
      (await api.get('/session')).status,
      (await cli('logout')).code,
      (await api.get('/session')).status,
    ]).toEqual([200, 0, 401]);
    expect((await ask(kept, '/api')).status).toBe(401);
    expect(await withPlugin('get namespaces')).toEqual({
      ok: false,
      output: expect.stringContaining(`planedeck login ${sandbox.url}`),
    });

    expect(await json(`kubeconfig one --token ${reader.token}`)).toMatchObject({ level: 'view' });
    expect(await withPlugin('auth can-i delete pods')).toEqual({ ok: false, output: 'no\n' });
  });
});
