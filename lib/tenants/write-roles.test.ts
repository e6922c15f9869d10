import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Store } from '../kube/store';
import { Forest } from './forest';
import { MEMBER_ROLES, outranks } from './kinds';
import { declaredBindings, declaredTenants } from './organisation';
import { tenantRecord } from './record';
import { memberBinding } from './subjects';
import { Tree } from './tree';
import { newWriteRoles, writeRoleRefusal, writeRolesOfMove, writeRolesOfOrganisation } from './write-roles';

const OFF = { state: 'off', impersonationPrefix: 'oidc:' };
const user = (name) => ({ kind: 'User', name });
const treeOf = (parents) => new Tree(Object.entries(parents).map(([name, parent]) => ({ name, uid: name, parent })));
const listed = (roles) => roles.map(({ subject, binding }) => `${subject.name} ${binding.roleRef.name}`);

function forestOf(parents = {}, objects = [], options = {}) {
  const forest = new Forest(new Store(), options);
  for (const name of Object.keys(parents)) forest.namespaces.set({ metadata: { name, uid: name } });
  forest.stored.records.set(tenantRecord('tenants', { tree: treeOf(parents) }));
  for (const object of objects) (object.roleRef ? forest.bindings : forest.roles).set(object);
  return forest;
}

test.each([
  [user('ada'), 'owner', undefined, true],
  [user('ada'), 'editor', undefined, true],
  [user('ada'), 'reader', undefined, false],
  [user('ada'), 'viewer', undefined, false],
  [user('ada'), 'editor', 'reader', true],
  [user('ada'), 'owner', 'editor', true],
  [user('ada'), 'editor', 'owner', false],
  [user('oidc:ada'), 'owner', undefined, false],
  [{ kind: 'Group', name: 'oidc:devs' }, 'editor', undefined, false],
  [{ kind: 'Group', name: 'system:authenticated' }, 'editor', undefined, true],
  [{ kind: 'ServiceAccount', namespace: 'ci', name: 'oidc:x' }, 'editor', undefined, true],
])('%j as %s, who was %s, needs the webhook: %s', (subject, role, before, expected) => {
  const held = before ? [memberBinding('a', subject, before)] : [];
  expect(newWriteRoles(forestOf(), OFF, [memberBinding('a', subject, role)], held).length > 0).toBe(expected);
});

test('keeping or lowering a role never needs it', () => {
  const role = fc.constantFrom(...MEMBER_ROLES);
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), role, role, (name, first, second) => {
      const [higher, lower] = outranks(first, second) ? [first, second] : [second, first];
      const [given, held] = [lower, higher].map((each) => [memberBinding('a', user(name), each)]);
      expect(newWriteRoles(forestOf(), OFF, given, held)).toEqual([]);
    }),
    { seed: 1 },
  );
});

const bound = (kind, name) => ({
  metadata: { namespace: 'org', name },
  roleRef: { kind, name },
  subjects: [user('ci')],
});
const allowing = (verb) => ({
  metadata: { namespace: 'org', name: verb },
  rules: [{ apiGroups: ['controlplane.kplane.dev'], resources: ['controlplanes'], verbs: [verb] }],
});

test.each([
  ['an editor above', [memberBinding('org', user('ada'), 'editor')], false, ['ada planedeck-editor']],
  ['who is its owner already', ['org', 'app'].map((each) => memberBinding(each, user('ada'), 'owner')), false, []],
  ['a reader above', [memberBinding('org', user('ada'), 'reader')], false, []],
  ['a Role that is not copied', [allowing('patch'), bound('Role', 'patch')], false, []],
  ['a Role that writes', [allowing('patch'), bound('Role', 'patch')], true, ['ci patch']],
  ['a Role that reads', [allowing('get'), bound('Role', 'get')], true, []],
  ['a ClusterRole whose rules are not known', [bound('ClusterRole', 'admin')], true, ['ci admin']],
])('adopting under %s', (_, objects, inheritRbac, expected) => {
  const forest = forestOf({ org: undefined, app: undefined }, objects, { inheritRbac });
  const after = treeOf({ org: undefined, app: 'org' });
  expect(listed(writeRolesOfMove(forest, OFF, [forest.tree, after], 'app'))).toEqual(expected);
});

const ADA = { ...user('ada'), role: 'editor' };

test.each([
  ['as it is', { members: [ADA] }, []],
  ['with a further editor', { members: [ADA, { ...user('bob'), role: 'editor' }] }, ['bob planedeck-editor']],
  [
    'with a project that its editor inherits',
    { members: [ADA], projects: [{ name: 'new' }] },
    ['ada planedeck-editor'],
  ],
  ['with a project in place of its editor', { projects: [{ name: 'new' }] }, []],
])('an Organisation %s', (_, spec, expected) => {
  const metadata = { name: 'org' };
  const applied = declaredBindings('org', declaredTenants({ metadata, spec: { members: [ADA] } }).get('org'));
  expect(listed(writeRolesOfOrganisation(forestOf({ org: undefined }, applied), OFF, { metadata, spec }))).toEqual(
    expected,
  );
});

test('a webhook that cannot be read counts as missing, and the refusal says which it is', () => {
  const unknown = { state: 'unknown' };
  const roles = newWriteRoles(forestOf(), unknown, [memberBinding('a', user('oidc:ada'), 'owner')], []);
  expect(writeRoleRefusal(unknown, roles).message).toMatch(
    /user oidc:ada the role owner.*cannot read.*--without-webhook/,
  );
  expect(writeRoleRefusal(unknown, [])).toBeUndefined();
});
