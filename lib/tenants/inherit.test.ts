import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Store } from '../kube/store';
import { exclusionOf, managerOf, parseManagerRule, sourceOf } from './copies';
import { Forest } from './forest';
import { inheritanceOf, repairsFor } from './inherit';
import { previewAdoption, refuseCycle, rightToLeave } from './placement';
import { tenantRecord } from './record';
import { memberBinding } from './subjects';
import { Tree } from './tree';

const treeOf = (parents) => new Tree(Object.entries(parents).map(([name, parent]) => ({ name, uid: name, parent })));
const CHAIN = { org: undefined, team: 'org', app: 'team' };

function forestOf(parents, objects = [], options = { inheritRbac: true }) {
  const forest = new Forest(new Store(), options);
  for (const name of Object.keys(parents)) forest.namespaces.set({ metadata: { name, uid: name } });
  forest.stored.records.set(tenantRecord('tenants', { tree: treeOf(parents) }));
  for (const object of objects) (object.roleRef ? forest.bindings : forest.roles).set(object);
  return forest;
}

const role = (namespace, name, metadata = {}) => ({
  metadata: { namespace, name, ...metadata },
  rules: [{ apiGroups: [''], resources: [namespace], verbs: ['get'] }],
});
const binding = (namespace, name, to, metadata = {}) => ({
  metadata: { namespace, name, ...metadata },
  roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: to },
  subjects: [{ kind: 'ServiceAccount', name: 'ci' }],
});
const member = (namespace, name, as = 'owner') => memberBinding(namespace, { kind: 'User', name }, as);
const HELM = { annotations: { 'meta.helm.sh/release-name': 'x' } };
const NONE = { annotations: { 'propagate.hnc.x-k8s.io/none': 'true' } };

function settle(forest, namespace) {
  let writes = 0;
  for (const [kind, { remove, put }] of Object.entries(repairsFor(forest, namespace))) {
    for (const { metadata } of remove) forest[kind].delete(metadata);
    for (const copy of put) forest[kind].set(copy);
    writes += remove.length + put.length;
  }
  return writes;
}

const copiesIn = (forest, namespace) => {
  const { roles, bindings } = inheritanceOf(forest, namespace);
  return [...roles, ...bindings].map((copy) => `${sourceOf(copy)}/${copy.metadata.name}`);
};

describe('what the lowest of three inherits', () => {
  test.each([
    ['a Role and its binding', [role('org', 'r'), binding('org', 'b', 'r')], ['org/r', 'org/b']],
    ['nothing that it shadows', [role('org', 'r'), binding('org', 'b', 'r'), role('app', 'r')], []],
    [
      'the nearer Role, without the further binding',
      [role('org', 'r'), binding('org', 'b', 'r'), role('team', 'r')],
      ['team/r'],
    ],
    ["a binding to its own namespace's copy", [role('org', 'r'), binding('team', 'b', 'r')], ['org/r', 'team/b']],
    ["no binding to another tool's Role", [role('org', 'r', HELM), binding('org', 'b', 'r')], []],
    [
      'no binding to a Role that stays behind',
      [role('org', 'r'), role('team', 'r', NONE), binding('team', 'b', 'r')],
      ['org/r'],
    ],
    ['no binding to a Role that is missing', [binding('org', 'b', 'r'), role('team', 'r')], ['team/r']],
    [
      "no member that is another tool's",
      [{ ...member('org', 'a'), metadata: { namespace: 'org', name: 'm', ...HELM } }],
      [],
    ],
  ])('%s', (_, objects, expected) => expect(copiesIn(forestOf(CHAIN, objects), 'app')).toEqual(expected));

  test('only members without --inherit-rbac', () => {
    const forest = forestOf(CHAIN, [role('org', 'r'), binding('org', 'b', 'r'), member('org', 'ann')], {});
    expect(copiesIn(forest, 'app')).toEqual([
      expect.stringMatching(/^org\/planedeck:inherited:org:planedeck-owner:ann-/),
    ]);
  });

  test("the original's service account, never its own of that name", () => {
    const [copy] = inheritanceOf(forestOf(CHAIN, [role('org', 'r'), binding('org', 'b', 'r')]), 'app').bindings;
    expect(copy.subjects).toEqual([{ kind: 'ServiceAccount', name: 'ci', namespace: 'org' }]);
  });

  test('nothing from a namespace made again under its name, and nothing if it is itself one', () => {
    const forest = forestOf(CHAIN, [role('org', 'top'), role('team', 'middle')]);
    forest.namespaces.set({ metadata: { name: 'team', uid: 'another' } });
    expect([copiesIn(forest, 'app'), copiesIn(forest, 'team')]).toEqual([['org/top'], []]);
  });

  test("nothing across a link of HNC's", () => {
    const forest = forestOf(CHAIN, [role('org', 'top'), role('team', 'middle')]);
    forest.hierarchies.set({ metadata: { namespace: 'team', name: 'hierarchy' }, spec: { parent: 'org' } });
    expect([copiesIn(forest, 'app'), copiesIn(forest, 'team')]).toEqual([['team/middle'], []]);
  });
});

test("a member's copy is repaired whatever marks it is given", () => {
  const forest = forestOf(CHAIN, [member('org', 'ann')]);
  settle(forest, 'team');
  const [copy] = forest.bindingsIn('team');
  const labels = { 'hnc.x-k8s.io/inherited-from': 'x' };
  forest.bindings.set({ ...copy, metadata: { ...copy.metadata, ...HELM, labels }, subjects: [] });
  settle(forest, 'team');
  expect(forest.bindingsIn('team')).toEqual([copy]);
});

test('in any tree, one pass settles, originals are untouched, and a copied binding means the same Role', () => {
  const names = ['a', 'b', 'c', 'd'];
  const [place, word, marks] = [
    fc.constantFrom(...names),
    fc.constantFrom('x', 'y'),
    fc.constantFrom({}, {}, HELM, NONE),
  ];
  const object = fc.oneof(
    fc.tuple(place, word, marks).map((args) => role(...args)),
    fc.tuple(place, word, word, marks).map((args) => binding(...args)),
  );
  const shape = fc.tuple(fc.nat(), fc.nat(), fc.nat(), fc.nat());
  const property = fc.property(shape, fc.array(object, { maxLength: 14, size: 'max' }), (picks, objects) => {
    const forest = forestOf(
      Object.fromEntries(names.map((name, at) => [name, at ? names[picks[at] % at] : undefined])),
      objects,
    );
    const all = () => [...forest.roles.values(), ...forest.bindings.values()];
    const originals = all();
    for (const name of names) settle(forest, name);
    expect(names.map((name) => settle(forest, name))).toEqual([0, 0, 0, 0]);
    expect(all().filter((each) => !sourceOf(each))).toEqual(originals);
    for (const copy of [...forest.bindings.values()].filter(sourceOf)) {
      const rulesIn = (namespace) => forest.roles.get({ namespace, name: copy.roleRef.name }).rules;
      expect(rulesIn(copy.metadata.namespace)).toEqual(rulesIn(sourceOf(copy)));
    }
  });
  fc.assert(property, { seed: 6, numRuns: 500 });
});

const owned = (kind, apiVersion, name = 'owner') => ({ ownerReferences: [{ kind, apiVersion, name }] });

test.each([
  [{ annotations: { 'rbac.crossplane.io/aggregated-by-crossplane': 'true' } }, 'Crossplane'],
  [{ name: 'crossplane-edit', ...owned('Namespace', 'v1') }, 'Crossplane'],
  [{ annotations: { 'argocd.argoproj.io/tracking-id': 'app:rbac.authorization.k8s.io/Role:ns/r' } }, 'Argo CD'],
  [{ annotations: { 'argocd.argoproj.io/tracking-id': 'app:rbac.authorization.k8s.io/Role:other/r' } }, undefined],
  [{ labels: { 'app.kubernetes.io/instance': 'app' } }, undefined],
  [{ labels: { 'helm.toolkit.fluxcd.io/name': 'x' }, ...HELM }, 'Flux'],
  [{ labels: { 'app.kubernetes.io/managed-by': 'Helm' } }, 'Helm'],
  [{ labels: { 'app.kubernetes.io/managed-by': 'planedeck' } }, undefined],
  [{ labels: { 'cattle.io/creator': 'norman' } }, 'Rancher'],
  [{ labels: { 'cattle.io/creator': 'someone' } }, undefined],
  [{ annotations: { 'openshift.io/description': '' } }, 'OpenShift'],
  [owned('Tenant', 'capsule.clastix.io/v1beta2'), 'Capsule'],
  [owned('Widget', 'example.com/v1', 'w'), 'Widget w'],
  [{ labels: { 'generate.kyverno.io/policy-name': 'x' } }, 'Kyverno'],
])('%j is managed by %s', (metadata, tool) =>
  expect(
    managerOf(role('ns', 'r', metadata), [parseManagerRule('Kyverno=label:generate.kyverno.io/policy-name')]),
  ).toBe(tool),
);

test.each(['Kyverno', '=label:a', 'A=field:a', 'A=label:', 'A=label:a b', 'A=owner:Kind=x'])(
  '%s is not a rule',
  (text) => expect(() => parseManagerRule(text)).toThrow('TOOL=label:KEY'),
);

test.each([
  [{ none: 'true' }, false],
  [{ none: 'False' }, true],
  [{ none: 'yes' }, false],
  [{ all: 'true' }, true],
  [{ all: 'true', none: 'false' }, false],
  [{ treeSelect: 'team' }, true],
  [{ treeSelect: 'other' }, false],
  [{ treeSelect: 'org, !team' }, false],
  [{ treeSelect: '!other, !another' }, true],
  [{ treeSelect: 'org, team' }, false],
  [{ select: 'env=prod' }, true],
  [{ select: 'env notin (prod)' }, false],
  [{ select: 'env!=dev' }, false],
  [{ select: 'org.tree.hnc.x-k8s.io/depth=2' }, true],
  [{ select: 'forged.tree.hnc.x-k8s.io/depth' }, false],
  [{ select: '(((' }, false],
])('%j propagates: %s', (given, expected) => {
  const annotations = Object.fromEntries(
    Object.entries(given).map(([key, value]) => [`propagate.hnc.x-k8s.io/${key}`, value]),
  );
  const labels = { env: 'prod', 'forged.tree.hnc.x-k8s.io/depth': '1' };
  expect(!exclusionOf(role('org', 'r', { annotations }), { line: ['app', 'team', 'org'], labels })).toBe(expected);
});

describe('moving', () => {
  const parents = { ...CHAIN, sibling: 'team', branch: 'org', other: undefined };

  test.each([
    ['app', 'sibling', 'team'],
    ['app', 'branch', 'org'],
    ['app', 'other', 'org'],
    ['app', undefined, 'org'],
    ['other', 'app', undefined],
  ])('%s under %s needs rights in %s', (name, parent, judge) =>
    expect(rightToLeave(treeOf(parents), name, parent)?.namespace).toBe(judge),
  );

  test.each(['org', 'app'])('org under %s is a cycle', (parent) =>
    expect(() => refuseCycle(treeOf(parents), 'org', parent)).toThrow('cycle'),
  );

  test('shows who gains and loses, and a clash in a project', () => {
    const members = [
      member('org', 'old'),
      member('org', 'both'),
      member('other', 'both'),
      member('other', 'new', 'viewer'),
    ];
    const forest = forestOf(parents, [...members, role('other', 'r'), role('app', 'r')]);
    const after = treeOf({ ...parents, team: 'other' });
    expect(previewAdoption(forest, forest.tree, after, 'team')).toEqual({
      gains: [{ kind: 'User', name: 'new', role: 'viewer', source: 'other' }],
      losses: [{ kind: 'User', name: 'old', role: 'owner', source: 'org' }],
      objects: expect.arrayContaining([
        { kind: 'Role', name: 'r', namespace: 'app', action: 'conflict', shadows: 'other' },
      ]),
    });
  });
});
