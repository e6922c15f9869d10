import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { structuralSchema } from './crd';
import { ownCrds } from '../install/crds';
import { hasField, inScope, onlyIn, splitByScope } from './scope';

const leaf = z.strictObject({
  both: z.string(),
  wide: onlyIn('Cluster', z.string()),
  narrow: onlyIn('Namespaced', z.string()).describe('Described after it was marked.').optional(),
});
const schema = z.object({
  nested: z.object({ leaf }).optional(),
  list: z.array(leaf).max(2).meta({ 'x-kubernetes-list-type': 'atomic' }),
  map: z.record(z.string(), leaf),
});
const full = { both: 'b', wide: 'w', narrow: 'n' };

describe.each([
  ['Cluster', 'narrow', { both: 'b', wide: 'w' }, ['both', 'wide']],
  ['Namespaced', 'wide', { both: 'b', narrow: 'n' }, ['both']],
])('in %s scope', (scope, foreign, own, required) => {
  it('a marked field leaves the CRD and its required list, in objects, arrays and maps', () => {
    const { nested, list, map } = structuralSchema(inScope(schema, scope)).properties;
    for (const part of [nested.properties.leaf, list.items, map.additionalProperties])
      expect([Object.keys(part.properties), part.required]).toEqual([Object.keys(own), required]);
    expect(list).toMatchObject({ maxItems: 2, 'x-kubernetes-list-type': 'atomic' });
  });

  it('validation refuses it, does not ask for it, and keeps its other checks', () => {
    const accepts = (list) => inScope(schema, scope).safeParse({ list, map: {} }).success;
    expect([[own], [full], [own, own, own]].map(accepts)).toEqual([true, false, false]);
  });

  it('a form is told that it is absent', () => {
    const has = (field) => ['nested.leaf', 'list.0', 'map.any'].map((at) => hasField(schema, scope, `${at}.${field}`));
    expect([has(foreign), has('both')]).toEqual([Array(3).fill(false), Array(3).fill(true)]);
  });

  it('a copy says what it drops', () => {
    const { kept, foreign: dropped } = splitByScope(
      schema,
      { list: [full], map: { a: full }, future: { wide: 1 } },
      scope,
    );
    expect(kept).toEqual({ list: [own], map: { a: own }, future: { wide: 1 } });
    expect(dropped).toEqual(['list.0', 'map.a'].map((at) => ({ path: `${at}.${foreign}`, value: full[foreign] })));
  });
});

it('the two blueprint CRDs differ in the marked fields alone', () => {
  const paths = (node, at = '') =>
    Object.entries((node.items ?? node).properties ?? {}).flatMap(([key, child]) => [
      at + key,
      ...paths(child, `${at}${key}.`),
    ]);
  const [namespaced, cluster] = ownCrds().map(({ spec }) => paths(spec.versions[0].schema.openAPIV3Schema));
  expect(namespaced.filter((path) => !cluster.includes(path))).toEqual(['spec.shareWithDescendants']);
  expect(cluster.filter((path) => !namespaced.includes(path) && !path.startsWith('spec.namespaceSelector.'))).toEqual([
    'spec.namespaceSelector',
    'spec.controlPlane.registration.kubeconfigSecretRef.namespace',
    'spec.variants.registration.kubeconfigSecretRef.namespace',
  ]);
});
