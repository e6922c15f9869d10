import { randomBytes } from 'node:crypto';
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateX25519Identity } from 'age-encryption';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { isoTime } from '@/lib/activity/entries';
import { csvRows } from '@/lib/files/csv';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { recordsOf } from '@/lib/state';
import { ActivityFiles } from '@/server/activity/files';
import { openFiles } from '@/server/activity/store';
import { ActivityRecords } from '@/server/cluster/activity-log';
import { waitUntil } from '@/server/process/timing';
import { refusal } from './support/api';
import { removeDirectory, scratchDirectory } from './support/cli';
import { installAll } from './support/installed';
import { addTenant } from './support/kube';
import { borrowCluster } from './support/shared';

/* Two replicas with a folder as their store. */

const DAY = 86_400_000;
const directory = scratchDirectory();
const [store, keyFile] = [join(directory, 'store'), join(directory, 'key')];
let cluster, leader, other, admin, files;

async function tenant(name, members = {}) {
  await addTenant(cluster.admin, name, members);
  return (await cluster.admin.get(NAMESPACES, { name })).metadata.uid;
}
const entry = (namespace, action, more = {}) => ({
  at: new Date().toISOString(),
  user: 'ada',
  action,
  request: 'a test',
  namespace,
  ...more,
});
const aged = (namespace, days) => entry(namespace, `${days}`, { at: isoTime(Date.now() - days * DAY), id: 'a' });
const writer = (app, source = 'planedeck') => app.services.pendingActivity.writer(source);
const waiting = (home) => leader.services.pendingActivity.of(home);
const actions = async (query, api = admin) =>
  (await api.get(`/activity?${query}`)).body.items.map(({ action }) => action);
const rows = async (query, api = admin) =>
  csvRows((await api.get(`/activity.csv?${query}`)).text, ',')
    .map(({ cells }) => cells)
    .filter((cells) => cells.length > 1)
    .slice(1);
const stored = async (home) => (await files.list(home)).reduce((sum, { count }) => sum + count, 0);
const archive = (home) =>
  waitUntil('the store', () =>
    leader.services.activityHistory.archiver.archive(home).then(() => waiting(home).length === 0),
  );

function breakStore() {
  renameSync(store, `${store}.away`);
  writeFileSync(store, '');
  return () => {
    rmSync(store);
    renameSync(`${store}.away`, store);
  };
}

beforeAll(async () => {
  writeFileSync(keyFile, await generateX25519Identity());
  cluster = await borrowCluster(installAll);
  const start = () => cluster.app(['--snapshot-store', store, '--snapshot-key', keyFile, '--activity-retention=100d']);
  leader = await start();
  await waitUntil('the leader', () => leader.manager.isLeader);
  other = await start();
  admin = leader.as('admin');
  files = await openFiles(leader.services.snapshots);
});
afterAll(async () => {
  await cluster?.stop();
  removeDirectory(directory);
});

test('bursts on two replicas push nothing out, and pages stay as they were while more arrives', async () => {
  const home = await tenant('busy');
  await writer(leader).append(home, entry('busy', 'came first'));
  for (const [index, app] of [leader, other].entries())
    for (let each = 0; each < 900; each++) writer(app, 'kubectl').add(home, entry('busy', `wrote ${index}-${each}`));
  await Promise.all([leader, other].map((app) => writer(app).flush()));
  await expect.poll(async () => (await rows('namespace=busy')).length).toBe(1801);

  const seen = [];
  for (let cursor = ''; cursor !== undefined;) {
    const { body } = await admin.get(`/activity?namespace=busy&limit=200&cursor=${cursor}`);
    seen.push(...body.items.map(({ action }) => action));
    cursor = body.next;
    await writer(other).append(home, entry('busy', `came after ${seen.length}`));
    if (seen.length === 600) await archive(home);
  }
  expect([seen.length, new Set(seen).size]).toEqual([1801, 1801]);
  expect(await actions('namespace=busy&action=FIRST&user=ada')).toEqual(['came first']);
  expect(await actions('action=first', other.as('admin'))).toEqual(['came first']);
  const [file] = await files.list(home);
  expect(readFileSync(join(store, file.key), 'latin1')).toMatch(/^planedeck-document\/1\n/);
});

test('a leader that dies between its steps loses and doubles nothing', async () => {
  const home = await tenant('crash');
  const { archiver } = leader.services.activityHistory;
  const steps = [
    [leader.manager.service, 'delete'],
    [ActivityFiles.prototype, 'remove'],
    [ActivityFiles.prototype, 'write'],
  ];
  for (const [index, [object, step]] of steps.entries()) {
    await writer(leader).append(home, entry('crash', `step ${index}`));
    const dying = vi.spyOn(object, step).mockRejectedValue(new Error('killed'));
    await expect(archiver.archive(home).finally(() => dying.mockRestore())).rejects.toThrow('killed');
    expect(await rows('namespace=crash')).toHaveLength(index + 1);
  }
  await archive(home);
  expect(await files.list(home)).toMatchObject([{ count: 3 }]);
});

test('what a Planedeck without a store has recorded is carried over', async () => {
  const home = await tenant('earlier');
  const capped = new ActivityRecords(cluster.admin, 'planedeck');
  for (let index = 0; index < 60; index++) capped.add(home, entry('earlier', `${index} ${'x'.repeat(200)}`));
  await capped.flush();
  await capped.append(home, entry('earlier', 'last'));
  await expect.poll(() => capped.read(home)).toEqual([]);
  const lines = await actions('namespace=earlier&limit=200');
  expect([lines.length, lines[0], lines[60].split(' ')[0]]).toEqual([61, 'last', '0']);
});

test('the CSV shows a reader what the list does, and a spreadsheet runs none of it', async () => {
  const home = await tenant('shop', { olga: 'owner', vera: 'viewer' });
  await writer(leader).append(home, entry('shop', '=1+1', { user: '@x', request: 'POST /tenants/busy/projects' }));
  await writer(leader).append(home, entry('shop', 'gave a role', { restricted: true }));
  await writer(leader, 'kubectl').append(home, entry('shop', 'read a Secret', { controlPlane: 'db', level: 'admin' }));
  await archive(home);
  const [olga, vera] = [leader.as('olga'), leader.as('vera')];
  await expect.poll(() => rows('', olga)).toHaveLength(3);
  await expect.poll(() => actions('', vera)).toEqual(['=1+1']);
  expect((await rows('', vera)).map((cells) => cells.slice(1))).toEqual([
    ["'@x", "'=1+1", 'shop', '', 'planedeck', 'POST /tenants/…/projects', '1', ''],
  ]);
  expect((await vera.get('/activity?limit=1')).body.next).toBeUndefined();
  for (const path of ['/activity', '/activity.csv']) {
    for (const query of ['namespace=busy', 'namespace=shop&includeDeleted=true'])
      expect((await vera.get(`${path}?${query}`)).status).toBe(403);
    expect(refusal(await vera.get(`${path}?since=May`))).toEqual([422, 'Invalid', 'since']);
  }
});

test("a deleted tenant's history is for platform admins, until a relink gives it to the namespace of today", async () => {
  await files.append({ home: 'lost-uid', source: 'planedeck' }, [aged('back', 2)]);
  await writer(leader).append('lost-uid', entry('back', 'still waiting'));
  const home = await tenant('back');
  expect(await actions('namespace=back')).toEqual([]);
  await archive('lost-uid');
  expect(await actions('namespace=back&includeDeleted=true')).toEqual(['still waiting', '2']);

  await writer(leader).append('lost-uid', entry('back', 'restored'));
  await leader.services.activityHistory.relink('lost-uid', home);
  expect(await actions('namespace=back')).toEqual(['restored', 'still waiting', '2']);
  await expect.poll(async () => [await stored('lost-uid'), await stored(home)]).toEqual([0, 3]);
});

test("another installation's history is not shown or erased, and is copied only up to the recovery", async () => {
  const home = await tenant('twin');
  const theirs = await openFiles(leader.services.snapshots, { installation: 'theirs' });
  await theirs.append({ home, source: 'planedeck' }, [aged('twin', 1), aged('twin', 5), aged('twin', 300)]);
  await leader.services.activityHistory.archiver.erase();
  expect(await actions('namespace=twin')).toEqual([]);
  await leader.services.activityHistory.copyFrom([{ installation: 'theirs', until: isoTime(Date.now() - 2 * DAY) }]);
  await expect.poll(() => actions('namespace=twin')).toEqual(['5']);
  expect(await theirs.list()).toMatchObject([{ count: 3 }]);
  const transfers = recordsOf({ record: 'activity-transfer', version: '1' });
  await expect
    .poll(async () => (await cluster.admin.list(CONFIG_MAPS, transfers)).items.map(({ metadata }) => metadata.name))
    .toEqual([`activity-transfer-${files.installation}`]);
});

test('entries that age out are hidden at once, and then erased', async () => {
  const stream = { home: await tenant('aging'), source: 'planedeck' };
  await files.write(stream, [aged('aging', 99), aged('aging', 102)]);
  await files.write(stream, [aged('aging', 200)]);
  expect((await admin.get('/activity?namespace=aging')).body).toMatchObject({
    items: [{ action: '99' }],
    retention: 8_640_000,
  });
  await leader.services.activityHistory.archiver.erase();
  expect(await files.list(stream.home)).toMatchObject([{ count: 1 }]);
});

test('a damaged file is a gap, and a store that fails halfway cuts the CSV off', async () => {
  const stream = { home: await tenant('damaged'), source: 'planedeck' };
  const keys = [];
  for (const days of [1, 2, 3, 4, 5]) keys.push(...(await files.write(stream, [aged('damaged', days)])));
  writeFileSync(join(store, keys[4]), 'damaged');
  expect((await rows('namespace=damaged')).map((cells) => cells[5])).toEqual([...Array(4).fill('planedeck'), 'gap']);

  const folder = await leader.services.snapshots.store();
  const { get } = folder;
  const failing = vi.spyOn(folder, 'get').mockImplementation((key) => get(key === keys[4] ? '_activity' : key));
  onTestFinished(() => failing.mockRestore());
  await expect(admin.get('/activity.csv?namespace=damaged')).rejects.toThrow(/terminated|fetch failed/);
});

test('while the store is down entries wait, and a tenant with too many gets a gap that costs no other', async () => {
  const [loud, quiet] = [await tenant('loud'), await tenant('quiet')];
  const mend = breakStore();
  const noise = () =>
    entry('loud', randomBytes(290).toString('base64'), { request: randomBytes(290).toString('base64') });
  for (let index = 0; index < 1600; index++) writer(leader).add(loud, noise());
  await writer(leader).flush();
  const { now } = Date;
  const later = vi.spyOn(Date, 'now').mockImplementation(() => now() + 180_000);
  try {
    for (const action of ['lost', 'lost too']) await writer(leader).append(loud, entry('loud', action));
    await writer(leader).append(quiet, entry('quiet', 'kept'));
    const { body } = await admin.get('/activity?namespace=quiet');
    expect(body).toMatchObject({
      items: [{ action: 'kept' }],
      incomplete: expect.stringContaining('ENOTDIR'),
      delayed: expect.stringContaining('waiting for the store'),
    });
    for (const path of [`/activity?namespace=quiet&cursor=${body.next}`, '/activity.csv?namespace=quiet'])
      expect(refusal(await admin.get(path))[1]).toBe('Unavailable');
  } finally {
    later.mockRestore();
    mend();
  }
  await Promise.all([archive(loud), archive(quiet)]);
  expect((await admin.get('/activity?namespace=loud&user=nobody')).body.items).toMatchObject([{ gap: { entries: 2 } }]);
  expect([(await rows('namespace=loud')).length, await actions('namespace=quiet')]).toEqual([1601, ['kept']]);
});
