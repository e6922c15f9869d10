import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { resourcePath } from '@/lib/kube/resources';
import { NEVER_SAVED } from '@/lib/snapshots/cleaning';
import { LEFT_OUT } from '@/lib/snapshots/contents';
import { newJournal, type SnapshotJournal } from '@/lib/snapshots/journal';
import { outdatedJobs } from '@/lib/snapshots/retention';
import { UPLOADING, uploadObstacle } from '@/lib/snapshots/uploads';
import { untilAborted } from '../process/bytes';
import { cleanedLines } from './untrusted';

const RBAC = 'rbac.authorization.k8s.io';
const HEADER = {
  format: 'planedeck-snapshot',
  version: 1,
  id: 'theirs',
  clusterPath: 'victim',
  takenAt: '2030-01-31T18:00:00.000Z',
  undoes: { chosen: {}, beyond: ['secrets a/b'] },
};
const typeOf = (plural: string, more = {}): object => ({
  type: { group: '', version: 'v1', kind: 'Thing', plural, scope: 'Namespaced', ...more },
});
const named = (name: unknown, more = {}, metadata = {}): object => ({
  metadata: { namespace: 'shop', name, ...metadata },
  ...more,
});
const MAPS = typeOf('configmaps', { kind: 'ConfigMap' });
const BINDINGS = typeOf('rolebindings', { group: RBAC });
const binding = (...subjects: unknown[]): object => named('b', { roleRef: { kind: 'Role', name: 'r' }, subjects });

function fileOf(entries: (object | string)[], end = {}): string {
  const lines = entries.map((each) => (typeof each === 'string' ? each : JSON.stringify(each)));
  const objects = lines.filter((line) => line.includes('"metadata"')).length;
  return [JSON.stringify(HEADER), ...lines, JSON.stringify({ end: { objects, skipped: [], ...end } }), ''].join('\n');
}

const upload = (more = {}): SnapshotJournal => ({
  ...newJournal({ clusterPath: 'uploads.uid', holder: { namespace: 'a', namespaceUid: 'uid', name: '' } }, 'ada'),
  id: 'ours',
  purpose: 'uploaded',
  ...more,
});

async function* inPieces(file: string | Buffer, size: number): AsyncIterable<Uint8Array> {
  const bytes = Buffer.from(file);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function clean(file: string | Buffer, size = 65_536): Promise<{ text: string; snapshot: SnapshotJournal }> {
  const snapshot = upload();
  let text = '';
  for await (const piece of cleanedLines(inPieces(file, size), snapshot)) text += piece;
  return { text, snapshot };
}

const PLAIN = fileOf([
  MAPS,
  named('a', { data: { text: 'é😀\r\n' } }),
  '{"metadata":{"namespace":"shop","name":"n"},"n":9007199254740993}',
]);

test('the stored lines name only this installation’s id and path, and keep the objects exact', async () => {
  const { text, snapshot } = await clean(PLAIN);
  expect(JSON.parse(text.split('\n')[0] ?? '')).toEqual({
    ...HEADER,
    id: 'ours',
    clusterPath: 'uploads.uid',
    undoes: undefined,
  });
  expect(text).toMatch(/"é😀\\r\\n"[^]*:9007199254740993}/);
  expect(snapshot).toMatchObject({ objects: 2, skippedCount: 0, takenAt: HEADER.takenAt });
  expect((await clean(text)).text).toBe(text);
});

test.each([
  ['gzipped', gzipSync(PLAIN)],
  ['gzipped twice', gzipSync(gzipSync(PLAIN))],
  ['gzipped in two parts', Buffer.concat([gzipSync(PLAIN.slice(0, 50)), gzipSync(PLAIN.slice(50))])],
  ['with a BOM and CRLF', gzipSync(`\ufeff${PLAIN.replaceAll('\n', '\r\n')}`)],
  ['in UTF-16', Buffer.from(`\ufeff${PLAIN}`, 'utf16le')],
  ['in big-endian UTF-16', Buffer.from(`\ufeff${PLAIN}`, 'utf16le').swap16()],
  ['with its time in another zone', PLAIN.replace('T18:00:00.000Z', ' 23:30:00+0530')],
  ['without its last line break', PLAIN.trimEnd()],
  ['with blank lines and spaces', `\n${PLAIN.replaceAll('\n', ' \n\n\t').replaceAll('":', '": ')}`],
])('a file reads the same %s', async (_, file) => {
  for (const size of [1, 65_536]) expect((await clean(file, size)).text).toBe((await clean(PLAIN)).text);
});

describe('no credential comes with it', () => {
  const account = { kind: 'ServiceAccount', namespace: 'shop', name: 'robot' };
  const cluster = { scope: 'Cluster' };
  const unplaced = { metadata: { name: 'x' } };
  test.each([
    [
      'a bootstrap token',
      typeOf('secrets'),
      named('x', { type: 'bootstrap.kubernetes.io/token' }),
      LEFT_OUT.credential,
    ],
    [
      'an account’s token under another kind',
      typeOf('secrets', { kind: 'ConfigMap', version: 'v2' }),
      named('x', { type: 'kubernetes.io/service-account-token', data: { token: 'eA==' } }),
      LEFT_OUT.credential,
    ],
    [
      'kplane’s account',
      typeOf('serviceaccounts'),
      named('x', {}, { namespace: 'kplane-system' }),
      LEFT_OUT.credential,
    ],
    ['a binding to it', BINDINGS, binding({ ...account, namespace: 'kplane-system' }), LEFT_OUT.credential],
    ['a user', BINDINGS, binding({ kind: 'User', name: 'mallory' }), LEFT_OUT.people],
    ['everybody', BINDINGS, binding({ kind: 'Group', name: 'system:authenticated' }), LEFT_OUT.people],
    [
      'a certificate',
      typeOf('certificatesigningrequests', { ...cluster, group: 'certificates.k8s.io' }),
      unplaced,
      NEVER_SAVED,
    ],
    ['a node', typeOf('nodes', cluster), unplaced, NEVER_SAVED],
    ['a review', typeOf('tokenreviews', { ...cluster, group: 'authentication.k8s.io' }), unplaced, NEVER_SAVED],
    ['a part of a namespace', typeOf('finalize'), named('x'), NEVER_SAVED],
  ])('%s is dropped', async (_, type, object, reason) => {
    const { text, snapshot } = await clean(fileOf([type, object]));
    expect(text).not.toContain('metadata');
    expect(text.includes('"plural"')).toBe(reason !== NEVER_SAVED);
    expect(snapshot).toMatchObject({ objects: 0, leftOut: [{ reason, count: 1 }] });
  });

  test('a binding keeps only its accounts, even if it gives its subjects twice', async () => {
    const line = JSON.stringify(binding(account, { kind: 'User', name: 'mallory' }));
    const { text } = await clean(fileOf([BINDINGS, `{"subjects":[{"kind":"User","name":"mallory"}],${line.slice(1)}`]));
    expect([text.includes('robot'), text.includes('mallory')]).toEqual([true, false]);
  });
});

test.each([
  ['nothing', '', /is empty/],
  ['YAML', 'kind: List\n', /Line 1 .* not a snapshot's header/],
  ['indented JSON', JSON.stringify(HEADER, null, 2), /Line 1 .* one JSON value on each line/],
  ['a later version', PLAIN.replace('"version":1', '"version":2'), /Line 1 .* Upgrade/],
  ['a zip archive', 'PK\x03\x04', /zip archive/],
  ['a tar archive', gzipSync(`${'\0'.repeat(257)}ustar`), /tar archive/],
  ['a store’s file', 'age-encryption.org/v1\n', /is encrypted/],
  ['four layers of gzip', gzipSync(gzipSync(gzipSync(gzipSync(PLAIN)))), /more than 3 times/],
  ['half a gzip file', gzipSync(PLAIN).subarray(0, -4), /cut short/],
  ['a damaged gzip file', Buffer.concat([gzipSync(PLAIN).subarray(0, -8), Buffer.alloc(8)]), /damaged/],
  ['no last line', PLAIN.replace(/{"end".*\n/, ''), /cut short: it stops at line 4/],
  ['half a line', PLAIN.slice(0, -9), /Line 5 .* not a whole JSON object/],
  ['two snapshots', PLAIN + PLAIN, /Line 6 .* comes after/],
  ['a lost line', fileOf([MAPS], { objects: 1 }), /Line 3 .* counts 1 object, but the file has 0/],
  ['Latin-1', Buffer.from(fileOf([MAPS, named('é')]), 'latin1'), /Line 3 .* not text in UTF-8/],
  ['an object without a type', fileOf([named('a')]), /Line 2 .* no type has come/],
  ['a type twice', fileOf([MAPS, MAPS]), /Line 3 .* second time/],
  ['an object twice', fileOf([MAPS, named('a'), named('a')]), /Line 4 .* same name/],
  ['another kind', fileOf([MAPS, named('a', { kind: 'Secret' })]), /Line 3 .* another apiVersion or kind/],
  ['another scope', fileOf([MAPS, { metadata: { name: 'a' } }]), /Line 3 .* no namespace/],
  ['a group in the plural', fileOf([typeOf(`rolebindings.${RBAC}`)]), /Line 2 .* type.plural is not a DNS label/],
  ['a verb for a plural', fileOf([typeOf('watch', { group: RBAC })]), /Line 2 .* type.plural/],
  ['a path for a group', fileOf([typeOf('secrets', { group: '../api' })]), /Line 2 .* type.group/],
  ['a path for a name', fileOf([MAPS, named('..')]), /Line 3 .* metadata.name/],
  ['a number for a name', fileOf([MAPS, named(7)]), /Line 3 .* metadata.name/],
  [
    'a path for an owner',
    fileOf([MAPS, named('a', {}, { ownerReferences: [{ apiVersion: 'v1', kind: 'Secret', name: '../x', uid: 'u' }] })]),
    /Line 3 .* metadata.ownerReferences.0.name/,
  ],
  ['odd subjects', fileOf([BINDINGS, binding(null)]), /Line 3 .* subjects.0/],
  ['deep nesting', fileOf([MAPS, `{"a":${'['.repeat(100_000)}`]), /Line 3 .* nested more than 1,000/],
  ['many values', fileOf([MAPS, named('a', { list: Array(250_001).fill(0) })]), /Line 3 .* over 250,000 values/],
  [
    'a long line',
    gzipSync(`${JSON.stringify(HEADER)}\n${'a'.repeat(11 * 2 ** 20)}`, { level: 1 }),
    /Line 2 .* longer than 10 MiB/,
  ],
  [
    'many types',
    fileOf(Array.from({ length: 5_001 }, (_, index) => typeOf(`t${index}`, { group: 'example.com' }))),
    /Line 5002 .* 5,000 types/,
  ],
])('%s is refused', async (_, file, words) => {
  await expect(clean(file)).rejects.toMatchObject({ name: 'AppError', message: expect.stringMatching(words) });
});

test('whatever is taken leads to a path of its own type, inside the control plane', async () => {
  const odd = fc.string({ unit: fc.constantFrom('.', '/', '\\', '%2e', '?', '#', 'a', '\t', '\ud800'), maxLength: 3 });
  const word = fc.oneof({ arbitrary: fc.constant('a'), weight: 4 }, { arbitrary: odd, weight: 1 });
  let taken = 0;
  await fc.assert(
    fc.asyncProperty(word, word, word, word, odd, async (group, version, plural, namespace, name) => {
      const type = { group, version, plural, kind: 'Thing' };
      const result = await clean(fileOf([typeOf(plural, type), named(name, {}, { namespace })])).catch(
        (error: unknown) => void expect(error).toMatchObject({ code: 'Invalid' }),
      );
      if (!result?.snapshot.objects) return;
      taken++;
      const { pathname } = new URL(`https://shared.test/clusters/own${resourcePath(type, { namespace, name })}`);
      const parts = ['', 'clusters', 'own', 'apis', group, version, 'namespaces', namespace, plural, name];
      expect(decodeURIComponent(pathname).split('/')).toEqual(parts);
    }),
    { seed: 26, numRuns: 400 },
  );
  expect(taken).toBeGreaterThan(20);
});

test('a partial snapshot stays partial, and an older file’s full list may have left some unnamed', async () => {
  const item = { type: 'widgets.example.com', reason: 'Down.\x1b[2J' };
  expect((await clean(fileOf([], { skipped: [item] }))).snapshot).toMatchObject({
    skipped: [{ reason: 'Down. [2J' }],
    skippedCount: 1,
  });
  expect((await clean(fileOf([], { skipped: Array(100).fill(item) }))).snapshot.skippedCount).toBe(101);
  expect((await clean(fileOf([], { skipped: [item], skippedCount: 7 }))).snapshot.skippedCount).toBe(7);
});

test('a sender that has fallen silent is given up on', async () => {
  const stop = new AbortController();
  async function* silent(): AsyncIterable<Uint8Array> {
    yield gzipSync(PLAIN).subarray(0, 30);
    stop.abort(new Error('too slow'));
    await new Promise(() => undefined);
  }
  const lines = cleanedLines(untilAborted(stop.signal, silent()), upload());
  await expect(lines[Symbol.asyncIterator]().next()).rejects.toThrow('too slow');
});

test('an upload is kept for 30 days, and one that was cut off for five minutes', () => {
  const [whole, arriving] = [upload({ phase: 'Succeeded' }), upload({ phase: UPLOADING })];
  const after = (minutes: number): number => Date.now() + minutes * 60_000;
  const outdated = (minutes: number): unknown[] =>
    outdatedJobs([whole, arriving], { isDestroyed: false, now: after(minutes) })
      .map(({ phase }) => phase)
      .sort();
  expect([4, 6, 29 * 1440, 31 * 1440].map(outdated)).toEqual([[], [UPLOADING], [UPLOADING], ['Succeeded', UPLOADING]]);
  expect([uploadObstacle([arriving], after(4)), uploadObstacle([arriving], after(6))]).toEqual(['busy', undefined]);
  expect([9, 10].map((length) => uploadObstacle(Array(length).fill(whole), after(0)))).toEqual([undefined, 'full']);
});
