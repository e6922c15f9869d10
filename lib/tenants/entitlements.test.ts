import { expect, test } from 'vitest';
import { bindRole, PLANEDECK_ROLES } from '../install/roles';
import { entitlementsOf } from './entitlements';

const binding = bindRole('planedeck-editor', { kind: 'Group', name: 'devs' }, 'team');
const rulesOf = (role) => PLANEDECK_ROLES.find(({ metadata }) => metadata.name === `planedeck-${role}`).rules;
const rule = (resource, more = {}) => [{ apiGroups: ['*'], verbs: ['get'], resources: [resource], ...more }];

test.each([
  [rulesOf('owner'), 'admin'],
  [rulesOf('editor'), 'admin'],
  [rulesOf('reader'), 'view'],
  [rulesOf('viewer'), undefined],
  [rule('*'), 'admin'],
  [rule('*/contents'), 'view'],
  [rule('controlplanes'), undefined],
  [rule('*', { verbs: ['list'] }), undefined],
  [rule('*', { apiGroups: [''] }), undefined],
  [rule('*', { resourceNames: ['dev'] }), 'admin'],
  [rule('*', { resourceNames: ['prod'] }), undefined],
])('the rules of case %# give their level', (rules, level) => {
  expect(entitlementsOf(binding, rules, 'dev').map((each) => each.level)).toEqual(level ? [level] : []);
});
