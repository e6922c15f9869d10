import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { withLock } from './file-lock';
import { KubeconfigFiles } from './kubeconfig';

let folder: string;
const at = (name: string) => join(folder, name);
const add = (file: string | undefined, name: string) =>
  new KubeconfigFiles(file && at(file)).add({ name, cluster: { server: 'https://a.test' }, user: {} });
const contexts = (file: string) => parse(fs.readFileSync(at(file), 'utf8')).contexts;
const names = (file: string) => contexts(file).map(({ name }) => name);

/** What a lock would hold if a process that has since ended had taken it on this machine. */
async function markOfEndedProcess() {
  const child = spawn(process.execPath, ['-e', '']);
  await once(child, 'exit');
  const own = await withLock(at('sample'), async () => fs.readFileSync(at('sample'), 'utf8'));
  return own.replace(String(process.pid), String(child.pid));
}

beforeEach(() => void (folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'planedeck-test-')))));
afterEach(() => (vi.unstubAllEnvs(), fs.rmSync(folder, { recursive: true })));

test('entries that are added at once all stay, by whichever link, and after a killed copy', async () => {
  fs.symlinkSync('real/config', at('link'));
  fs.symlinkSync('link', at('link-to-link'));
  fs.mkdirSync(at('real'));
  fs.writeFileSync(at('real/config.lock'), await markOfEndedProcess());
  const wanted = Array.from({ length: 12 }, (_, index) => `context-${index}`);
  const files = await Promise.all(
    wanted.map((name, index) => add(['link', 'link-to-link', 'real/config'][index % 3], name)),
  );
  expect(new Set(files)).toEqual(new Set([at('real/config')]));
  expect(names('real/config').sort()).toEqual(wanted.sort());
  expect(fs.readlinkSync(at('link'))).toBe('real/config');
  expect(fs.readdirSync(folder, { recursive: true }).filter((name) => name.includes('.lock'))).toEqual([]);
});

test.each(['link.lock', 'config.lock'])("kubectl's %s is waited for, and what it wrote stays", async (lock) => {
  fs.symlinkSync('config', at('link'));
  fs.writeFileSync(at(lock), '');
  const adding = add('link', 'ours');
  // By the time that a shorter wait for the same lock gives up, the first has had its chance to go wrong.
  await expect(withLock(at(lock), async () => {}, { isShared: true, patienceMs: 200 })).rejects.toThrow(
    /holds the lock .*\.lock\. .* delete that file/,
  );
  expect(fs.existsSync(at('config'))).toBe(false);
  fs.writeFileSync(at('config'), 'contexts: [{name: theirs}]');
  fs.rmSync(at(lock));
  await adding;
  expect(names('config')).toEqual(['theirs', 'ours']);
});

test.each([
  ['planedeck 1 elsewhere x\n', 60, true, true],
  ['planedeck 1 elsewhere x\n', 0, true, false],
  ['', 3600, true, false],
  ['', 60, false, true],
  ['', 0, false, false],
])('a lock that holds %j, untouched for %d s, shared: %s, is taken over: %s', async (mark, age, isShared, isTaken) => {
  fs.writeFileSync(at('lock'), mark);
  fs.utimesSync(at('lock'), new Date(), new Date(Date.now() - age * 1000));
  expect(await withLock(at('lock'), async () => true, { isShared, patienceMs: 100 }).catch(() => false)).toBe(isTaken);
});

test('of several files the first gets the entry, with the namespace that a later one had chosen', async () => {
  const later = 'contexts: [{name: dev, context: {namespace: web}}, {name: prod}]';
  fs.writeFileSync(at('later'), later);
  vi.stubEnv('KUBECONFIG', ['', at('first'), at('absent'), at('later')].join(delimiter));
  expect(await add(undefined, 'dev')).toBe(at('first'));
  expect(contexts('first')).toEqual([{ name: 'dev', context: { cluster: 'dev', user: 'dev', namespace: 'web' } }]);
  expect(fs.readFileSync(at('later'), 'utf8')).toBe(later);
});

test('what is not a kubeconfig is left as it is, and unlocked', async () => {
  fs.mkdirSync(at('folder'));
  fs.writeFileSync(at('pod'), 'kind: Pod');
  fs.symlinkSync('loop', at('loop'));
  await expect(add('folder', 'dev')).rejects.toThrow('not a regular file');
  await expect(add('pod', 'dev')).rejects.toThrow('was not changed. It is not a kubeconfig');
  await expect(add('loop', 'dev')).rejects.toThrow('form a loop');
  expect(fs.readdirSync(folder).sort()).toEqual(['folder', 'loop', 'pod']);
});
