import { expect, test } from 'vitest';
import { meta } from '@/test/routing/objects';
import { ago, NOW } from '@/test/routing/world';
import { destroy } from '@/test/support/fleet';
import { Scene } from '@/test/support/scene';
import { keyOf } from '../kube/object';
import { pathOf } from '../schemas/control-plane';
import { EXPIRY_ANNOTATION, PROTECTED_ANNOTATION } from '../schemas/lifetime';
import { planResolution } from './resolution';

function shared() {
  const w = new Scene();
  for (const key of ['a/dev', 'b/dev']) {
    w.apply(key, { deletionPolicy: 'Destroy' });
    w.reconcile(key);
  }
  return w;
}
const plan = (w, request = {}, journal = undefined) => planResolution('dev', request, journal, w.network, NOW);
const marking = (key, metadata) => (w) =>
  w.fleet.controlPlanes.set({ ...w.plane(key), metadata: { ...w.plane(key).metadata, ...metadata } });
const expired = { annotations: { [EXPIRY_ANNOTATION]: ago(60) } };

test.each([
  ['a keeper that is no party', () => {}, { keeper: meta('c/dev') }, /Choose one of .* a\/dev, b\/dev/],
  ['a copy for the keeper', () => {}, { copyFor: [meta('a/dev')] }, /a\/dev is not evicted/],
  ['a keeper that would be erased next', marking('a/dev', expired), {}, /Extend its expiry first/],
  ['a protected evictee', marking('b/dev', { annotations: { [PROTECTED_ANNOTATION]: 'true' } }), {}, /lift the prot/],
  ['an evictee that is being deleted', marking('b/dev', { deletionTimestamp: ago(1) }), {}, /Wait until/],
  ['an evictee without its class', (w) => w.apply('c/dev', { classRef: { name: 'x' } }), {}, /c\/dev could not be/],
  ['a destroyed path', (w) => destroy(w.fleet, 'dev'), {}, /nobody can keep it/],
  ['a restored namespace', (w) => w.fleet.namespaces.set({ metadata: { name: 'a', uid: 'new' } }), {}, /relink/],
  ['an unfinished move', (w) => (w.network.migrations = [{ kind: 'move', namespaces: ['b', 'c'] }]), {}, /A move/],
  ['a copy of retained data', (w) => w.user.retire('a/dev'), { copyFor: [meta('b/dev')] }, /Bring a\/dev back/],
  ['a path with one user', (w) => w.user.retire('b/dev'), {}, /nothing to resolve/],
])('%s is refused before anything is changed', (_, arrange, request, words) => {
  const w = shared();
  arrange(w);
  expect(() => plan(w, request)).toThrow(words);
});

test('an evictee comes back with its settings, on an empty path, and without an expiry that has passed', () => {
  const w = shared();
  marking('b/dev', { ...expired, labels: { team: 'b' } })(w);
  const { object } = plan(w).evictions[0].comeback;
  expect(object).toMatchObject({ metadata: { labels: { team: 'b' } }, spec: { deletionPolicy: 'Destroy' } });
  expect([pathOf(object), object.metadata.annotations[EXPIRY_ANNOTATION]]).toEqual([
    expect.stringMatching(/^b-dev-/),
    undefined,
  ]);
});

test('after each step, what is left is planned from the journal and the fleet', () => {
  const w = shared();
  const first = plan(w, { keeper: meta('b/dev') });
  const journal = {
    keeper: first.keeper,
    evicted: first.evictions.map(({ holder, controlPlane }) => ({ holder, controlPlane })),
  };
  const left = () => {
    const { takesClaim, evictions } = plan(w, {}, journal);
    const steps = evictions.flatMap(({ holder, present, comeback }) => [
      present && `remove ${keyOf(holder)}`,
      comeback && `create under ${comeback.input.deletionPolicy}`,
    ]);
    return [takesClaim && 'take the claim', ...steps].filter(Boolean);
  };
  expect(left()).toEqual(['take the claim', 'remove a/dev', 'create under Destroy']);
  w.claim('dev', 'b/dev');
  w.user.edit('a/dev', { deletionPolicy: 'Retain' });
  expect(left()).toEqual(['remove a/dev', 'create under Destroy']);
  w.user.delete('a/dev');
  expect(left()).toEqual(['create under Destroy']);
  w.user.create('a/dev');
  expect(left()).toEqual([]);
});
