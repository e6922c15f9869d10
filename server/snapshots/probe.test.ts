import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { storeCheck, withSavingFailure } from '@/lib/status/store';
import { StoreProbe } from './probe';

const directory = mkdtempSync(join(tmpdir(), 'planedeck-probe-'));
afterAll(() => rmSync(directory, { recursive: true }));

test('a probe leaves no file, and writes no second one within a minute', async () => {
  const probe = new StoreProbe(join(directory, 'good'), true);
  const first = await probe.report();
  expect(storeCheck(first)).toMatchObject({ level: 'ok', summary: expect.stringContaining('read back and deleted') });
  expect(await probe.report()).toEqual(first);
  expect(readdirSync(join(directory, 'good'), { recursive: true })).toEqual(['_probes']);
});

test('a read-only replica writes nothing', async () => {
  const check = storeCheck(await new StoreProbe(join(directory, 'untouched'), false).report());
  expect([check.level, readdirSync(directory).includes('untouched')]).toEqual(['ok', false]);
});

test('a fault is named with its remedy, and ends as soon as it is fixed', async () => {
  const place = join(directory, 'file');
  writeFileSync(place, '');
  const probe = new StoreProbe(place, true);
  expect(storeCheck(await probe.report())).toMatchObject({
    level: 'failing',
    summary: expect.stringContaining('cannot write to'),
    remedy: expect.stringContaining('not a file'),
  });
  rmSync(place);
  expect(storeCheck(await probe.report()).level).toBe('ok');
});

test.each([
  ['write', 'ENOSPC', /It is full/],
  ['write', 'NoSuchBucket', /Create the bucket/],
  ['write', 'InvalidAccessKeyId', /valid credentials/],
  ['write', 'ECONNREFUSED', /can be reached/],
  ['write', 'EROFS', /read-only/],
  ['read', 'AccessDenied', /s3:GetObject/],
  ['read', 'Altered', /did not give back/],
  ['delete', 'AccessDenied', /s3:DeleteObject/],
  ['list', 'Unheard', /log/],
])('a failure to %s with %s has its remedy', (step, code, remedy) =>
  expect(storeCheck({ place: 's3://bucket', fault: { step, code } }).remedy).toMatch(remedy),
);

test("a failure to save the platform's state fails the check, and hides no fault of the store", () => {
  const good = storeCheck({ place: '/store', triedAt: '2030-01-01T00:00:00Z' });
  const full = storeCheck({ place: '/store', fault: { step: 'write', code: 'ENOSPC' } });
  const other = { ...good, id: 'records' as const };
  expect([withSavingFailure(good, undefined), withSavingFailure(other, 'No room.')]).toEqual([good, other]);
  expect(withSavingFailure(good, 'No room.')).toMatchObject({ level: 'failing', details: ['No room.'] });
  expect(withSavingFailure(full, 'No room.')).toEqual({ ...full, details: expect.arrayContaining(['No room.']) });
});
