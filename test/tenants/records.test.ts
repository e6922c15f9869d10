import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { recordsOf } from '@/lib/state';
import { StoredTree, TENANTS_FORMAT } from '@/lib/tenants/record';
import { isWrite } from '@/server/kube/client';
import { TreeWriter } from '@/server/tenants/tree-writer';
import { admin, adopt, cluster, full, kube, made, plain, recordOf, storedTree, user, useWorld } from './world';

/* One record for each organisation, and changes that span several. */

useWorld();

const records = async () => (await kube.list(CONFIG_MAPS, recordsOf(TENANTS_FORMAT))).items;
const versionOf = async (organisation) =>
  (await kube.get(CONFIG_MAPS, recordOf(organisation))).metadata.resourceVersion;
const isTidy = async () => (await records()).every(({ data }) => !data.proposal && !data.committed);

/** The tree as a replica that started now would read it, and how often each name is in it. */
async function treeNow() {
  const tree = new StoredTree();
  for (const record of await records()) tree.records.set(record);
  const names = tree.entries.map(({ name }) => name);
  expect(names).toEqual([...new Set(names)]);
  return tree;
}

/** The records through a client that first calls `before` with the number of each write. */
function storeWith(before, cache = full.services.tenants.watch.forest.stored) {
  const client = cluster.clientOf('admin');
  const send = client.revalidate.bind(client);
  let writes = 0;
  client.revalidate = async (call) => {
    if (isWrite(call)) await before(++writes);
    return send(call);
  };
  return new TreeWriter(client, cache);
}

/** Makes the proposals that a crash left look as old as they will soon be. */
async function age() {
  for (const { metadata, data } of await records()) {
    const proposal = data.proposal && JSON.stringify({ ...JSON.parse(data.proposal), at: '2020-01-01T00:00:00Z' });
    if (proposal)
      await kube.patch(CONFIG_MAPS, metadata, {
        metadata: { resourceVersion: metadata.resourceVersion },
        data: { proposal },
      });
  }
}

test("a change writes its own organisation's record alone", async () => {
  await expect
    .poll(async () => (await records()).map(({ metadata }) => metadata.name))
    .toEqual(['tenants-acme', 'tenants-globex']);
  await expect.poll(isTidy).toBe(true);
  const before = await versionOf('globex');
  await made(admin, { name: 'extra', parent: 'acme', quota: 0 });
  expect([(await storedTree('acme')).get('extra').parent, await versionOf('globex')]).toEqual(['acme', before]);
});

test('an organisation whose change is held up keeps no other waiting', async () => {
  const proposal = { id: 'slow', decider: 'tenants-acme', at: new Date().toISOString(), put: [], drop: [], former: [] };
  await kube.patch(CONFIG_MAPS, recordOf('acme'), { data: { proposal: JSON.stringify(proposal) } });
  const ended = [];
  const change = async (name, quota) => ended.push([name, (await admin.patch(`/tenants/${name}`, { quota })).status]);
  const held = change('acme', 13);
  await change('globex', 50);
  await age();
  await held;
  expect(ended).toEqual([
    ['globex', 200],
    ['acme', 200],
  ]);
});

test('two organisations on two replicas cannot both have a name, nor each go under the other', async () => {
  const replicas = [admin, plain.as('admin')];
  for (const round of [1, 2, 3]) {
    const name = `wanted-${round}`;
    const replies = await Promise.all(
      ['acme', 'globex'].map((parent, at) => replicas[at].post('/tenants', { name, parent, quota: 0 })),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([201, 409]);

    const pair = [`left-${round}`, `right-${round}`];
    await Promise.all(pair.map((each) => made(admin, { name: each, quota: 0, owner: user('gail') })));
    await expect.poll(async () => (await replicas[1].get(`/tenants?q=t-${round}`)).body.total).toBe(2);
    const moves = await Promise.all(pair.map((each, at) => adopt(replicas[at], each, { parent: pair[1 - at] })));
    expect(moves.filter(({ status }) => status === 200)).toHaveLength(1);
    const tree = await treeNow();
    expect(pair.filter((each) => !tree.get(each).parent)).toHaveLength(1);
  }
});

test('a share is not spent twice by a move into an organisation and a create in it', async () => {
  await made(admin, { name: 'small', quota: 2, owner: user('gail') });
  await made(admin, { name: 'wanderer', parent: 'globex', quota: 2 });
  await expect.poll(async () => (await plain.as('admin').get('/tenants/small')).status).toBe(200);
  const replies = await Promise.all([
    adopt(admin, 'wanderer', { parent: 'small', quota: 2 }),
    plain.as('admin').post('/tenants', { name: 'local', parent: 'small', quota: 2 }),
  ]);
  expect(replies.filter(({ status }) => status < 300)).toHaveLength(1);
  expect((await treeNow()).children('small')).toHaveLength(1);
});

test.each([
  [2, 'acme'],
  [3, 'acme'],
  [4, 'globex'],
  [5, 'globex'],
])(
  'a move between organisations that is killed at write %i leaves the project in %s, and in no other',
  async (fatal, home) => {
    const name = `mover-${fatal}`;
    await made(admin, { name, parent: 'acme', quota: 0 });
    const dying = storeWith((write) => write >= fatal && Promise.reject(new Error('killed')));
    await dying
      .change([name, 'globex'], (tree) => tree.with({ ...tree.get(name), parent: 'globex' }))
      .catch(() => undefined);
    expect([(await treeNow()).organisationOf(name), await isTidy()]).toEqual([home, false]);

    await age();
    for (const each of ['acme', 'globex'])
      expect((await admin.patch(`/tenants/${each}/details`, { contact: name })).status).toBe(200);
    expect([(await storedTree(home)).get(name).parent, await isTidy()]).toEqual([home, true]);
    expect((await treeNow()).organisationOf(name)).toBe(home);
  },
);

/** Stops the replicas, leaves only these records, and gives a store on the cache of a replica that never leads. */
async function startFrom(stored) {
  await Promise.all([plain.stop(), full.stop()]);
  for (const { metadata } of await records()) await kube.delete(CONFIG_MAPS, metadata);
  for (const record of stored) await kube.create(CONFIG_MAPS, record);
  reader ??= await cluster.app(['--read-only']);
  const cache = reader.services.tenants.watch.forest.stored;
  const versions = (all) => [...all].map(({ metadata }) => metadata.resourceVersion).sort();
  await expect.poll(() => versions(cache.records.values())).toEqual(versions(await records()));
  return (before) => storeWith(before, cache);
}
let reader;

const formats = async () =>
  (await records()).map(({ metadata }) => `${metadata.name} ${metadata.annotations['planedeck.dev/format-version']}`);

test("a fresh install's first tenant goes straight into a record of its own, at version 2", async () => {
  const store = await startFrom([]);
  const seen = new Set();
  const look = async () => (await formats()).forEach((format) => seen.add(format));
  await store(look).change(['first'], (tree) => tree.with({ name: 'first', uid: '' }));
  await look();
  expect([...seen]).toEqual(['tenants-first 2']);
});

/* What a release wrote, in order, while it split its record of version 1. */
const [whole, proposing, proposed, committed, takenUp] = readFileSync(
  new URL('../released/8f244f6/records.jsonl', import.meta.url),
  'utf8',
)
  .split('\n')
  .filter((line) => line.includes('"planedeck.dev/record":"tenants"'))
  .map((line) => JSON.parse(line));

test.each([
  ['before it began', [whole]],
  ['with one proposal', [proposing]],
  ['with both proposals', [proposing, proposed]],
  ['once it had committed', [committed, proposed]],
  ['before it had tidied up', [committed, takenUp]],
])('the record of version 1 is read and migrated, if a release was killed %s', async (_, stored) => {
  const store = (await startFrom(stored))(() => undefined);
  const acme = JSON.parse(whole.data.tenants);
  expect((await treeNow()).entries).toEqual(acme);
  await age();
  await store.migrate();
  await expect.poll(() => store.settle().then(formats)).toEqual(['tenants-acme 2']);
  expect([(await storedTree('acme')).entries, await isTidy()]).toEqual([acme, true]);
});
