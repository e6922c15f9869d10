import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Store } from '../kube/store';
import { copyBinding } from './copies';
import { Forest } from './forest';
import { inheritanceOf } from './inherit';
import { memberBinding } from './subjects';
import { allowanceOf, quotaObject } from './quota';
import { rebuiltEntries } from './rebuild';
import { Tree } from './tree';

const NONE = new Tree([]);

/** The cluster as the reconciler leaves it for this tree, in which every tenant has an owner. */
function clusterOf(tree, { annotated = true } = {}) {
  const forest = new Forest(new Store());
  for (const { name, uid } of tree.entries) {
    forest.namespaces.set({ metadata: { name, uid } });
    forest.bindings.set(memberBinding(name, { kind: 'User', name }, 'owner'));
  }
  for (const { name, parent = '' } of tree.entries) {
    for (const copy of inheritanceOf(forest, name, tree).bindings) forest.bindings.set(copy);
    const limit = allowanceOf(tree, name);
    if (limit !== undefined)
      forest.quotas.set(quotaObject(name, limit, annotated ? { 'planedeck.dev/parent': parent } : undefined));
  }
  return forest;
}

/** Each tenant's parent is an earlier one, and its quota covers its projects'. */
const trees = fc.array(fc.tuple(fc.nat(), fc.nat(9), fc.boolean()), { minLength: 2, maxLength: 12 }).map((rows) => {
  const entries = [];
  for (const [index, [pick, own, isLimited]] of rows.entries()) {
    const parent = entries[pick % (index || 1)];
    const quota = isLimited || parent?.quota !== undefined ? own : undefined;
    entries.push({ name: `t${index}`, uid: `u${index}`, parent: parent?.name, quota, adopted: true });
  }
  for (const entry of entries.toReversed()) {
    const above = entries.find(({ name }) => name === entry.parent);
    if (above?.quota !== undefined) above.quota += entry.quota;
  }
  return new Tree(entries);
});

test.each([true, false])('a lost tree is rebuilt as it was (quotas name their parent: %s)', (annotated) => {
  const property = fc.property(trees, (tree) => {
    expect(new Set(rebuiltEntries(clusterOf(tree, { annotated }), NONE))).toEqual(new Set(tree.entries));
  });
  fc.assert(property, { seed: 15 });
});

test('a forged copy leads to no share of a quota, and a namespace that left stays out', () => {
  const tree = new Tree([{ name: 'acme', uid: 'a', quota: 5 }]);
  const forest = clusterOf(tree);
  forest.namespaces.set({ metadata: { name: 'stranger', uid: 's' } });
  forest.bindings.set(copyBinding(forest.bindingsIn('acme')[0], 'stranger'));
  expect(rebuiltEntries(forest, tree)).toEqual([]);
  expect(rebuiltEntries(forest, tree.retiring('acme', 'a'))).toEqual([]);
});
