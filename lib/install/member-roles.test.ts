import { expect, test } from 'vitest';
import { contentsPermission, describeDenial, permission, rotatePermission } from '../rbac/permissions';
import { askForRole, leastRoleFor, tenantToAsk } from '../rbac/roles';
import { CLASSES, CONTROL_PLANES, ENDPOINTS } from '../schemas/kinds';
import { MEMBER_ROLES, tenantPermission } from '../tenants/kinds';
import { PLANEDECK_ROLES } from './roles';

const rulesOf = (role) => PLANEDECK_ROLES.find(({ metadata }) => metadata.name === `planedeck-${role}`).rules;
const pairsOf = (role) =>
  rulesOf(role).flatMap(({ verbs, resources }) => verbs.flatMap((verb) => resources.map((each) => `${verb} ${each}`)));

test('the role that a refusal names is the least whose ClusterRole has the permission', () => {
  // Nothing asks for `bind` by itself.
  for (const pair of pairsOf('admin').filter((each) => !each.startsWith('bind '))) {
    const least = MEMBER_ROLES.findLast((role) => pairsOf(role).includes(pair));
    expect([pair, leastRoleFor(...pair.split(' '))]).toEqual([pair, least]);
  }
});

const at = { namespace: 'acme' };

test.each([
  [contentsPermission(at), 'Ask an owner of acme for the role reader. A reader can read everything', 'acme'],
  [permission('delete', CONTROL_PLANES, at), 'Ask an owner of acme for the role editor. An editor can', 'acme'],
  [rotatePermission(at), 'Ask an owner of acme to do this, or for the role owner. An owner can', 'acme'],
  [permission('create', ENDPOINTS, at), 'Ask a platform admin. You need the permission "create"', undefined],
  [permission('create', CLASSES), 'Ask a platform admin.', undefined],
  [tenantPermission('create'), 'Ask a platform admin.', undefined],
])('the refusal of %j says whom to ask', (wanted, start, tenant) => {
  const refusal = describeDenial(wanted);
  expect(refusal.slice(0, start.length)).toBe(start);
  expect(refusal).toContain(`You need the permission "${wanted.verb}" on ${wanted.resource}`);
  expect(tenantToAsk(refusal)).toBe(tenant);
});

test('advice that names no tenant gives none', () => {
  expect(tenantToAsk(askForRole('editor'))).toBeUndefined();
});
