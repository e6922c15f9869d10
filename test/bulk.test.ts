import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { parse } from 'csv-parse/sync';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import { CONFIG_MAPS, LEASES, typeMeta } from '@/lib/kube/resources';
import { BULK_FORMAT } from '@/lib/bulk/journal';
import { journalName } from '@/lib/jobs/journal';
import { OPERATOR_FINALIZER } from '@/lib/kplane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { buildRecord, readRecord, STATE_NAMESPACE } from '@/lib/state';
import { jobHolding } from '@/server/cluster/jobs/lock';
import { registerWebhook } from '@/server/sandbox/webhook';
import { cp, refusal } from './support/api';
import { disappears, gainsAccess } from './support/eventually';
import { installAll } from './support/installed';
import { kubectl } from './support/kube';
import { borrowCluster } from './support/shared';

/* Work on many control planes: filters, the CSV, jobs, and who did what. There is no operator. */

const HOUR = 3600;
let cluster, admin, owner, editor, stranger;

const listed = async (query, api = owner) =>
  (await api.get(`/control-planes?${query}`)).body.items.map(({ name }) => name).sort();
const byName = ({ items }) => Object.fromEntries(items.map(({ name, outcome }) => [name, outcome]));
const preview = async (api, action, filter) => (await api.post('/bulk-previews', { action, filter })).body;

async function made(api, namespace, body) {
  const reply = await api.post(cp(namespace), body);
  expect([reply.status, reply.body.error]).toEqual([201, undefined]);
}

async function finished(api, { status, body }) {
  expect([status, body.error?.message]).toEqual([202, undefined]);
  await expect.poll(async () => (await api.get(`/bulk-changes/${body.id}`)).body.phase).toBe('Finished');
  return (await api.get(`/bulk-changes/${body.id}`)).body;
}

async function run(api, action, targets) {
  // The lock is let go just after the last job says that it has finished.
  let reply;
  await expect.poll(async () => (reply = await api.post('/bulk-changes', { action, targets })).status).not.toBe(409);
  return finished(api, reply);
}

beforeAll(async () => {
  cluster = await borrowCluster(installAll);
  const { serving } = cluster.kubernetes.pki;
  const app = await cluster.app([
    '--webhook-port',
    '0',
    '--webhook-cert',
    serving.certFile,
    '--webhook-key',
    serving.keyFile,
  ]);
  [admin, owner, editor, stranger] = ['admin', 'owner', 'eddy', 'stranger'].map(app.as);
  const user = (name) => ({ kind: 'User', name });
  await admin.post('/tenants', { name: 'team', owner: user('owner'), costCentre: '=HYPERLINK("x")' });
  await admin.post('/tenants', { name: 'team-ci', parent: 'team', owner: user('owner') });
  await admin.post('/tenants', { name: 'other', owner: user('stranger') });
  await admin.post('/tenants/team/members', { ...user('eddy'), role: 'editor' });
  await Promise.all([gainsAccess(editor, 'team-ci'), gainsAccess(owner, 'team-ci'), gainsAccess(stranger, 'other')]);
  await registerWebhook(cluster.kubernetes, app.webhookPort);
  await made(owner, 'team', { name: 'prod' });
  await owner.call('PUT', `${cp('team', 'prod')}/protection`);
  await made(editor, 'team-ci', { name: 'pr-1', expiresIn: HOUR, deletionPolicy: 'Destroy' });
  await made(editor, 'team-ci', { name: 'pr-2', expiresIn: 100 * HOUR });
  await made(stranger, 'other', { name: 'secret-plan' });
});
afterAll(() => cluster?.stop());

test("a filter's values are counted under the other filters, and only in the caller's tenants", async () => {
  const values = async (query, api = owner) =>
    (await api.get(`/filter-values?${query}`)).body.items.map(({ value, count }) => `${value} ${count}`);
  expect(await values('field=namespace')).toEqual(['team-ci 2', 'team 1']);
  expect(await values('field=namespace&containing=ci&q=pr-1')).toEqual(['team-ci 1']);
  expect(await values('field=organisation')).toEqual(['team 3']);
  expect(await values('field=createdBy')).toEqual(['eddy 2', 'owner 1']);
  expect(await values('field=createdBy', stranger)).toEqual(['stranger 1']);
});

test('a selection keeps only what the filter matches and the caller may see', async () => {
  const selected = async (body) => (await owner.post('/bulk-selections', body)).body.items.map(({ name }) => name);
  const among = [
    { namespace: 'team', name: 'prod' },
    { namespace: 'team-ci', name: 'pr-2' },
    { namespace: 'other', name: 'secret-plan' },
  ];
  expect(await selected({ filter: { q: 'pr-' } })).toEqual(['pr-1', 'pr-2']);
  expect(await selected({ filter: { q: 'pr-' }, among })).toEqual(['pr-2']);
  expect(await selected({ filter: {}, among })).toEqual(['prod', 'pr-2']);
});

describe('who did what', () => {
  const asEddy = (line, object = {}) =>
    kubectl(readFileSync(cluster.kubeconfigs.eddy, 'utf8'), ['-n', 'team', ...line.split(' ')], JSON.stringify(object));
  const plane = (name, metadata = {}) => ({ ...typeMeta(CONTROL_PLANES), metadata: { name, ...metadata }, spec: {} });
  const creatorOf = async (name) => (await owner.get(cp('team', name))).body.createdBy;
  const entries = async (name) =>
    (await owner.get('/activity?namespace=team')).body.items
      .filter(({ controlPlane }) => controlPlane === name)
      .map(({ user, action }) => `${user} ${action.split(' ')[0]}`);

  test('the creator is whoever made this very object, whatever it says of itself', async () => {
    const forged = { annotations: { 'planedeck.dev/created-by': 'owner' }, finalizers: [OPERATOR_FINALIZER] };
    expect(await asEddy('create --validate=false -f -', plane('by-hand', forged))).toMatchObject({ ok: true });
    await expect.poll(() => creatorOf('by-hand')).toBe('eddy');
    await asEddy('patch controlplane by-hand --type=merge -p {"spec":{"deletionPolicy":"Retain"}}');
    await asEddy('delete controlplane by-hand --wait=false');
    await cluster.admin.patch(
      CONTROL_PLANES,
      { namespace: 'team', name: 'by-hand' },
      { metadata: { finalizers: null } },
    );
    await disappears(owner, 'team', 'by-hand');
    await expect.poll(() => entries('by-hand')).toEqual(['eddy deleted', 'eddy set', 'eddy created']);

    await made(owner, 'team', { name: 'by-hand' });
    await expect.poll(() => creatorOf('by-hand')).toBe('owner');
    await owner.delete(cp('team', 'by-hand'));
  });

  test('a write that did not happen leaves no entry, and one through Planedeck leaves one', async () => {
    await asEddy('create --validate=false --dry-run=server -f -', plane('dry'));
    expect((await asEddy('create --validate=false -f -', plane('prod'))).ok).toBe(false);
    expect((await asEddy('delete controlplane prod')).ok).toBe(false);
    // This one waits as long as an echo of the earlier ones would.
    await asEddy('create --validate=false --field-manager=planedeck -f -', plane('last'));
    await expect.poll(() => entries('last')).toEqual(['eddy created']);
    expect([await entries('dry'), await entries('prod'), await creatorOf('prod')]).toEqual([
      [],
      ['owner protected', 'owner created'],
      'owner',
    ]);
    await owner.delete(cp('team', 'last'));
    await disappears(owner, 'team', 'last');
  });
});

test.each([
  ['organisation=team', ['pr-1', 'pr-2', 'prod']],
  ['organisation=team-ci', ['pr-1', 'pr-2']],
  ['organisation=other', []],
  ['createdBy=eddy', ['pr-1', 'pr-2']],
  ['createdBy=stranger', []],
  [`expiresWithin=${2 * HOUR}`, ['pr-1']],
  ['expiresWithin=never', ['prod']],
  [`idleFor=${HOUR}`, []],
  ['idleFor=0', ['pr-1', 'pr-2', 'prod']],
])('the filter %s', (query, expected) => expect.poll(() => listed(query)).toEqual(expected));

test("the CSV has the filter's rows, the organisation's cost centre, and no formula", async () => {
  const rows = parse((await owner.get('/control-planes.csv?createdBy=eddy')).text, { columns: true, bom: true });
  const shared = {
    tenant: 'team-ci',
    organisation: 'team',
    creator: 'eddy',
    'age in days': '0',
    'last use': '',
    'cost centre': `'=HYPERLINK("x")`,
  };
  expect(rows).toMatchObject([
    { name: 'pr-1', ...shared },
    { name: 'pr-2', ...shared },
  ]);
  expect((await stranger.get('/control-planes.csv')).text).not.toMatch(/team|pr-1/);
});

describe('a job', () => {
  const all = { organisation: 'team' };

  test('labels, extends and protects, with a result for each row', async () => {
    const does = async (api, action) => {
      const planned = await preview(api, action, all);
      return { ...byName(planned), ...(planned.targets.length > 0 && byName(await run(api, action, planned.targets))) };
    };
    expect(await does(editor, { type: 'label', labels: { wave: '1' } })).toEqual({
      prod: 'done',
      'pr-1': 'done',
      'pr-2': 'done',
    });
    expect(await listed('label=wave%3D1')).toHaveLength(3);
    expect(await does(editor, { type: 'extend', expiresIn: 10 * HOUR })).toEqual({
      prod: 'unchanged',
      'pr-1': 'done',
      'pr-2': 'unchanged',
    });
    expect(await listed(`expiresWithin=${2 * HOUR}`)).toEqual([]);
    expect(Object.values(await does(editor, { type: 'protect' }))).toEqual(['refused', 'refused', 'refused']);
    const { targets } = await preview(owner, { type: 'protect' }, { q: 'pr-2' });
    for (const type of ['protect', 'unprotect']) {
      expect(byName(await run(editor, { type }, targets))).toEqual({ 'pr-2': 'refused' });
      expect(byName(await run(owner, { type }, targets))).toEqual({ 'pr-2': 'done' });
    }
  });

  test("says nothing of another tenant's control planes, and changes none", async () => {
    const action = { type: 'delete' };
    const reasons = async (name) =>
      (
        await stranger.post('/bulk-previews', { action, controlPlanes: [{ namespace: 'team-ci', name }] })
      ).text.replaceAll(name, '');
    expect(await reasons('pr-1')).toBe(await reasons('absent'));
    const job = await run(stranger, action, (await preview(owner, action, all)).targets);
    expect([Object.values(byName(job)), await listed('')]).toEqual([
      ['refused', 'refused'],
      ['pr-1', 'pr-2', 'prod'],
    ]);
    expect(refusal(await owner.get(`/bulk-changes/${job.id}`))[0]).toBe(404);
  });

  /** Leaves a job as a kill does, with only `prod` done. `pr-2` still needs the change. */
  async function interrupted(wave) {
    const action = { type: 'label', labels: { wave } };
    const { id } = await run(owner, action, (await preview(owner, action, all)).targets);
    await owner.patch(cp('team-ci', 'pr-2'), { labels: { wave: '1' } });
    const name = journalName(BULK_FORMAT, id);
    const journal = readRecord(BULK_FORMAT, await cluster.admin.get(CONFIG_MAPS, { namespace: STATE_NAMESPACE, name }));
    const rows = journal.rows.map((row) => (row.name === 'prod' ? row : { ...row, outcome: 'pending' }));
    const killed = buildRecord(BULK_FORMAT, name, {
      ...journal,
      phase: 'Running',
      standing: 'between',
      steps: [],
      rows,
    });
    await cluster.admin.patch(CONFIG_MAPS, killed.metadata, killed);

    await expect.poll(async () => (await owner.get('/bulk-changes?limit=1')).body.items[0].phase).toBe('Interrupted');
    return id;
  }

  test('that was killed is among the jobs of its owner alone, who can cancel it there', async () => {
    const id = await interrupted('4');
    expect((await owner.get('/jobs')).body.items).toMatchObject([{ id, kind: 'bulk change', state: 'Interrupted' }]);
    expect((await editor.delete(`/jobs/${id}`)).status).toBe(404);
    expect((await owner.delete(`/jobs/${id}`)).body.outcome).toContain('the others are left as they are');
    expect((await owner.get(`/bulk-changes/${id}`)).body.phase).toBe('Finished');
  });

  test('that was killed can be abandoned by its owner, which leaves the waiting rows alone', async () => {
    const id = await interrupted('3');
    expect((await editor.post(`/bulk-changes/${id}/abandon`)).status).toBe(404);
    const { body } = await owner.post(`/bulk-changes/${id}/abandon`);
    expect([body.phase, byName(body)]).toEqual([
      'Finished',
      { prod: 'done', 'pr-1': 'unchanged', 'pr-2': 'unchanged' },
    ]);
    expect((await owner.post(`/bulk-changes/${id}/resume`)).status).toBe(409);
    expect((await owner.get(cp('team-ci', 'pr-2'))).body.labels.wave).toBe('1');
  });

  test('that was killed is resumed where it stood', async () => {
    const id = await interrupted('2');
    expect(byName(await finished(owner, await owner.post(`/bulk-changes/${id}/resume`)))).toEqual({
      prod: 'done',
      'pr-1': 'unchanged',
      'pr-2': 'done',
    });
  });

  test('deletes only what was previewed, as it was previewed', async () => {
    const action = { type: 'delete' };
    await made(editor, 'team-ci', { name: 'reborn' });
    const planned = await preview(editor, action, all);
    expect(planned).toMatchObject({ destroyed: 1, refused: 1 });

    await made(editor, 'team-ci', { name: 'newer' });
    await editor.patch(cp('team-ci', 'pr-2'), { deletionPolicy: 'Destroy' });
    await editor.delete(cp('team-ci', 'reborn'));
    await disappears(editor, 'team-ci', 'reborn');
    await made(editor, 'team-ci', { name: 'reborn' });
    expect(byName(await run(editor, action, planned.targets))).toEqual({
      'pr-1': 'done',
      'pr-2': 'refused',
      reborn: 'refused',
    });
    await expect.poll(() => listed('')).toEqual(['newer', 'pr-2', 'prod', 'reborn']);
  });
});

test('unprotecting says what an expiry will then erase, and a job does no more than its plan showed', async () => {
  const action = { type: 'unprotect' };
  const names = ['overdue', 'lasting'];
  for (const name of names) {
    await made(owner, 'team', { name, deletionPolicy: 'Destroy' });
    await owner.call('PUT', `${cp('team', name)}/protection`);
  }
  const expire = async (name) => {
    await owner.patch(cp('team', name), { expiresIn: 1 });
    await expect
      .poll(async () => (await owner.get(`/findings?namespace=team&name=${name}`)).text)
      .toContain('ExpiryOverdue');
  };
  await expire('overdue');
  const controlPlanes = names.map((name) => ({ namespace: 'team', name }));
  const { plan, targets, destroyed } = (await owner.post('/bulk-previews', { action, controlPlanes })).body;
  expect([destroyed, plan]).toMatchObject([
    1,
    { effects: [{ type: 'expires', fate: 'erased', names: ['team/overdue'] }], typeToConfirm: 'erase 1' },
  ]);

  await expire('lasting');
  const start = ({ confirmation }) => owner.post(`/bulk-changes?confirm=${confirmation}`, { action, targets });
  const { error } = (await start(plan)).body;
  expect([error.code, error.plan.typeToConfirm]).toEqual(['PlanChanged', 'erase 2']);
  expect((await owner.get(cp('team', 'overdue'))).body.protected).toBe(true);

  expect(byName(await finished(owner, await start(error.plan)))).toEqual({ overdue: 'done', lasting: 'done' });
  for (const name of names) {
    const { expiresAt } = (await owner.get(cp('team', name))).body;
    expect(Math.round((Date.parse(expiresAt) - Date.now()) / 3_600_000)).toBe(24);
  }
});

test('a running job that is cancelled finishes the writes that it has sent, and sends no more', async () => {
  const [rows, atOnce] = [20, 16];
  for (let index = 0; index < rows; index++) await made(owner, 'team-ci', { name: `many-${index}` });
  await expect.poll(() => listed('q=many-')).toHaveLength(rows);

  // A write of the label waits for this webhook's backend, and goes through once the backend hangs up.
  const sockets = [];
  let isHolding = false;
  const backend = createServer((socket) => {
    sockets.push(socket.on('error', () => undefined));
    if (!isHolding) socket.destroy();
  });
  await once(backend.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void backend.close());
  const labels = { wave: 'held' };
  const webhook = {
    name: 'holds.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Ignore',
    timeoutSeconds: 30,
    clientConfig: { url: `https://127.0.0.1:${backend.address().port}` },
    objectSelector: { matchLabels: labels },
    rules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['UPDATE'], resources: [CONTROL_PLANES.plural] }],
  };
  await cluster.admin.create(VALIDATING_WEBHOOKS, { metadata: { name: 'holds' }, webhooks: [webhook] });
  const tryWrite = () => owner.patch(`${cp('team-ci', 'many-0')}?dryRun=true`, { labels });
  await expect.poll(() => tryWrite().then(() => sockets.splice(0).length)).toBeGreaterThan(0);
  isHolding = true;

  const action = { type: 'label', labels };
  const { targets } = await preview(owner, action, { q: 'many-' });
  const { id } = (await owner.post('/bulk-changes', { action, targets })).body;
  await expect.poll(() => sockets.length).toBeGreaterThan(0);
  expect((await owner.get('/jobs')).body.items).toMatchObject([{ id, state: 'Running' }]);
  const cancelling = owner.delete(`/jobs/${id}`);

  // The job reads the request when it renews its lock.
  const renewals = new Set();
  const renewalsSinceRequest = async () => {
    const { items } = await cluster.admin.list(LEASES, { namespace: STATE_NAMESPACE });
    const { metadata, spec } = items.find((lease) => jobHolding(lease)?.id === id);
    if (metadata.annotations['planedeck.dev/cancel']) renewals.add(spec.renewTime);
    return renewals.size - 1;
  };
  await expect.poll(renewalsSinceRequest).toBeGreaterThan(1);
  isHolding = false;
  for (const socket of sockets) socket.destroy();

  expect((await cancelling).body.outcome).toContain('the others are left as they are');
  const { phase, items } = (await owner.get(`/bulk-changes/${id}`)).body;
  const named = (wanted) => items.flatMap(({ name, outcome }) => (outcome === wanted ? name : [])).sort();
  expect([phase, named('done').length, named('unchanged').length]).toEqual(['Finished', atOnce, rows - atOnce]);
  await expect.poll(() => listed('label=wave%3Dheld')).toEqual(named('done'));
  expect((await owner.get('/jobs')).body.items).toEqual([]);
});
