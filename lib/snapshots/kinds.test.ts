import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sortedJson } from '../json';
import { explainRefusal, isTransient, verdictOn } from './differences';
import { ruleOf } from './kinds';
import { Needs } from './needs';
import { fitted, held, released } from './objects';
import { withOwners } from './ownership';
import { canonicalText, differingPaths } from './values';

const object = (more = {}, metadata = {}) => ({ metadata: { name: 'it', ...metadata }, ...more });
const by = (manager, fieldsV1) => ({ managedFields: [{ manager, fieldsV1 }] });
const child = {
  ownerReferences: [{ apiVersion: 'apps/v1', kind: 'ReplicaSet', name: 'a', uid: '1', controller: true }],
};
const volume = (phase, name, uid) => object({ spec: { claimRef: { name, uid } }, status: { phase } });
const finished = { conditions: [{ type: 'Complete', status: 'True' }] };

test.each([
  ['a new volume', volume('Bound', 'a', 'old'), undefined, { name: 'a' }],
  ['a bound volume', volume('Bound', 'a', 'old'), volume('Bound', 'a', 'new'), { name: 'a', uid: 'new' }],
  ['a volume released since', volume('Bound', 'a', 'old'), volume('Released', 'a', 'old'), { name: 'a' }],
  ['a released volume', volume('Released', 'a', 'old'), undefined, { name: 'a', uid: 'old' }],
  ['a volume bound since', object({ spec: {} }), volume('Bound', 'b', 'new'), { name: 'b', uid: 'new' }],
])('the claimRef of %s', (_, saved, live, claimRef) =>
  expect(fitted('persistentvolumes', saved, live).spec).toEqual({ claimRef }),
);

test('a volume is not taken from another claim', () => {
  const against = (phase) => ruleOf('persistentvolumes').obstacle(volume('Bound', 'a', '1'), volume(phase, 'b', '2'));
  expect([against('Bound'), against('Released')]).toEqual([expect.stringContaining('claim b is using it'), undefined]);
});

test.each([
  ['pods', object({ spec: { nodeName: 'n', priority: 5 } }), undefined, {}],
  [
    'pods',
    object({ spec: { nodeName: 'n' } }, by('me', { 'f:spec': { 'f:nodeName': {} } })),
    undefined,
    { nodeName: 'n' },
  ],
  ['pods', object({ spec: { nodeName: 'n' } }), object({ spec: { nodeName: 'm' } }), { nodeName: 'm' }],
  ['services', object({ spec: { clusterIP: 'a' } }), object({ spec: { clusterIP: 'b' } }), { clusterIP: 'b' }],
  ['services', object({ spec: { clusterIP: 'None' } }), object({ spec: { clusterIP: 'b' } }), { clusterIP: 'None' }],
  ['persistentvolumeclaims', object({ spec: {} }), object({ spec: { volumeName: 'v' } }), { volumeName: 'v' }],
  ['jobs.batch', object({ spec: { selector: {} } }), undefined, {}],
  [
    'jobs.batch',
    object({ spec: { selector: {}, manualSelector: true } }),
    undefined,
    { selector: {}, manualSelector: true },
  ],
])('%s %j, over %j, gets the spec %j', (type, saved, live, spec) =>
  expect(fitted(type, saved, live).spec).toEqual(spec),
);

test('a finished Job is held until it is released, and a Job that has started keeps its own status', () => {
  const job = object({ spec: { suspend: false }, status: finished }, { annotations: { a: 'b' } });
  expect(held('jobs.batch', job, job).spec.suspend).toBe(true);
  expect(released('jobs.batch', job, held('jobs.batch', job, job))).toEqual(job);
  expect(fitted('jobs.batch', job, object({ status: { startTime: 'now' } })).status).toEqual({ startTime: 'now' });
});

test('only a Pod that a controller made is left to it', () => {
  const isDerived = (manager) => ruleOf('pods').isDerived(object({}, { ...child, ...by(manager, { 'f:spec': {} }) }));
  expect([isDerived('kube-controller-manager'), isDerived('kubectl')]).toEqual([true, false]);
});

test("managedFields follow an owner's new UID", () => {
  const fields = (uid) => by('me', { 'f:metadata': { 'f:ownerReferences': { [`k:{"uid":"${uid}"}`]: {} } } });
  const owner = { ...child.ownerReferences[0], uid: '2' };
  expect(withOwners(object({}, { ...child, ...fields('1') }), [owner]).metadata).toMatchObject(fields('2'));
});

test('a chosen account brings its own bindings and their roles, and none that binds a person', () => {
  const needs = new Needs();
  const account = { kind: 'ServiceAccount', namespace: 'app', name: 'it' };
  needs.add('serviceaccounts', object({}, { namespace: 'app' }), true);
  for (const [name, subjects] of Object.entries({ own: [account], shared: [account, { kind: 'User', name: 'ada' }] })) {
    const binding = object({ subjects, roleRef: { kind: 'ClusterRole', name } }, { name });
    needs.add('clusterrolebindings.rbac.authorization.k8s.io', binding, false);
  }
  expect([...needs.all()].filter((item) => item.includes('rbac')).map((item) => item.split(' ')[1])).toEqual([
    'own',
    'own',
  ]);
});

const replicas = (count, metadata = {}) => object({ spec: { replicas: count } }, metadata);
const scaledBy = (manager) => by(manager, { 'f:spec': { 'f:replicas': {} } });
test.each([
  ['gained a label', replicas(1), replicas(1, { labels: { a: 'b' } }), false],
  ['was scaled by an autoscaler', replicas(1), replicas(2, scaledBy('kube-controller-manager')), false],
  ['was scaled by its owner', replicas(1, child), replicas(2, child), false],
  ['was scaled by hand', replicas(1), replicas(2, scaledBy('kubectl')), true],
  ['lost its owner', replicas(1, child), replicas(1), true],
  ['was deleted', replicas(1), undefined, true],
  [
    'had finished and outlived its TTL',
    object({ spec: { ttlSecondsAfterFinished: 0 }, status: finished }),
    undefined,
    false,
  ],
])('whether an object that %s differs', (_, saved, live, differs) =>
  expect(verdictOn('jobs.batch', saved, live).difference !== undefined).toBe(differs),
);

test.each([
  [504, 'Timeout', true, 'Restore again'],
  [500, 'failed calling webhook "a.example.com": dial tcp', true, 'Bring its backend back'],
  [403, 'exceeded quota: all', false, 'Raise the quota'],
  [400, 'admission webhook "a" denied the request: hunter2', false, 'Change or remove the rule'],
  [422, 'data: field is immutable', false, 'Delete it'],
])('a Secret that gets %i %s', (status, message, passes, advice) => {
  const refusal = { status, reason: '', message };
  expect([isTransient(refusal), explainRefusal('secrets', refusal)]).toEqual([passes, expect.stringContaining(advice)]);
  expect(explainRefusal('secrets', refusal)).not.toContain(message);
});

test('two values differ just when their JSON does, at any depth', () => {
  const value = fc.jsonValue({ maxDepth: 2, stringUnit: fc.constantFrom('a', ',', '"', '1') });
  fc.assert(
    fc.property(value, value, (a, b) => {
      const isSame = sortedJson(a) === sortedJson(b);
      expect([canonicalText(a) === canonicalText(b), differingPaths(a, b).length === 0]).toEqual([isSame, isSame]);
    }),
    { seed: 26 },
  );
  const deep = (leaf) => JSON.parse(`${'{"a":'.repeat(9000)}${leaf}${'}'.repeat(9000)}`);
  expect([differingPaths(deep(1), deep(1)).length, differingPaths(deep(1), deep(2)).length]).toEqual([0, 1]);
});
