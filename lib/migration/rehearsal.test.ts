import { expect, test } from 'vitest';
import { kplaneCrds } from '../schemas/crd';
import { layoutOf } from './layout';
import { trialsOf, untried } from './rehearsal';

const endpoint = (name, metadata = {}, spec = {}) => ({
  kind: 'ControlPlaneEndpoint',
  metadata: { name, ...metadata },
  spec,
});
const [a, b] = [endpoint('a'), endpoint('b')];

test.each([
  ['cluster-scoped', 'Cluster', [a]],
  ['already namespaced', 'Namespaced', []],
])('the trials of a kind that is %s', (_, scope, trials) => {
  const from = { ...layoutOf([a, b]), crds: kplaneCrds(scope) };
  expect(trialsOf({ from, to: layoutOf([endpoint('a', { namespace: 'acme' }), b]) })).toEqual(trials);
});

test.each([
  ['nothing has changed', [a, b], 'same', []],
  ['an object was made', [a, b, endpoint('c')], 'same', ['c']],
  ['a spec was edited', [a, endpoint('b', {}, { endpoint: 'https://b' })], 'same', ['b']],
  ['a finalizer was added', [endpoint('a', { finalizers: ['example.com/audit'] }), b], 'same', ['a']],
  ['the admission rules have changed', [a, b], 'stricter', ['a', 'b']],
  ['the admission rules can no longer be read', [a, b], undefined, ['a', 'b']],
])('what is tried again when %s', (_, trials, admission, names) => {
  const again = untried({ trials, admission }, { trials: structuredClone([a, b]), admission: 'same' });
  expect(again.map(({ metadata }) => metadata.name)).toEqual(names);
});

test.each([
  ['there was no rehearsal', undefined],
  ['the admission rules could be read neither time', { trials: [a], admission: undefined }],
])('everything is tried when %s', (_, earlier) => {
  expect(untried({ trials: [a], admission: undefined }, earlier)).toEqual([a]);
});
