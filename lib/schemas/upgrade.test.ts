import { expect, test } from 'vitest';
import { digest } from '../digest';
import { crdState, REVISION_ANNOTATION, upgradedCrd } from './crd';
import { ownCrds } from '../install/crds';

const [wanted] = ownCrds();
const fieldsOf = (crd) => crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
const marked = (revision) => (crd) => (crd.metadata.annotations = { [REVISION_ANNOTATION]: revision });
const lacking = (crd) => delete fieldsOf(crd).description;
const extended = (crd) => (fieldsOf(crd).variants.items.properties.extra = { type: 'string' });

function changed(...edits) {
  const crd = structuredClone(wanted);
  for (const edit of edits) edit(crd);
  return crd;
}

test('a change to the CRDs comes with a new revision: raise REVISION, and add its digest here', () => {
  const digests = {
    1: '6788652e4eb9f397',
    2: 'da1c96eef21f3020',
    3: '3e1026b6a95095a2',
    4: '5828a582510c72ab',
    5: '4141b6f1471d4efb',
    6: 'abf12523af6c74e4',
  };
  const specs = ownCrds().map(({ spec }) => spec);
  expect(digest(JSON.stringify(specs)).slice(0, 16)).toBe(digests[wanted.metadata.annotations[REVISION_ANNOTATION]]);
});

test.each([
  ['none', undefined, 'missing'],
  ['the same', changed(), 'current'],
  ['one from before revisions were marked', changed((crd) => delete crd.metadata.annotations), 'outdated'],
  ["one with an admin's own field", changed(extended), 'current'],
  ['one that lacks a field', changed(lacking), 'outdated'],
  ['an earlier revision', changed(marked('0')), 'outdated'],
  ['a later revision, whatever it lacks', changed(marked('1000'), lacking), 'newer'],
  ['a revision that is no number', changed(marked('2027.a'), lacking), 'newer'],
  ['one with another version', changed((crd) => crd.spec.versions.push({ name: 'v1' })), 'newer'],
])('%s', (_, installed, expected) => {
  expect(crdState(installed, wanted)).toBe(expected);
});

test('an upgrade adds what is lacking, and keeps every field, label and annotation', () => {
  const metadata = { labels: { a: 'b' }, annotations: { c: 'd' }, resourceVersion: '7' };
  const installed = changed(lacking, extended, (crd) => Object.assign(crd.metadata, metadata));
  const upgraded = upgradedCrd(installed, wanted);
  expect(upgraded.spec).toEqual(changed(extended).spec);
  expect(upgraded.metadata).toMatchObject(metadata);
  expect(crdState(upgraded, wanted)).toBe('current');
});
