import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fleetOf, plane, SEEDED } from '@/test/support/fleet';
import { draftControlPlane } from '../control-planes/draft';
import { completeNew, keepFilled, patchBetween, retainUnlessAsked } from './defaults';

const PATH = 'team-a-dev-c553f163';
const MANAGED = { annotations: { 'planedeck.dev/endpoint': 'managed' } };
const at = (endpoint) => ({ metadata: { namespace: 'team-a', name: 'e' }, spec: { endpoint } });
const refers = { endpointRef: { name: 'e' } };
const summary = ({ metadata, spec }) => [
  spec.virtual?.clusterPath,
  spec.endpointRef?.name,
  metadata.annotations?.['planedeck.dev/endpoint'],
];

test.each([
  ['a bare one', {}, undefined, [PATH, 'dev-endpoint', 'managed']],
  ['one with a path', { path: 'mine' }, undefined, ['mine', 'dev-endpoint', 'managed']],
  ["the kplane CLI's", refers, at('https://s/clusters/dev/control-plane'), ['dev', 'e', undefined]],
  ['one whose Endpoint names no path', refers, at('https://s'), [PATH, 'e', undefined]],
  ['one whose Endpoint is yet to come', refers, undefined, [PATH, 'e', undefined]],
  ['one that names two paths', { ...refers, path: 'mine' }, at('https://s/clusters/dev/x'), ['mine', 'e', undefined]],
  ['a managed one', { ...refers, metadata: MANAGED }, at('https://s/clusters/dev/x'), [PATH, 'e', 'managed']],
])('completing %s', (_, spec, endpoint, expected) => {
  expect(summary(completeNew(plane('team-a/dev', spec), endpoint, fleetOf()))).toEqual(expected);
});

test.each([
  ['what was filled in is put back', {}, { ...refers, path: PATH, metadata: MANAGED }, [PATH, 'e', 'managed']],
  ['a changed path is left for the guards', { path: 'new' }, { path: PATH }, ['new', undefined, undefined]],
  ["the user's own reference may go", {}, refers, [undefined, undefined, undefined]],
])('on an update, %s', (_, given, previous, expected) => {
  expect(summary(keepFilled(plane('team-a/dev', given), plane('team-a/dev', previous)))).toEqual(expected);
});

const FROM_GIT = { annotations: { 'argocd.argoproj.io/tracking-id': 'app:group/ControlPlane:team-a/dev' } };

test.each([
  ['from Git is retained', { metadata: FROM_GIT }, 'Destroy', 'Retain'],
  ['from Git needs no policy under a class that retains', { metadata: FROM_GIT }, 'Retain', undefined],
  ['from Git may ask for Destroy', { metadata: FROM_GIT, deletionPolicy: 'Destroy' }, 'Destroy', 'Destroy'],
  ['from Git may name the class', { metadata: FROM_GIT, classRef: { name: 'usual' } }, 'Destroy', undefined],
  ['from kubectl follows the class', {}, 'Destroy', undefined],
])("under the default class's policy, a manifest %s", (_, fields, deletionPolicy, expected) => {
  const given = plane('team-a/dev', fields);
  const filled = plane('team-a/dev', { ...fields, classRef: { name: 'usual' } });
  const fleet = fleetOf({ classes: { usual: { deletionPolicy } } });
  expect(retainUnlessAsked(filled, given, fleet).spec.deletionPolicy).toBe(expected);
});

test('a bare manifest becomes what the dashboard would write, and completing that changes nothing', () => {
  const label = fc.stringMatching(/^[a-c]([a-c-]{0,60}[a-c])?$/);
  fc.assert(
    fc.property(label, label, (namespace, name) => {
      const fleet = fleetOf();
      const completed = completeNew(plane(`${namespace}/${name}`), undefined, fleet);
      expect(summary(completed)).toEqual(summary(draftControlPlane({ namespace, name }, fleet).object));
      expect(patchBetween(completed, completeNew(completed, undefined, fleet))).toEqual([]);
    }),
    SEEDED,
  );
});
