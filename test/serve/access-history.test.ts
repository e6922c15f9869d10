import { afterAll, beforeAll, expect, test } from 'vitest';
import { csvRows } from '@/lib/files/csv';
import { bindRole } from '@/lib/install/roles';
import { CLUSTER_ROLE_BINDINGS, CONFIG_MAPS, RBAC_GROUP, ROLE_BINDINGS, ROLES } from '@/lib/kube/resources';
import { KPLANE_GROUP } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { refusal } from '../support/api';
import { installKplane } from '../support/installed';
import { addTenant } from '../support/kube';
import { borrowCluster } from '../support/shared';

/* The tests run in order. Every change is made at the API server, as with kubectl. */

let cluster, app;
const user = (name) => ({ kind: 'User', name });
const now = () => new Date().toISOString();
const report = async (query) => (await app.as('admin').get(`/access-history?${query}`)).body;
const ever = async (subject) => (await report(`since=2020-01-01&subject=${subject}`)).items;
/** From the record itself, without what a report lays over it. */
const stored = async (subject, id = 'roles.acme') =>
  (await app.services.accessHistory.ledgers.read(id))?.entries.filter((each) => each.subject === subject) ?? [];
const editors = bindRole('planedeck-editor', user('alice'), 'acme');
const setEditors = (...names) => cluster.admin.patch(ROLE_BINDINGS, editors.metadata, { subjects: names.map(user) });

beforeAll(async () => {
  cluster = await borrowCluster(installKplane);
  await addTenant(cluster.admin, 'acme', { alice: 'editor', vera: 'viewer', olga: 'owner' });
  app = await cluster.app();
});
afterAll(() => cluster.stop());

test('a grant that predates the recording began between its binding and the first sight of it', async () => {
  const { metadata } = await cluster.admin.get(ROLE_BINDINGS, editors.metadata);
  await expect.poll(() => stored('alice')).toHaveLength(1);
  const { items, recordedSince, omissions } = await report('since=2020-01-01&subject=alice');
  expect(items).toMatchObject([{ kind: 'role', role: 'editor', level: 'admin', tenant: 'acme' }]);
  expect(items[0].began).toEqual({
    earliest: new Date(metadata.creationTimestamp).toISOString(),
    latest: recordedSince,
  });
  expect(omissions).toMatchObject([{ until: recordedSince }]);
  expect((await report('kind=platform-admin')).items).toContainEqual(
    expect.objectContaining({ subject: 'system:masters' }),
  );
});

test("a subject that comes and goes, and a change to a role's rules, get their own times", async () => {
  // A leader gives no exact times in its first three seconds.
  const { recordedSince } = await report('');
  await expect.poll(() => Date.now() - Date.parse(recordedSince)).toBeGreaterThan(3_000);
  const before = now();
  await setEditors('alice', '=bob');
  await setEditors('alice');
  const rule = (resource) => ({
    apiGroups: [KPLANE_GROUP],
    resources: [resource],
    verbs: ['get'],
    resourceNames: ['dev'],
  });
  const metadata = { namespace: 'acme', name: 'guest' };
  const roleRef = { apiGroup: RBAC_GROUP, kind: 'Role', name: 'guest' };
  await cluster.admin.create(ROLE_BINDINGS, { metadata, roleRef, subjects: [user('gail')] });
  await cluster.admin.create(ROLES, { metadata, rules: [rule('controlplanes/contents')] });
  await cluster.admin.create(CLUSTER_ROLE_BINDINGS, bindRole('planedeck-admin', user('pete')));
  await expect.poll(() => ever('gail')).toHaveLength(1);
  await cluster.admin.patch(ROLES, metadata, { rules: [rule('controlplanes/kubeconfig')] });

  await expect.poll(() => stored('gail')).toHaveLength(2);
  const [first, second] = await ever('gail');
  expect(first).toMatchObject({ kind: 'binding', level: 'view', controlPlanes: ['dev'], ended: second.began });
  expect(second.level).toBe('admin');
  const [{ began, ended }] = await ever('bob');
  expect([began.earliest, ended.earliest]).toEqual([began.latest, ended.latest]);
  expect([before, began.latest, ended.latest].toSorted()).toEqual([before, began.latest, ended.latest]);
  expect((await report('subject=bob')).items).toEqual([]);
  expect((await report(`subject=gail&at=${first.began.latest}`)).items).toEqual([first]);
  expect(await ever('pete')).toMatchObject([{ kind: 'platform-admin' }]);
});

test('pages add up to the CSV, which is safe in a spreadsheet and says what it lacks', async () => {
  const paged = [];
  for (let cursor = ''; cursor !== undefined;) {
    const page = await report(`since=2020-01-01&limit=3${cursor && `&cursor=${cursor}`}`);
    paged.push(...page.items.map(({ subject }) => subject.replace(/^=/, "'=")));
    cursor = page.next;
  }
  const { text } = await app.as('admin').get('/access-history.csv?since=2020-01-01');
  const [, ...rows] = csvRows(text.replaceAll('\r', ''), ',').map(({ cells }) => cells);
  expect(rows.filter(([kind]) => kind !== 'note').map((cells) => cells[2])).toEqual(paged);
  expect(paged).toContain("'=bob");
  expect(rows.at(-1).at(-1)).toContain('when the recording began');
  for (const [query, field] of [
    ['cursor=x', 'cursor'],
    ['at=yesterday', 'at'],
    ['at=2999-01-01', 'at'],
  ])
    expect(refusal(await app.as('admin').get(`/access-history?${query}`))).toEqual([422, 'Invalid', field]);
});

test('a cache that is stale and empty ends nothing', async () => {
  const { reflector } = app.manager.watches.entries.find((each) => each.reflector.resource === ROLE_BINDINGS);
  const bindings = [...reflector.store.values()];
  reflector.enter('stale');
  reflector.store.replace([]);
  const { items, omissions } = await report('subject=alice');
  expect(items).toMatchObject([{ certain: false }]);
  expect(omissions[0].message).toContain('cannot see the cluster');
  reflector.store.replace(bindings);
  reflector.enter('live');

  await setEditors('alice', 'fay');
  await expect.poll(() => stored('fay')).toHaveLength(1);
  expect((await stored('alice')).map(({ ended }) => ended)).toEqual([undefined]);
});

test('what changes while Planedeck is down is given as between two times, and a damaged record is left alone', async () => {
  await app.stop();
  const stoppedAt = now();
  await setEditors('alice', 'eddy');
  const damaged = { namespace: STATE_NAMESPACE, name: 'access-history-roles' };
  await cluster.admin.patch(CONFIG_MAPS, damaged, { data: { ledger: '{' } });
  const changedAt = now();
  app = await cluster.app();
  await expect.poll(() => stored('eddy')).toHaveLength(1);

  const [[eddy], [fay]] = [await ever('eddy'), await ever('fay')];
  for (const { earliest, latest } of [eddy.began, fay.ended])
    expect([earliest <= stoppedAt, latest >= changedAt]).toEqual([true, true]);
  const { items, omissions } = await report(`at=${changedAt}&subject=eddy`);
  expect(items).toMatchObject([{ certain: false }]);
  expect(omissions.map(({ message }) => message)).toEqual([
    expect.stringContaining('may not have been recording'),
    expect.stringContaining('across the cluster cannot be read'),
  ]);
  expect((await report('subject=pete')).items).toHaveLength(1);
  expect((await cluster.admin.get(CONFIG_MAPS, damaged)).data.ledger).toBe('{');
});
