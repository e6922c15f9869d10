import { expect, it } from 'vitest';
import { MAX_LISTED, noticesFor, outdates } from './notices';

const about = (namespace, name = 'dev') => ({ topic: 'control-plane', namespace, name });
const many = (namespace, length) => Array.from({ length }, (_, index) => about(namespace, `cp-${index}`));
const [session, fleet] = [{ topic: 'session' }, { topic: 'fleet' }];
const own = new Set(['a']);

it.each([
  ["a tenant's own", own, [about('a'), about('b'), { topic: 'tenant', namespace: 'b' }], [about('a')]],
  ['a cluster-scoped one, to no tenant', own, [about(undefined)], []],
  ['everything, to an admin', 'all', [about('b'), about(undefined)], [about('b'), about(undefined)]],
  ['what names nobody, to anyone', new Set(), [session, fleet], [session, fleet]],
  ['each one up to the limit', own, many('a', MAX_LISTED), many('a', MAX_LISTED)],
  ['one for all past it', own, [...many('a', MAX_LISTED), session], [session, fleet]],
  ["nothing of a neighbour's flood", own, [...many('b', 500), about('a')], [about('a')]],
])('tells %s', (_, visibility, batch, told) => {
  expect(noticesFor(visibility, batch)).toEqual(told);
});

it.each([
  ['nothing', []],
  ['session', ['session']],
  ['fleet', ['session', 'fleet']],
  ['control-plane', ['session', 'fleet', 'own']],
  ['control-planes', ['session', 'fleet', 'own', 'other']],
  ['tenants', ['session', 'fleet', 'own', 'other', 'tenant']],
])('outdates a reply that follows %s on %j', (follows, expected) => {
  const notices = { session, fleet, own: about('a'), other: about('b'), tenant: { topic: 'tenant', namespace: 'a' } };
  expect(Object.keys(notices).filter((key) => outdates(notices[key], follows, key === 'own'))).toEqual(expected);
});
