import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { LOGIN_PREFIX } from '@/lib/sign-in/cli';
import { listen } from '@/server/http/listen';
import { apiAs } from '../support/api';
import { removeDirectory, runCli, scratchDirectory, spawnCli } from '../support/cli';
import { binaries } from '../support/kube';
import { access, admin, ask, member, one, owner, reader, sandbox, userOf } from './world';

describe("the client CLI's logins", () => {
  let ada, bob, front;
  beforeAll(async () => {
    [ada, bob] = await Promise.all([member('cli-ada', 'editor'), member('cli-bob', 'editor')]);
    front = await startFront();
  });
  afterAll(() => front?.close());

  /** A way to the dashboard that can go down, or hold back the answer that carries a new token. */
  async function startFront() {
    const server = createServer((incoming, response) => {
      if (front.isDown) return void response.writeHead(502).end();
      const options = { method: incoming.method, headers: { ...incoming.headers, host: new URL(sandbox.url).host } };
      const forwarded = request(sandbox.url + incoming.url, options, async (answer) => {
        if (incoming.url.endsWith('/access')) await front.hold?.();
        answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      });
      incoming.pipe(forwarded);
    });
    const url = `http://127.0.0.1:${await listen(server, '127.0.0.1', 0)}`;
    return { url, isDown: false, hold: undefined, close: () => server.close().closeAllConnections() };
  }

  /** A user's machine, with nothing saved on it. */
  function machine(server = sandbox.url) {
    const home = scratchDirectory();
    onTestFinished(() => removeDirectory(home));
    const env = { HOME: home, XDG_CONFIG_HOME: undefined, KUBECONFIG: join(home, 'kubeconfig') };
    const plugin = `credential one -n team-a --level admin --server ${server}`;
    const cli = (line: string, more = {}) => runCli(line.split(' '), { ...env, ...more });
    const files = () =>
      readdirSync(home, { recursive: true })
        .map((name) => join(home, name))
        .filter((file) => statSync(file).isFile());
    return {
      home,
      env,
      cli,
      plugin,
      files,
      login: ({ token }, more = {}) => cli(`login ${server} --token ${token}`, more),
      token: async (more = {}) => JSON.parse((await cli(plugin, more)).stdout).status.token,
      secretsLeft: () => files().filter((file) => /"token"/.test(readFileSync(file, 'utf8'))),
      async kubectl(line: string, more = {}) {
        const { kubectl } = await binaries();
        const args = [...line.split(' '), '--cache-dir', join(home, 'cache')];
        return new Promise((resolve) =>
          execFile(kubectl, args, { env: { ...process.env, ...env, ...more } }, (error, stdout, stderr) =>
            resolve({ ok: !error, output: stdout + stderr }),
          ).stdin.end(),
        );
      },
    };
  }

  /** Who holds each token that still works, of those made here. */
  const holders = async () =>
    (await owner.get(`${one.path}/access`)).body.items.flatMap(({ user }) => /:cli-(.*)/.exec(user)?.[1] ?? []).sort();
  const WRITE = 'create configmap by-cli --dry-run=server';

  test('copies of the plugin that run at once share a token, and logout ends every token that was ever given out', async () => {
    const { cli, login, token, files, secretsLeft } = machine();
    await login(ada);
    const tokens = await Promise.all([1, 2, 3, 4].map(() => token()));
    expect([new Set(tokens).size, await holders()]).toEqual([1, ['ada']]);

    // One that is about to expire is replaced, and so is one at each "kubeconfig". Both still work.
    const file = files().find((name) => name.endsWith('one+admin.json'));
    const expiresAt = new Date(Date.now() + 120_000).toISOString();
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), expiresAt }));
    expect(await token()).not.toBe(tokens[0]);
    await cli('kubeconfig one');
    await token({ PLANEDECK_TOKEN: bob.token });
    expect(await holders()).toEqual(['ada', 'ada', 'ada', 'bob']);
    expect(await cli('logout')).toEqual({ code: 0, stdout: `Signed out of ${sandbox.url}.\n`, stderr: '' });
    expect([await holders(), secretsLeft()]).toEqual([[], []]);
  });

  test('PLANEDECK_TOKEN wins over what is saved, and leaves nothing that the saved login would use', async () => {
    const { cli, kubectl, token } = machine();
    await cli(`kubeconfig team-a/one --server ${sandbox.url} --token ${ada.token}`);
    const own = await token();
    expect(await kubectl(WRITE, { PLANEDECK_TOKEN: reader.token })).toMatchObject({
      ok: false,
      output: expect.stringMatching(/permission.*PLANEDECK_TOKEN is set/s),
    });
    expect(await token({ PLANEDECK_TOKEN: bob.token })).not.toBe(own);
    expect([await token(), await kubectl(WRITE)]).toMatchObject([own, { ok: true }]);
    expect([(await cli('logout')).code, await holders()]).toEqual([0, []]);
  });

  test('a token that was got with no saved login ends at logout too', async () => {
    const { cli, token } = machine();
    await token({ PLANEDECK_TOKEN: ada.token });
    expect([await holders(), (await cli('list')).code]).toEqual([['ada'], 3]);
    expect([(await cli('logout')).code, await holders()]).toEqual([0, []]);
  });

  test("another user's login ends the first one's tokens, and does not take over their context", async () => {
    const { cli, kubectl, login } = machine();
    await login(ada);
    await cli('kubeconfig one');
    await login(bob);
    expect(await holders()).toEqual([]);
    expect(await kubectl(WRITE)).toEqual({
      ok: false,
      output: expect.stringContaining(`added for ${userOf('cli-ada')}, and you are signed in as ${userOf('cli-bob')}`),
    });
    await cli('kubeconfig team-a/one');
    expect([await kubectl(WRITE), await holders()]).toMatchObject([{ ok: true }, ['bob']]);
    await cli('logout');
  });

  test('contexts that are added at once for two users all stay, and each acts as its own user', async () => {
    const { cli, kubectl, login, env } = machine();
    await login(ada);
    await Promise.all([cli('kubeconfig one'), cli(`kubeconfig two --token ${sandbox.tokens['platform-admin']}`)]);
    const contexts = parse(readFileSync(env.KUBECONFIG, 'utf8')).contexts.map(({ name }) => name);
    expect(contexts.map((name) => name.split('@')[0]).sort()).toEqual(['team-a/one', 'team-b/two']);
    for (const context of contexts) expect(await kubectl(`${WRITE} --context ${context}`)).toMatchObject({ ok: true });
    expect([await holders(), (await cli('list')).stdout.includes('team-b')]).toEqual([['ada'], false]);

    const ofAdmin = async () => (await admin.get('/access')).body.tokens.length;
    const before = await ofAdmin();
    await cli('logout');
    expect([await holders(), await ofAdmin()]).toEqual([[], before - 1]);
  });

  test('a context finds its login wherever that was saved, and never uses the one that kubectl would find', async () => {
    const { cli, kubectl, login, home } = machine();
    const elsewhere = { XDG_CONFIG_HOME: join(home, 'elsewhere') };
    await Promise.all([login(ada, elsewhere), login(bob)]);
    await cli('kubeconfig one', elsewhere);
    expect([await kubectl(WRITE), await holders()]).toMatchObject([{ ok: true }, ['ada']]);

    await cli('logout', elsewhere);
    expect([await kubectl(WRITE), await holders()]).toEqual([
      { ok: false, output: expect.stringContaining(`XDG_CONFIG_HOME='${elsewhere.XDG_CONFIG_HOME}' planedeck login`) },
      [],
    ]);
    await login(ada);
    expect([await kubectl(WRITE), await holders()]).toMatchObject([{ ok: true }, ['ada']]);
    await cli('logout');
  });

  test('logout ends the tokens of a login that no longer works', async () => {
    const { cli, login, token } = machine();
    const cookie = (await apiAs(sandbox.url).post('/sign-in', { token: ada.token })).headers.get('set-cookie');
    const ended = LOGIN_PREFIX + /=([^;]+)/.exec(cookie)[1];
    await login({ token: ended });
    await token();
    await apiAs(sandbox.url, ended).delete('/session');
    expect([(await cli('list')).code, await holders()]).toEqual([3, ['ada']]);
    expect([(await cli('logout')).code, await holders()]).toEqual([0, []]);
    const [latest] = (await owner.get('/activity?namespace=team-a&source=planedeck')).body.items;
    expect(latest).toMatchObject({ user: userOf('cli-ada'), action: expect.stringContaining('revoked') });
  });

  test('a logout that cannot reach the server fails, stops kubectl, and is finished by the next', async () => {
    const { cli, login, token, plugin, secretsLeft } = machine(front.url);
    await login(ada);
    await token();
    front.isDown = true;
    expect(await cli('logout')).toMatchObject({ code: 6, stdout: '', stderr: expect.stringContaining('again') });
    front.isDown = false;
    expect([(await cli(plugin)).code, await holders()]).toEqual([3, ['ada']]);
    expect([(await cli('logout')).code, await holders(), secretsLeft()]).toEqual([0, [], []]);
  });

  test('a token that is on its way during logout is revoked, and a killed copy holds nobody up', async () => {
    const { cli, login, token, plugin, env, files, secretsLeft } = machine(front.url);
    async function startHeld() {
      const signals = new EventTarget();
      front.hold = () => (signals.dispatchEvent(new Event('held')), once(signals, 'release'));
      const copy = spawnCli(plugin.split(' '), env);
      await once(signals, 'held');
      front.hold = undefined;
      return Object.assign(copy, { release: () => signals.dispatchEvent(new Event('release')) });
    }
    await login(ada);
    const late = await startHeld();
    expect((await cli('logout')).code).toBe(0);
    late.release();
    expect([await late.exited, late.stdout, await holders(), secretsLeft()]).toEqual([3, '', [], []]);

    await login(bob);
    const locks = () => files().filter((file) => file.endsWith('.lock'));
    await (await startHeld()).stop('SIGINT');
    expect(locks()).toEqual([]);
    await (await startHeld()).stop('SIGKILL');
    expect(locks()).toHaveLength(1);
    expect([await token(), locks()]).toEqual([expect.stringMatching(/^pdk_/), []]);
  });

  test('presenting a token revokes only that very token, and never a named one', async () => {
    const revoke = async (token: string) => (await apiAs(sandbox.url).post('/revocations', { token })).status;
    const [personal, named] = [await access(ada, 'admin'), await access(owner, 'admin', { name: 'cli-named' })];
    const wrong = personal.token.replace(/.{43}$/, 'x'.repeat(43));
    expect([await revoke(wrong), await revoke(named.token)]).toEqual([204, 403]);
    expect([(await ask(personal, '/api')).status, (await ask(named, '/api')).status]).toEqual([200, 200]);
    expect([await revoke(personal.token), (await ask(personal, '/api')).status]).toEqual([204, 401]);
    await owner.delete(`${one.path}/access/${named.id}`);
  });
});
