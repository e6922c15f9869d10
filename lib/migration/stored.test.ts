import { describe, expect, test } from 'vitest';
import { readBackup, writeBackup } from './backup';
import { journalRecord, readJournal } from './journal';

describe('a journal', () => {
  const journal = {
    future: { a: 1 },
    id: 'a',
    kind: 'move',
    phase: 'Running',
    direction: 'forward',
    standing: 'between',
    controlPlanes: 1,
    steps: [{ total: 1, name: 'pin', state: 'done', done: 1, future: true }],
    history: [{ at: '2026-01-01T00:00:00.000Z', by: 'admin', action: 'started' }],
    acknowledged: [],
    notes: [],
    expiredLeases: [],
  };
  const record = journalRecord(journal);

  test('is written back byte for byte, with the fields that this release does not know', () => {
    expect(record.data).toEqual({ journal: JSON.stringify(journal) });
    expect(journalRecord({ ...readJournal(record), resourceVersion: '7' })).toEqual(record);
  });

  test.each([
    ['cut short', { data: { journal: record.data.journal.slice(0, -1) } }],
    ['empty', { data: undefined }],
    ['under the name of another', { data: journalRecord({ ...journal, id: 'b' }).data }],
    ['without a history', journalRecord({ ...journal, history: [] })],
    ['with an unknown direction', journalRecord({ ...journal, direction: 'up' })],
    ['with an unknown step', journalRecord({ ...journal, steps: [{ ...journal.steps[0], name: 'paint' }] })],
  ])('is damaged when %s', (_, change) => {
    expect(() => readJournal({ ...record, ...change })).toThrow('The journal migration-a is damaged');
  });

  test('of another version is left to the release that wrote it', () => {
    const metadata = { ...record.metadata, annotations: { 'planedeck.dev/format-version': '2' } };
    expect(() => readJournal({ ...record, metadata })).toThrow('another release');
  });
});

describe('a backup', () => {
  const objects = [{ kind: 'ControlPlane', spec: { future: [1] }, metadata: { name: 'dev' } }];
  const layout = { objects, crds: [], ownerships: [], routes: [], claims: [], grants: [], namespaces: [], future: 1 };
  const contents = { from: layout, to: layout, secrets: [], managementNamespaces: [] };
  const backup = { future: 1, id: 'a', kind: 'scope', takenAt: '', cluster: 'c', ...contents };
  const text = writeBackup(backup);

  test('is written back byte for byte, with the fields that this release does not know', () => {
    expect(writeBackup(readBackup(text))).toBe(text);
  });

  test.each([
    [text.slice(0, -9), 'is not complete JSON'],
    ['{}', 'is not one that Planedeck wrote'],
    [text.replace('"version":1', '"version":2'), 'has format version 2, and this release reads 1'],
    [text.replace('"dev"', '"prod"'), 'does not match its checksum'],
    [writeBackup({ ...backup, to: { ...layout, objects: [{}] } }), 'see its field "to.objects.0"'],
  ])('is refused (%#)', (damaged, why) => expect(() => readBackup(damaged)).toThrow(why));
});
