import { expect, test } from 'vitest';
import { accessChanges } from '../access/changes';
import { CLASS_ANNOTATIONS, EXPIRY_ANNOTATION, PROTECTED_ANNOTATION } from '../schemas/lifetime';
import { lifeEffects } from './effects';

const NOW = Date.parse('2030-01-01T00:00:00Z');
const HOUR = 3_600_000;

function state({ hours, policy, protects, flux, classPolicy, forbids }) {
  const annotations = {
    ...(hours !== undefined && { [EXPIRY_ANNOTATION]: new Date(NOW + hours * HOUR).toJSON() ?? 'soon' }),
    ...(protects && { [PROTECTED_ANNOTATION]: 'true' }),
    ...(flux && { 'kustomize.toolkit.fluxcd.io/name': 'apps' }),
  };
  const limits = forbids ? { [CLASS_ANNOTATIONS.allowDestroy]: 'false' } : {};
  return [
    { metadata: { namespace: 'a', name: 'b', uid: '1', annotations }, spec: { deletionPolicy: policy } },
    { metadata: { name: 'c', annotations: limits }, spec: { deletionPolicy: classPolicy } },
  ];
}
const policy = 'Destroy';

test.each([
  ['a create without an expiry', undefined, { policy }, []],
  ['a create with one', undefined, { hours: 2, policy }, ['new, erased in 2']],
  ['an expiry for one that had none', {}, { hours: 2 }, ['kept in 2']],
  ['a nearer expiry', { hours: 5 }, { hours: 2 }, ['kept in 2']],
  ['a later expiry', { hours: 2, policy }, { hours: 5, policy }, []],
  ['a readable expiry in place of an unreadable one', { hours: NaN }, { hours: 5 }, ['kept in 5']],
  ['a turn to Destroy', {}, { policy }, ['on deletion']],
  [
    'a turn by its class, with an expiry',
    { hours: 2 },
    { hours: 2, classPolicy: policy },
    ['on deletion', 'erased in 2'],
  ],
  ['a turn to Retain', { hours: 2, policy }, { hours: 2 }, []],
  ['protecting', { hours: 2 }, { hours: 2, protects: true }, []],
  [
    'lifting the protection before the expiry',
    { hours: 2, policy, protects: true },
    { hours: 2, policy },
    ['erased in 2'],
  ],
  ['lifting it afterwards', { hours: -2, policy, protects: true }, { hours: -2, policy }, ['erased in 24']],
  ['taking it from Flux afterwards', { hours: -2, flux: true }, { hours: -2 }, ['kept in 24']],
  ['a class that allows Destroy again', { hours: -2, policy, forbids: true }, { hours: -2, policy }, ['erased in 24']],
  ['an expiry in the past', {}, { hours: -2, policy: undefined }, ['kept in 0']],
])('the effects of %s', (_, before, after, expected) => {
  const effects = lifeEffects(before && state(before), state(after), NOW);
  expect(
    effects.map(({ onDeletion, isNew, fate, at }) =>
      onDeletion ? 'on deletion' : `${isNew ? 'new, ' : ''}${fate} in ${(Date.parse(at) - NOW) / HOUR}`,
    ),
  ).toEqual(expected);
});

test('only a change of the highest level counts as access gained or lost', () => {
  const people = (levels) => levels.map(([name, level]) => ({ subject: { kind: 'User', name }, level }));
  const before = people([
    ['same', 'admin'],
    ['same', 'view'],
    ['raised', 'view'],
    ['lowered', 'admin'],
    ['gone', 'view'],
  ]);
  const after = people([
    ['same', 'admin'],
    ['raised', 'admin'],
    ['lowered', 'view'],
    ['new', 'view'],
  ]);
  expect(accessChanges(before, after, 'a/b').map(({ type, who, access }) => `${who.name} ${type} ${access}`)).toEqual([
    'raised access-gained admin access',
    'new access-gained view access',
    'lowered access-lost admin access',
    'gone access-lost view access',
  ]);
});
