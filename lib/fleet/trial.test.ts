import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fleetOf, plane, SEEDED, withDestroyed } from '@/test/support/fleet';
import { exposureRef } from '../claims/exposure';
import { claimRecord } from '../claims/claim';
import { guard } from '../guards/guard';
import { Index, Store } from '../kube/store';
import { BLUEPRINT_ANNOTATION, writeRecord } from '../schemas/blueprint-record';
import { FREEZE_FORMAT } from '../schemas/freeze';
import { recordRef } from '../state';
import { Trial } from './trial';

const gateway = (hostnameTemplate) => ({ gateway: { hostnameTemplate, parentRef: { namespace: 'a', name: 'b' } } });
const KEYS = ['a/b-c', 'a-b/c', 'a/x', 'b/x'];
const className = fc.constantFrom('one', 'two');
const anyPlane = fc
  .tuple(fc.constantFrom(...KEYS), fc.constantFrom(undefined, 'p', 'q'), className, fc.constantFrom(undefined, 'e'))
  .map(([key, path, name, endpoint]) =>
    plane(key, { path, classRef: { name }, endpointRef: endpoint && { name: endpoint } }),
  );
const anyClass = fc
  .tuple(className, fc.constantFrom({}, { deletionPolicy: 'Destroy' }, gateway('{{.Name}}.a'), gateway('{{.Name}}.b')))
  .map(([name, spec]) => ({ metadata: { name }, spec }));
const anyEndpoint = fc
  .constantFrom('p', 'q')
  .map((path) => ({ metadata: { namespace: 'a', name: 'e' }, spec: { endpoint: `https://s/clusters/${path}/x` } }));
const anyKey = fc.constantFrom(...KEYS).map((key) => plane(key).metadata);
const anyPath = fc.constantFrom('p', 'q');
const named = (spec) => fc.record({ metadata: anyKey, spec });
const fromBlueprint = anyPlane.map((object) => {
  const record = writeRecord({ name: 'x', applied: { controlPlane: { metadata: {}, spec: {} } } });
  return { ...object, metadata: { ...object.metadata, annotations: { [BLUEPRINT_ANNOTATION]: record } } };
});
const readyPlane = anyPlane.map((object) => ({
  ...object,
  status: { conditions: [{ type: 'Ready', status: 'True' }] },
}));
const OBJECTS = {
  controlPlanes: fc.oneof(anyPlane, fromBlueprint, readyPlane),
  addons: className.map((name) => ({ metadata: { name }, spec: {} })),
  addonHolds: fc.record({ metadata: anyKey, reason: fc.constantFrom('ApplyingAddons', 'AddonFailed') }),
  snapshotStandings: fc.record({ metadata: anyKey, trouble: fc.constantFrom('failed', 'partial') }),
  classes: anyClass,
  endpoints: anyEndpoint,
  registrations: named(anyKey.map(({ name }) => ({ controlPlaneRef: { name } }))),
  routes: named(fc.constantFrom({ hostnames: ['x.a'] }, { hostnames: ['x.b'] })),
  blueprints: named(fc.constant({})),
  clusterBlueprints: className.map((name) => ({ metadata: { name }, spec: {} })),
  namespaces: fc.constantFrom('uid-a', 'uid-b').map((uid) => ({ metadata: { name: 'a', uid } })),
  claimRecords: fc
    .tuple(anyPath, anyKey)
    .map(([path, ref]) =>
      claimRecord({ path, holder: { ...ref, namespaceUid: `uid-${ref.namespace}` }, seen: true, claimedAt: '' }),
    ),
  quotas: named(fc.constant({})),
  destroyedRecords: anyPath.map((path) => withDestroyed(undefined, path)),
  exposureRecords: anyPath.map((path) => ({ metadata: exposureRef(path) })),
  freezeRecords: anyPath.map((path) => ({ metadata: recordRef(FREEZE_FORMAT, path) })),
  idleCounts: fc.record({ metadata: anyKey, maxIdle: fc.constantFrom(60, 3600) }),
};
const writes = fc.array(
  fc.oneof(
    ...Object.entries(OBJECTS).map(([store, object]) => ({
      arbitrary: fc.tuple(fc.constant(store), object, fc.constantFrom('set', 'set', 'delete')),
      weight: store === 'controlPlanes' ? 5 : store === 'classes' ? 3 : 1,
    })),
  ),
  { maxLength: 24, size: 'max' },
);

function written(fleet, list) {
  for (const [store, object, verb] of list) fleet[store][verb](verb === 'set' ? object : object.metadata);
  return fleet;
}

const base = () => fleetOf({ claims: { p: 'a/x' }, profile: 'namespaced' });

test('the guards judge a trial as they would the fleet after the same writes, and the live one is untouched', () => {
  const property = fc.property(
    writes,
    writes,
    writes,
    anyPlane,
    anyEndpoint,
    (first, second, third, fresh, endpoint) => {
      const verdicts = (fleet) =>
        [
          { action: 'create', object: fresh, platformAdmin: true },
          { action: 'expose', object: endpoint },
          ...KEYS.flatMap((key) => fleet.controlPlanes.get(plane(key).metadata) ?? []).map((object) => ({
            action: 'inspect',
            object,
          })),
        ].map((change) =>
          guard(change, fleet)
            .map(({ message }) => message)
            .sort(),
        );

      const live = written(base(), first);
      const before = verdicts(live);
      const trial = written(new Trial(written(new Trial(live), second)), third);
      expect(verdicts(trial)).toEqual(verdicts(written(base(), [...first, ...second, ...third])));
      expect(verdicts(live)).toEqual(before);
    },
  );
  fc.assert(property, SEEDED);
});

test('every store and index of a trial answers as the fleet would after the same writes', () => {
  const partsOf = (fleet, type) => Object.entries(fleet).filter(([, part]) => part instanceof type);
  const sorted = (items) => [...items].map((item) => JSON.stringify(item)).sort();
  expect(
    partsOf(base(), Store)
      .map(([name]) => name)
      .sort(),
  ).toEqual(Object.keys(OBJECTS).sort());

  const property = fc.property(writes, writes, writes, (first, second, third) => {
    const real = written(base(), [...first, ...second, ...third]);
    const live = written(base(), first);
    // Also the keys that only the live fleet has, under which a trial must now find nothing.
    const asked = partsOf(base(), Index).map(([name]) => [name, [...real[name].keys(), ...live[name].keys()]]);
    const answers = (fleet) => ({
      stores: partsOf(fleet, Store).map(([, store]) => [
        store.size,
        sorted(store.values()),
        sorted(store.inNamespace('a')),
      ]),
      indexes: asked.map(([name, keys]) => keys.map((key) => [fleet[name].count(key), sorted(fleet[name].get(key))])),
      claims: [fleet.claims.of('p'), fleet.claims.of('q'), sorted(fleet.claimsIn('uid-a'))],
      tally: sorted(fleet.tally.byClass),
    });

    const before = answers(live);
    expect(answers(written(new Trial(written(new Trial(live), second)), third))).toEqual(answers(real));
    expect(answers(live)).toEqual(before);
  });
  fc.assert(property, SEEDED);
});
