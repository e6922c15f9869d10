import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { keyOf } from '../kube/object';
import { Store } from '../kube/store';
import { describeRole } from '../rbac/roles';
import { memberChanges, roleChanges, roleEffects } from '../tenants/effects';
import { Forest } from '../tenants/forest';
import { repairsFor } from '../tenants/inherit';
import { DECLARED_BY_LABEL, declaredBindings, declaredTenants } from '../tenants/organisation';
import { sharesOf } from '../tenants/quota';
import { tenantRecord } from '../tenants/record';
import { memberBinding, subjectsOf } from '../tenants/subjects';
import { Tree } from '../tenants/tree';
import { bindingChanges, withoutGains } from './bindings';
import { organisationObject, undeclaredRoles } from './export';
import { withUnstated } from './import';
import { specFaults, tryOrganisation, wantedTree } from './wanted';

function forestOf(entries, bindings = [], inheritRbac = true) {
  const forest = new Forest(new Store(), { inheritRbac });
  for (const { name } of entries) forest.namespaces.set({ metadata: { name, uid: name } });
  const tree = new Tree(entries.map((entry) => ({ uid: entry.name, declared: true, ...entry })));
  forest.stored.records.set(tenantRecord('tenants', { tree }));
  for (const binding of bindings) forest.bindings.set(binding);
  return forest;
}

const user = (name) => ({ kind: 'User', name });
const organisation = (spec) => ({ metadata: { name: 'a' }, spec });
const marked = (binding, marks) => ({ ...binding, metadata: { ...binding.metadata, ...marks } });
const HELM = { annotations: { 'meta.helm.sh/release-name': 'x' } };
const propagate = (key, value) => ({ annotations: { [`propagate.hnc.x-k8s.io/${key}`]: value } });

/** Makes the copies as the leader would, and then reads who has what from the bindings themselves. */
function settledAccess(forest) {
  for (const { name } of forest.tree.entries) {
    const { remove, put } = repairsFor(forest, name).bindings;
    for (const { metadata } of remove) forest.bindings.delete(metadata);
    for (const copy of put) forest.bindings.set(copy);
  }
  const grants = [...forest.bindings.values()].flatMap((binding) =>
    subjectsOf(binding).map((subject) => `${binding.metadata.namespace}|${keyOf(subject)}|${binding.roleRef.name}`),
  );
  return [...new Set(grants)].sort();
}

function applyMembers(forest, object) {
  for (const tenant of declaredTenants(object).values()) {
    const { missing, trimmed, emptied, surplus } = bindingChanges(forest, tenant.name, declaredBindings('a', tenant));
    for (const binding of [...missing, ...trimmed]) forest.bindings.set(binding);
    for (const { metadata } of [...emptied, ...surplus]) forest.bindings.delete(metadata);
  }
}

const NAMES = ['a', 'b', 'c', 'd'];
const anyPlace = fc.constantFrom(...NAMES);
const anyRole = fc.constantFrom('owner', 'viewer');
const anySubject = fc.constantFrom(user('ann'), user('ann'), user('bob'), user(' padded'), {
  kind: 'ServiceAccount',
  name: 'ci',
});
const anyMarks = fc.constantFrom(
  {},
  {},
  {},
  HELM,
  propagate('none', 'true'),
  propagate('none', 'false'),
  propagate('none', 'unreadable'),
  propagate('treeSelect', 'b'),
  propagate('treeSelect', '!c'),
  propagate('select', 'a.tree.hnc.x-k8s.io/depth=1'),
  { finalizers: ['example.com/stay'] },
  { ownerReferences: [{ kind: 'Widget', apiVersion: 'example.com/v1', name: 'w' }] },
);
/** Its name may be the one that Planedeck gives a member's binding, whoever is in it and whatever it refers to. */
const anyBinding = fc
  .record({
    namespace: anyPlace,
    role: anyRole,
    subject: anySubject,
    others: fc.oneof(fc.constant([]), fc.array(anySubject, { maxLength: 2 })),
    name: fc.constantFrom(undefined, undefined, 'x', 'y'),
    otherRole: fc.constantFrom(undefined, undefined, undefined, 'view', 'planedeck-editor'),
    labels: fc.constantFrom({}, { [DECLARED_BY_LABEL]: 'a' }),
    marks: anyMarks,
  })
  .map(({ namespace, role, subject, others, name, otherRole, labels, marks }) => {
    const { metadata, roleRef } = memberBinding(namespace, { namespace, ...subject }, role);
    return {
      metadata: { namespace, name: name ?? metadata.name, labels, ...marks },
      roleRef: { ...roleRef, name: otherRole ?? roleRef.name },
      subjects: [subject, ...others],
    };
  });
const anyForest = fc
  .tuple(fc.nat(), fc.nat(), fc.array(anyBinding, { maxLength: 14, size: 'max' }), fc.boolean())
  .map(([c, d, bindings, inheritRbac]) => () => {
    const parents = [undefined, 'a', NAMES[c % 2], NAMES[d % 3]];
    return forestOf(
      NAMES.map((name, at) => ({ name, parent: parents[at] })),
      bindings,
      inheritRbac,
    );
  });

describe('an export', () => {
  test("changes nobody's access when it is applied, whatever the bindings are", () => {
    const property = fc.property(anyForest, (build) => {
      const forest = build();
      const before = settledAccess(forest);
      const object = organisationObject(forest, 'a');
      expect(specFaults(object, 'kplane-cp-')).toEqual([]);
      expect(
        roleChanges(
          forest,
          tryOrganisation(forest, object, () => 0),
          NAMES,
        ),
      ).toEqual([]);
      applyMembers(forest, object);
      expect(settledAccess(forest)).toEqual(before);
    });
    fc.assert(property, { seed: 23, numRuns: 400 });
  });

  test.each([
    [{}, true],
    [propagate('all', 'true'), true],
    [HELM, false],
    [propagate('none', 'true'), false],
    [propagate('treeSelect', 'b'), false],
  ])('declares a member whose binding has %j: %s', (marks, isDeclared) => {
    const forest = forestOf([{ name: 'a' }], [marked(memberBinding('a', user('ann'), 'owner'), marks)]);
    const object = organisationObject(forest, 'a');
    expect([object.spec.members, undeclaredRoles(forest, object)]).toEqual(
      isDeclared ? [[{ ...user('ann'), role: 'owner' }], []] : [[], [expect.stringContaining('the user ann is owner')]],
    );
  });
});

describe('the roles in a plan', () => {
  const linesOf = (changes) =>
    changes
      .flatMap(({ type, grant, tenants }) => {
        const { role } = grant;
        const roleName = role.includes(' ') ? role.split(' ')[1] : `planedeck-${role}`;
        return tenants.map((tenant) => `${type} ${tenant}|${keyOf(grant)}|${roleName}`);
      })
      .sort();
  const difference = (before, after) => [
    ...after.filter((each) => !before.includes(each)).map((each) => `access-gained ${each}`),
    ...before.filter((each) => !after.includes(each)).map((each) => `access-lost ${each}`),
  ];

  test('are exactly those that applying an Organisation gives and takes', () => {
    const members = fc.array(
      fc.record({ name: fc.constantFrom('ann', 'bob'), kind: fc.constant('User'), role: anyRole }),
    );
    const property = fc.property(anyForest, members, members, (build, top, below) => {
      const forest = build();
      const before = settledAccess(forest);
      const object = organisation({ members: top, projects: [{ name: 'b', members: below }] });
      const planned = linesOf(
        roleChanges(
          forest,
          tryOrganisation(forest, object, () => 0),
          NAMES,
        ),
      );
      applyMembers(forest, object);
      expect(planned).toEqual(difference(before, settledAccess(forest)));
    });
    fc.assert(property, { seed: 23, numRuns: 200 });
  });

  test('include those in a project that is being created', () => {
    const forest = forestOf([{ name: 'a' }, { name: 'b', parent: 'a', uid: '', declared: undefined }]);
    const after = tryOrganisation(forest, organisation({ members: [{ ...user('ann'), role: 'owner' }] }), () => 0);
    expect(roleChanges(forest, after, after.reachOf('a'))).toMatchObject([{ tenants: ['a', 'b'] }]);
  });

  test("follow HNC's links too", () => {
    const forest = forestOf([{ name: 'a' }]);
    forest.namespaces.set({ metadata: { name: 'child', uid: 'child' } });
    forest.hierarchies.set({ metadata: { namespace: 'child', name: 'hierarchy' }, spec: { parent: 'a' } });
    const edit = { subject: user('ann'), bindings: [], leaving: [], joining: memberBinding('a', user('ann'), 'owner') };
    expect(memberChanges(forest, 'a', edit)).toMatchObject([{ type: 'access-gained', tenants: ['a', 'child'] }]);
  });

  test('are one effect each once they reach very many tenants', () => {
    const tenants = Array.from({ length: 20_001 }, (_, at) => `t${at}`);
    const changes = [{ type: 'access-gained', grant: { ...user('ann'), role: 'owner', source: 't0' }, tenants }];
    expect(roleEffects(forestOf([]), changes, { tenant: 't0', visibility: 'all' })).toMatchObject([
      { name: 't0', note: `The same goes for 20,000 more tenants. ${describeRole('owner')}` },
    ]);
  });
});

describe('trying an Organisation', () => {
  const SHOP = [
    { name: 'a', quota: 4 },
    { name: 'b', parent: 'a', quota: 3 },
    { name: 'c', parent: 'a', quota: 1 },
  ];
  const project = (name, quota, parent = undefined) => ({ name, quota, parent });
  const attempt = (entries, spec, used = {}) => {
    try {
      const { tree } = tryOrganisation(forestOf(entries), organisation(spec), (name) => used[name] ?? 0);
      return tree.entries.map(({ name, quota }) => `${name}=${quota}`).join(' ');
    } catch (error) {
      return `${error.details.field}: ${error.message}`;
    }
  };

  test.each([
    [
      'quota that moves between projects',
      SHOP,
      { quota: 4, projects: [project('c', 3), project('b', 1)] },
      {},
      /^a=4 b=1 c=3$/,
    ],
    ['a new project with the default share', [], { quota: 4, projects: [project('n')] }, {}, /^a=4 n=2$/],
    [
      'a quota below its use',
      SHOP,
      { quota: 4, projects: [project('b', 1)] },
      { b: 2 },
      /^spec.projects.0.quota: b needs a quota of at least 2/,
    ],
    ['projects that the file does not list', SHOP, { quota: 3 }, {}, /^spec.quota: a needs a quota of at least 4/],
    [
      'a default share, which comes out of what the others leave',
      [],
      { quota: 4, projects: [project('m'), project('n', 3)] },
      {},
      /^a=4 m=1 n=3$/,
    ],
    [
      'a limit above a project that has none',
      [{ name: 'a' }, { name: 'b', parent: 'a' }],
      { quota: 4 },
      {},
      /Give the project b a quota first/,
    ],
    [
      'growth beside a tenant that is over its limit',
      SHOP,
      { quota: 5, projects: [project('c', 2)] },
      { b: 4 },
      /b has 4 control planes and room for 3/,
    ],
    [
      'a move that fits only once it is done',
      [...SHOP, { name: 'd', parent: 'b', quota: 3 }],
      { quota: 4, projects: [project('b', 1), project('c', 3), project('d', 3, 'c')] },
      {},
      /^a=4 b=1 c=3 d=3$/,
    ],
    [
      'a project that changes places with its parent',
      [...SHOP, { name: 'd', parent: 'b', quota: 2 }],
      { quota: 4, projects: [project('d', 3), project('b', 2, 'd')] },
      {},
      /^a=4 b=2 c=1 d=3$/,
    ],
    [
      'growth that a project outside the file leaves no room for',
      SHOP,
      { quota: 4, projects: [project('c', 2)] },
      {},
      /^spec.projects.0.quota: a can spare 1/,
    ],
  ])('%s', (_, entries, spec, used, expected) => expect(attempt(entries, spec, used)).toMatch(expected));
});

describe('the wanted tree', () => {
  const NOW = new Date(0);
  const wanted = (forest, present, spec) => wantedTree(forest, present, organisation(spec), () => 0, NOW);
  /** Projects in any order and shape, each with its own share and enough for those below it. */
  const anySpec = fc
    .tuple(fc.shuffledSubarray(['b', 'c', 'd', 'e', 'f'], { minLength: 5 }), fc.infiniteStream(fc.nat(20)))
    .map(([names, numbers]) => {
      const all = ['a', ...names].map((name) => ({ name, quota: numbers.next().value % 3 }));
      for (let at = all.length - 1; at > 0; at--) {
        const parent = all[numbers.next().value % at];
        all[at].parent = parent.name;
        parent.quota += all[at].quota;
      }
      return all;
    });
  const specOf = ([{ quota }, ...projects]) => ({ quota, projects });

  test('is reached from any tree that fits, whenever it fits itself, and is then left alone', () => {
    const property = fc.property(anySpec, anySpec, (first, second) => {
      const forest = forestOf(first);
      const tree = wanted(forest, new Tree(forest.tree.entries), specOf(second));
      for (const entry of second) expect(tree.get(entry.name)).toMatchObject(entry);
      expect(wanted(forest, tree, specOf(second))).toBe(tree);
    });
    fc.assert(property, { seed: 24, numRuns: 300 });
  });

  test('is refused, or has no cycle and spends no quota twice, when some projects are not listed', () => {
    const property = fc.property(anySpec, anySpec, fc.integer({ min: 1, max: 5 }), (first, second, listed) => {
      const forest = forestOf(first);
      let tree;
      try {
        tree = wanted(forest, new Tree(forest.tree.entries), specOf(second.slice(0, listed)));
      } catch (error) {
        return void expect(error.code).toBe('QuotaExceeded');
      }
      expect(tree.subtree('a')).toHaveLength(6);
      for (const { name, quota } of tree.entries) expect(sharesOf(tree, name)).toBeLessThanOrEqual(quota);
    });
    fc.assert(property, { seed: 24, numRuns: 300 });
  });

  const reservedAt = { 'planedeck.dev/reserved-at': NOW.toISOString() };
  test.each([
    ['stays while it is listed', [{ name: 'n' }], undefined, ''],
    ['ends once it is not', [], undefined, undefined],
    ['stays if its namespace has been made', [], { annotations: reservedAt }, ''],
    ["does not take someone else's namespace", [{ name: 'n' }], {}, 'Conflict'],
    ['takes it with adopt', [{ name: 'n', adopt: true }], {}, 'found'],
  ])('a reservation %s', (_, projects, namespace, outcome) => {
    const forest = forestOf([{ name: 'a' }]);
    const reserved = wanted(forest, new Tree(forest.tree.entries), { projects: [{ name: 'n' }] });
    if (namespace) forest.namespaces.set({ metadata: { name: 'n', uid: 'found', ...namespace } });
    const uid = () => wanted(forest, reserved, { projects }).get('n')?.uid;
    if (outcome === 'Conflict') expect(uid).toThrow('exists already');
    else expect(uid()).toBe(outcome);
  });
});

test('the first step with members removes and lowers, and gives nothing', () => {
  const bindings = (roles) =>
    declaredBindings('a', {
      name: 'a',
      members: Object.entries(roles).map(([name, role]) => ({ ...user(name), role })),
    });
  const forest = forestOf([{ name: 'a' }], bindings({ gone: 'owner', lowered: 'owner', raised: 'viewer' }));
  expect(withoutGains(forest, 'a', bindings({ lowered: 'reader', raised: 'owner', joined: 'viewer' }))).toEqual(
    bindings({ lowered: 'reader', raised: 'viewer' }),
  );
});

test('a field that a spreadsheet has no column for keeps its value, and an empty cell does not', () => {
  const details = { displayName: 'Old', contact: '#old', costCentre: 'CC-1' };
  const forest = forestOf([
    { name: 'a', quota: 4, details },
    { name: 'b', parent: 'a', details },
    { name: 'c', parent: 'b', details },
  ]);
  const given = organisation({ projects: [{ name: 'b', displayName: 'New' }, { name: 'c' }] });
  expect(withUnstated(given, ['quota', 'parent', 'contact'], forest).spec).toEqual({
    quota: 4,
    contact: '#old',
    projects: [
      { name: 'b', displayName: 'New', contact: '#old' },
      { name: 'c', parent: 'b' },
    ],
  });
});
