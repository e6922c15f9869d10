import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { mergeKubeconfig } from '@/lib/access/merge-kubeconfig';
import { plainJson, plainLines } from '../output';
import { freeContextName } from './context-name';
import { LOGIN_FILE, Saved, savedLogins, setCurrentServer } from './saved';
import { nameForLogin, serverNamed } from './servers';
import { splitSource } from './source';

const [DEV, PROD] = ['https://dev.test', 'https://prod.test'];
let home: string;
beforeEach(() => void vi.stubEnv('XDG_CONFIG_HOME', (home = mkdtempSync(join(tmpdir(), 'planedeck-test-')))));
afterEach(() => (vi.unstubAllEnvs(), vi.restoreAllMocks(), rmSync(home, { recursive: true })));

function save(server: string, name?: string) {
  const saved = new Saved(server);
  return saved.locked(() => saved.write(LOGIN_FILE, { token: 't', name }));
}

test.each([
  ['its own name', undefined, 'dev', 'dev', undefined],
  ['its host without one', undefined, undefined, 'dev.test', undefined],
  ["its host in place of another's name", undefined, 'prod', 'dev.test', `your login to ${PROD}`],
  ["its host in place of another's host", undefined, 'prod.test', 'dev.test', undefined],
  ['its host in place of what is no name', undefined, '\x1b[2Jprod', 'dev.test', undefined],
  ['the name that was chosen', { name: 'mine', claimed: 'dev' }, 'dev', 'mine', undefined],
  ['a new name, with a remark', { name: 'dev', claimed: 'dev' }, 'test', 'test', 'was named dev until now'],
])('a login gets %s', (_, earlier, claimed, name, remark) => {
  const logins = [
    { server: PROD, name: 'prod', token: 't' },
    ...(earlier ? [{ server: DEV, token: 't', ...earlier }] : []),
  ];
  const naming = nameForLogin(logins, DEV, { claimed });
  expect([naming.name, naming.remark]).toEqual([name, remark && expect.stringContaining(remark)]);
});

test('a login of the released client is named by its host, also once another is the current one', async () => {
  cpSync(join(import.meta.dirname, '../../../test/released/8f244f6/client'), home, { recursive: true });
  const released = [{ name: '127.0.0.1:34751', server: 'http://127.0.0.1:34751' }];
  expect(await savedLogins()).toMatchObject(released);
  await setCurrentServer(PROD);
  expect(await savedLogins()).toMatchObject(released);
});

test('a name that two logins have stands for neither', async () => {
  await Promise.all([save(DEV), save('http://dev.test'), save(PROD, 'prod')]);
  expect([await serverNamed('prod'), await serverNamed(`${DEV}/tenants`)]).toEqual([PROD, DEV]);
  await expect(serverNamed('dev.test')).rejects.toThrow('Give the URL instead');
  await expect(serverNamed('absent')).rejects.toThrow('No saved login is named "absent"');
});

test('a question names the cluster once there are two logins', async () => {
  // Both keep the name for the rest of their process.
  vi.resetModules();
  const [{ announce }, { confirm }] = [await import('./servers'), await import('../output')];
  const written = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  for (const [server, name] of [
    [PROD, 'prod'],
    [DEV, 'dev'],
  ]) {
    await save(server, name);
    await announce(PROD);
    await confirm('Delete team/shop?', true, { aside: true });
  }
  vi.resetModules();
  expect(written.mock.calls.join('')).toBe(
    `Delete team/shop? yes\nCluster: prod (${PROD})\nOn prod: Delete team/shop? yes\n`,
  );
});

test('--from names a cluster only before a colon', () => {
  expect(['shop', 'team/shop', 'dev:team/shop', 'http://[::1]:80:team/shop'].map(splitSource)).toEqual([
    { within: 'shop' },
    { within: 'team/shop' },
    { cluster: 'dev', within: 'team/shop' },
    { cluster: 'http://[::1]:80', within: 'team/shop' },
  ]);
  for (const given of ['dev:', ':team/shop', 'dev:a/b/c', 'dev/team/shop', `${DEV}/team/shop`])
    expect(() => splitSource(given)).toThrow('CLUSTER:NAMESPACE/NAME');
});

test('text cannot act on a terminal, and JSON keeps its value', () => {
  const text = 'a\x1b[2Jb\u009bc\u202ed\re\nf';
  expect(plainLines(text)).toBe('a [2Jb c d e\nf');
  const json = plainJson(JSON.stringify({ text }, null, 2));
  expect([JSON.parse(json), /^[\n -~]+$/.test(json)]).toEqual([{ text }, true]);
});

const entry = (name: string, server?: string) =>
  mergeKubeconfig('', {
    name,
    cluster: {},
    user: server ? { exec: { args: [`--server=${server}`] } } : { token: 't' },
  });

test.each([
  ["the proxy's host", [], { proxy: 'https://public.test' }, /^a\/b@public.test$/],
  ['the name of its own entry', [entry('a/b@dev.test', DEV)], {}, /^a\/b@dev.test$/],
  ['the name of its own download', [entry('a/b@dev.test')], {}, /^a\/b@dev.test$/],
  ["no other's entry", ['', entry('a/b@prod.test', PROD)], { proxy: PROD }, /^a\/b@dev.test$/],
  ["no other's download", [entry('a/b@prod.test')], { proxy: PROD }, /^a\/b@dev.test$/],
  ["no other login's host", [], { proxy: PROD, others: [PROD] }, /^a\/b@dev.test$/],
  ['a digest where its host is taken', [entry('a/b@dev.test', PROD)], {}, /^a\/b@dev.test\+\w{8}$/],
  [
    "the cluster's name on loopback",
    [],
    { proxy: 'https://localhost:1', clusterName: 'dev' },
    /^a\/b@localhost:1\/dev$/,
  ],
  ['no such name elsewhere', [], { clusterName: 'dev' }, /^a\/b@dev.test$/],
])('a context gets %s', (_, texts, more, name) => {
  const context = { controlPlane: { namespace: 'a', name: 'b' }, server: DEV, proxy: DEV, others: [], ...more };
  expect(freeContextName(texts, context)).toMatch(name);
});
