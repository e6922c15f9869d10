import { expect, test } from 'vitest';
import { fleetOf, plane } from '@/test/support/fleet';
import { accessChanges } from '../access/effects';
import { classEffects } from '../classes/rules';
import { lastingHoldIn } from '../findings/rules/expiry';
import { isOverdue } from '../migration/effects';
import { CLASS_ANNOTATIONS, EXPIRY_ANNOTATION, PROTECTED_ANNOTATION } from '../schemas/lifetime';
import { lifeEffects } from './effects';

const NOW = Date.parse('2030-01-01T00:00:00Z');
const HOUR = 3_600_000;

function state({ hours, policy, protects, flux, classPolicy, forbids, shared }) {
  const annotations = {
    ...(hours !== undefined && { [EXPIRY_ANNOTATION]: new Date(NOW + hours * HOUR).toJSON() ?? 'soon' }),
    ...(protects && { [PROTECTED_ANNOTATION]: 'true' }),
    ...(flux && { 'kustomize.toolkit.fluxcd.io/name': 'apps' }),
  };
  const limits = forbids ? { [CLASS_ANNOTATIONS.allowDestroy]: 'false' } : {};
  const metadata = { uid: '1', annotations };
  const controlPlane = plane('a/b', { metadata, deletionPolicy: policy, classRef: { name: 'c' } });
  const fleet = fleetOf({ planes: shared ? [controlPlane, plane('other/b')] : [controlPlane] });
  fleet.classes.set({ metadata: { name: 'c', annotations: limits }, spec: { deletionPolicy: classPolicy } });
  return { controlPlane, fleet };
}
const shared = true;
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
  ['a turn to Retain on a shared path', { hours: -2, policy, shared }, { hours: -2, shared }, ['kept in 24']],
  ['the same before the expiry', { hours: 2, policy, shared }, { hours: 2, shared }, ['kept in 2']],
  ['the same by its class', { hours: -2, classPolicy: policy, shared }, { hours: -2, shared }, ['kept in 24']],
  ['an edit that leaves it held by a shared path', { hours: -2, policy, shared }, { hours: -2, policy, shared }, []],
  ['an expiry that only a shared path holds off', { policy, shared }, { hours: 2, policy, shared }, ['erased in 2']],
  ['an expiry in the past', {}, { hours: -2, policy: undefined }, ['kept in 0']],
])('the effects of %s', (_, before, after, expected) => {
  const [was, is] = [before && state(before), state(after)];
  const options = { fleetAfter: is.fleet, now: NOW };
  const effects = lifeEffects(was?.controlPlane, is.controlPlane, (was ?? is).fleet, options);
  expect(
    effects.map(({ onDeletion, isNew, fate, at }) =>
      onDeletion ? 'on deletion' : `${isNew ? 'new, ' : ''}${fate} in ${(Date.parse(at) - NOW) / HOUR}`,
    ),
  ).toEqual(expected);
});

test.each([
  ['nothing', {}, false],
  ['protection', { protects: true }, true],
  ['Flux', { flux: true }, true],
  ['a class that forbids Destroy', { policy, forbids: true }, true],
  ['a shared path, which may be a move halfway', { policy, shared }, false],
])('during a migration, the plan and the expirer agree on whether %s holds an expiry off', (_, given, isHeld) => {
  const { controlPlane, fleet } = state({ hours: -2, ...given });
  expect(isOverdue(controlPlane, fleet, NOW)).toBe(!isHeld);
  expect(lastingHoldIn(controlPlane, { fleet, migrations: [{ kind: 'scope' }] }) !== undefined).toBe(isHeld);
});

test('a class that turns to Retain shows the deletion of what a shared path had held', () => {
  const { fleet } = state({ hours: -100_000, classPolicy: policy, shared });
  const previous = fleet.classes.get({ name: 'c' });
  expect(classEffects(previous, { ...previous, spec: {} }, fleet, 'all')).toMatchObject([
    { type: 'expires', name: 'a/b', fate: 'kept', note: expect.stringContaining('one more day') },
  ]);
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
