import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GRANT_FORMAT } from '@/lib/access/grant';
import { USAGE_FORMAT } from '@/lib/access/usage';
import { ACTIVITY_FORMAT, KUBECTL_ACTIVITY_FORMAT } from '@/lib/activity/record';
import { BULK_FORMAT } from '@/lib/bulk/journal';
import { CLAIM_FORMAT } from '@/lib/claims/claim';
import { DESTROYED_FORMAT } from '@/lib/claims/destroyed';
import { DELETION_FORMAT } from '@/lib/deleted/record';
import { JOURNAL_FORMAT } from '@/lib/migration/journal';
import { RESTORE_FORMAT, SNAPSHOT_FORMAT } from '@/lib/snapshots/journal';
import { readRecord } from '@/lib/state';
import { FOUNDER_FORMAT } from '@/lib/tenants/founder';
import { readTenantRecord, tenantRecord, TENANTS_FORMAT } from '@/lib/tenants/record';
import { kindOf, kindsDefinedIn } from './records';

/** Kinds of record that no release has written yet. Recording the next release empties this list. */
const UNRELEASED: string[] = [
  'access-coverage',
  'access-history',
  'activity-transfer',
  'addon-revision',
  'addon-rollout',
  'addon-state',
  'controllers',
  'exposure',
  'frozen',
  'idle-clock',
  'idle-count',
  'measurements',
  'older-activity',
  'pending-activity',
  'pipelines',
  'recovery',
  'resolution',
  'resolution-lock',
  'room',
  'snapshot-erasure',
  'unerased-files',
  'usage-clock',
  'usage-history',
  'vouchers',
];

const records = readdirSync(import.meta.dirname)
  .map((release) => join(import.meta.dirname, release, 'records.jsonl'))
  .filter((file) => existsSync(file))
  .flatMap((file) => readFileSync(file, 'utf8').trim().split('\n'))
  .map((line) => JSON.parse(line));

test('every kind of record has a fixture, or is listed as not yet released', () => {
  const recorded = new Set(records.map(kindOf));
  const defined = kindsDefinedIn(join(import.meta.dirname, '../..'));
  const withoutFixture = defined.filter((kind) => !recorded.has(kind));
  expect(withoutFixture, 'Have record.ts write a new kind, and add it to UNRELEASED').toEqual(UNRELEASED.toSorted());
  expect(defined, 'A kind that was released is no longer defined').toEqual(expect.arrayContaining([...recorded]));
});

/** A record's data with its JSON parsed, so that the order of fields does not count. */
function contentOf(data: Record<string, string>) {
  const parsed = (text: string) => (/^[[{]/.test(text) ? JSON.parse(text) : text);
  return Object.fromEntries(
    Object.entries(data).map(([key, text]) => [key, parsed(key === 'grant' ? decodeURIComponent(atob(text)) : text)]),
  );
}

// The other kinds are Leases, keys and chunks, which released.test.ts puts to use.
test.each([
  ACTIVITY_FORMAT,
  BULK_FORMAT,
  CLAIM_FORMAT,
  DELETION_FORMAT,
  DESTROYED_FORMAT,
  FOUNDER_FORMAT,
  GRANT_FORMAT,
  JOURNAL_FORMAT,
  KUBECTL_ACTIVITY_FORMAT,
  RESTORE_FORMAT,
  SNAPSHOT_FORMAT,
  TENANTS_FORMAT,
  USAGE_FORMAT,
])('a record of the kind $record loses nothing when it is read and written back', (format) => {
  const ofKind = records.filter((record) => kindOf(record) === format.record);
  expect(ofKind).not.toEqual([]);
  for (const record of ofKind) {
    const { name } = record.metadata;
    const isTenants = format === TENANTS_FORMAT;
    const content = isTenants ? readTenantRecord(record) : readRecord(format, record);
    expect(content, name).toBeDefined();
    const written = isTenants ? tenantRecord(name, content).data : format.encode(content);
    // Version 1 of the tenants' record also counted its own writes, which is no part of its content.
    const stored = Object.entries(record.data).filter(([key]) => !isTenants || key !== 'revision');
    expect(contentOf(written), name).toMatchObject(contentOf(Object.fromEntries(stored)));
  }
});
