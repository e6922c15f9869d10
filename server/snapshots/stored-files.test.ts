import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Encrypter, generateX25519Identity, identityToRecipient } from 'age-encryption';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { newJournal, type SnapshotJournal } from '@/lib/snapshots/journal';
import { DESCRIPTION_FORMAT, descriptionKey } from '@/lib/snapshots/stored';
import { fileKey } from './file';
import { Documents } from './storage/documents';
import { folderStore } from './storage/folder';
import type { FileStore } from './storage/store';
import { StoredFiles } from './stored-files';

const RELEASED = join(import.meta.dirname, '../../test/released/8f244f6');
const [OURS, THEIRS] = [await generateX25519Identity(), await generateX25519Identity()];
let root: string, store: FileStore, reads: number;
let serial = 0;

const documentsOf = (...identities: string[]): Documents => new Documents(store, async () => identities);
function plant(key: string, content: string | Uint8Array): void {
  mkdirSync(dirname(join(root, key)), { recursive: true });
  writeFileSync(join(root, key), content);
}

async function describePath(clusterPath: string, count: number, identity = OURS): Promise<SnapshotJournal[]> {
  const holder = { namespace: 'shop', namespaceUid: 'uid', name: clusterPath };
  const journals = Array.from({ length: count }, (): SnapshotJournal => ({
    ...newJournal({ clusterPath, holder }, 'ann'),
    id: `20300131-180000-${(serial++).toString(16).padStart(6, '0')}`,
    phase: 'Succeeded',
    purpose: 'manual',
    file: { sha256: '', bytes: 4, recipient: '' },
  }));
  for (const journal of journals) plant(fileKey(journal), 'data');
  const snapshots = Object.fromEntries(journals.map((journal) => [fileKey(journal), journal]));
  await documentsOf(identity).write(descriptionKey('old', clusterPath), { ...DESCRIPTION_FORMAT, snapshots });
  return journals;
}

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), 'planedeck-test-'));
  const folder = folderStore(root);
  reads = 0;
  store = { ...folder, get: (key) => (reads++, folder.get(key)) };
});
afterEach(() => rmSync(root, { recursive: true }));

describe('a document', () => {
  test('opens with any of the keys, and goes without its neighbours', async () => {
    for (const key of ['_a/shop', '_a/shop-db']) await documentsOf(OURS).write(key, { key });
    plant(`_a/shop.${crypto.randomUUID()}.partial`, '');
    await documentsOf(OURS).remove('_a/shop');
    const documents = documentsOf(THEIRS, OURS);
    expect([await documents.read('_a/shop'), await documents.read('_a/shop-db')]).toEqual([
      undefined,
      { key: '_a/shop-db' },
    ]);
    const keys = [];
    for await (const { key } of documents.list('_a/sh')) keys.push(key);
    expect(keys).toEqual(['_a/shop-db']);
  });

  test('is refused if any byte has changed, or if it was cut, moved or made with only the recipient', async () => {
    const documents = documentsOf(OURS);
    await documents.write('_a', 'secret');
    const whole = readFileSync(join(root, '_a'));
    await expect(documentsOf(THEIRS).read('_a')).rejects.toThrow('another key');
    plant('_b', whole);
    await expect(documents.read('_b')).rejects.toThrow('did not write it there');

    const encrypter = new Encrypter();
    encrypter.addRecipient(await identityToRecipient(OURS));
    const changed = [...whole.keys()].map((at) => whole.map((byte, index) => (index === at ? byte ^ 1 : byte)));
    for (const bad of [...changed, whole.subarray(0, -1), '', await encrypter.encrypt(gzipSync('"forged"'))]) {
      plant('_a', bad);
      await expect(documents.read('_a')).rejects.toThrow(/damaged|another key/);
    }
  });
});

describe('a listing', () => {
  test('reads one file for each path, and then only what has changed', async () => {
    for (let path = 0; path < 20; path++) await describePath(`path-${path}`, 25);
    const files = new StoredFiles(store);
    expect([(await files.find([OURS], () => false)).snapshots.length, reads]).toEqual([500, 20]);
    const [recorded] = await describePath('another', 2);
    expect([(await files.find([OURS], (id) => id === recorded?.id)).snapshots.length, reads]).toEqual([501, 21]);
  });

  test('names each damaged or foreign file, and none of them hides another', async () => {
    const [good, cut, gone] = (await describePath('db', 3)) as [SnapshotJournal, SnapshotJournal, SnapshotJournal];
    plant(fileKey(cut), 'dat');
    rmSync(join(root, fileKey(gone)));
    await describePath('foreign', 1, THEIRS);
    plant(descriptionKey('old', 'junk'), 'junk');
    await documentsOf(OURS).write(descriptionKey('new', 'db'), { ...DESCRIPTION_FORMAT, version: 2 });
    plant(`decoy/${good.id}.jsonl.gz.age`, 'age-encryption.org/v1\n');
    plant('notes.txt', 'not ours');

    const { snapshots, unreadable } = await new StoredFiles(store).find([OURS], () => false);
    expect(snapshots).toMatchObject([{ id: good.id, namespace: 'shop', controlPlane: 'db', isProven: true }]);
    expect(unreadable).toEqual(
      [
        /new\/db .*later release/,
        /old\/foreign .*another key/,
        /junk is damaged/,
        /db\/.* damaged/,
        /decoy/,
        /foreign\//,
      ].map((words) => expect.stringMatching(words)),
    );
  });

  test('finds the files of 8f244f6 as unproven, with what their paths say, and only with their key', async () => {
    cpSync(join(RELEASED, 'sandbox/snapshots'), root, { recursive: true });
    const records = readFileSync(join(RELEASED, 'records.jsonl'), 'utf8').split('\n');
    const { data } = JSON.parse(records.find((line) => line.includes('"snapshot-key"')) ?? '') as {
      data: { key: string };
    };
    const files = new StoredFiles(store);
    const vault = { namespace: 'acme', controlPlane: 'vault', isProven: false };
    expect(await files.find([atob(data.key).trim()], () => false)).toMatchObject({
      snapshots: [vault, vault, vault, { clusterPath: 'payments', namespace: '', takenAt: '2027-01-02T11:10:06.000Z' }],
      unreadable: [],
    });
    expect(await files.find([OURS], () => false)).toEqual({
      snapshots: [],
      unreadable: Array(4).fill(expect.stringContaining('another key')),
    });
  });
});
