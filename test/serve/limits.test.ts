import { expect, test } from 'vitest';
import { typeMeta } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { LANES } from '@/server/app/user-limits';
import { cp } from '../support/api';
import { admin, alice, cluster, names, one, useWorld } from './world';

useWorld();

const as = (user) => ({ Authorization: `Bearer ${cluster.tokens[user]}` });

/** A request whose body never ends, so that it holds its place until it is aborted. */
function hold(path, user, signal) {
  const body = new ReadableStream({ start: (controller) => controller.enqueue(Buffer.from(' ')) });
  return fetch(`${one.url}/api/v1${path}`, { method: 'POST', headers: as(user), body, duplex: 'half', signal });
}

test("past a user's limit of streams they get 429, others do not, and a closed one frees its place", async () => {
  const life = new AbortController();
  const open = (user) => fetch(`${one.url}/api/v1/events`, { headers: as(user), signal: life.signal });
  const replies = await Promise.all(Array.from({ length: LANES.stream.atOnce + 3 }, () => open('alice')));
  const refused = replies.filter(({ status }) => status === 429);
  expect([refused.length, refused[0].headers.get('retry-after')]).toEqual([3, '1']);
  expect([(await open('viewer')).status, (await alice.get('/control-planes')).status]).toEqual([200, 200]);

  await replies.find(({ ok }) => ok).body.cancel();
  await expect.poll(async () => (await open('alice')).status).toBe(200);
  life.abort();
});

test('imports take turns for each user, and those whose client has gone give up their place', async () => {
  const life = new AbortController();
  const held = Array.from({ length: 5 }, () => hold('/imports', 'alice', life.signal).catch(() => undefined));
  expect(await (await Promise.race(held)).json()).toMatchObject({
    error: { code: 'TooManyRequests', message: expect.stringContaining('4 imports') },
  });
  expect((await admin.get('/export?namespace=team-a')).status).toBe(200);
  life.abort();
  await expect.poll(async () => (await alice.get('/export?namespace=team-a')).status).toBe(200);
});

test('an import stops when its client hangs up', async () => {
  const plane = (_, index) => ({ ...typeMeta(CONTROL_PLANES), metadata: { namespace: 'team-a', name: `n${index}` } });
  const life = new AbortController();
  const body = JSON.stringify(Array.from({ length: 2000 }, plane));
  const sent = fetch(`${one.url}/api/v1/imports`, { method: 'POST', headers: as('alice'), body, signal: life.signal });
  await expect.poll(() => names(CONTROL_PLANES, 'team-a')).not.toEqual([]);
  life.abort();
  await sent.catch(() => undefined);
  // An export waits its turn behind the import.
  await alice.get('/export?namespace=team-a');
  expect((await names(CONTROL_PLANES, 'team-a')).length).toBeLessThan(1000);
});

test.each([
  ['nested too deeply', `{"name":"a","labels":${'['.repeat(20_000)}${']'.repeat(20_000)}}`, 'more than 64 levels'],
  ['of too many values', JSON.stringify({ name: 'a', labels: Array(50_000).fill(1) }), 'over 40,000 values'],
])('a body %s gets 413', async (_, body, cause) => {
  for (const path of [cp('team-a'), '/namespaces/team-a/blueprints']) {
    const { status, text } = await alice.post(path, body);
    expect([status, text]).toEqual([413, expect.stringContaining(cause)]);
  }
});

test("only a platform admin's large body is read", async () => {
  expect((await hold('/migrations', 'alice', AbortSignal.timeout(60_000))).status).toBe(403);
});
