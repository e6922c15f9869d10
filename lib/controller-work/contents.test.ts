import fc from 'fast-check';
import { expect, test } from 'vitest';
import { foundOf, isEmpty, startEffects, workIn } from './contents';

const kind = (group, kind, scope = 'Namespaced') => ({ group, kind, plural: `${kind.toLowerCase()}s`, scope });
const KINDS = {
  Namespace: kind('', 'Namespace', 'Cluster'),
  Node: kind('', 'Node', 'Cluster'),
  ConfigMap: kind('', 'ConfigMap'),
  ServiceAccount: kind('', 'ServiceAccount'),
  Pod: kind('', 'Pod'),
  Job: kind('batch', 'Job'),
  CronJob: kind('batch', 'CronJob'),
};
const deletionTimestamp = '2030-01-01T00:00:00Z';

/** An object's UID is its name. */
function object(kind, key, { owners = [], spec = undefined, status = undefined, ...metadata } = {}) {
  const [name, namespace] = key.split('/').reverse();
  const ownerReferences = owners.map((each) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    name: each,
    uid: each,
    ...(each.kind && each),
  }));
  return foundOf(KINDS[kind], { metadata: { namespace, name, uid: name, ownerReferences, ...metadata }, spec, status });
}
const contents = (objects, unlisted = []) => ({ kinds: Object.values(KINDS), objects, unlisted });
const done = { conditions: [{ type: 'Complete', status: 'True' }] };

test.each([
  ['nothing of a sound control plane', [object('ConfigMap', 'a/x'), object('ConfigMap', 'a/y', { owners: ['x'] })], []],
  [
    'a Terminating namespace whole',
    [object('Namespace', 'a', { deletionTimestamp }), object('ConfigMap', 'a/x'), object('ConfigMap', 'b/y')],
    ['a', 'a/x'],
  ],
  [
    'an orphan and its dependents',
    [object('ConfigMap', 'a/x', { owners: ['gone'] }), object('Pod', 'a/y', { owners: ['x'] })],
    ['a/x', 'a/y'],
  ],
  [
    'nothing that has one owner left',
    [object('ConfigMap', 'a/x'), object('Pod', 'a/y', { owners: ['x', 'gone'] })],
    [],
  ],
  [
    'what names an owner in another namespace',
    [object('ConfigMap', 'a/x'), object('Pod', 'b/y', { owners: ['x'] })],
    ['b/y'],
  ],
  [
    'nothing whose owner has an unknown kind',
    [object('Pod', 'a/y', { owners: [{ kind: 'Unknown', name: 'z', uid: 'z' }] })],
    [],
  ],
  [
    'a deletion in the foreground',
    [
      object('ConfigMap', 'a/x', { deletionTimestamp, finalizers: ['foregroundDeletion'] }),
      object('Pod', 'a/y', { owners: ['x'] }),
    ],
    ['a/x', 'a/y'],
  ],
  [
    "nothing that waits for someone else's finalizer",
    [object('ConfigMap', 'a/x', { deletionTimestamp, finalizers: ['example.com/wait'] })],
    [],
  ],
  [
    'a finished Job only if it has a time to live',
    [
      object('Job', 'a/x', { spec: { ttlSecondsAfterFinished: 0 }, status: done }),
      object('Job', 'a/y', { status: done }),
    ],
    ['a/x'],
  ],
  [
    'a Pod whose Node is missing',
    [
      object('Node', 'n'),
      object('Pod', 'a/x', { spec: { nodeName: 'n' } }),
      object('Pod', 'a/y', { spec: { nodeName: 'm' } }),
    ],
    ['a/y'],
  ],
])('the first start erases %s', (_, objects, names) => {
  expect(startEffects(contents(objects)).map(({ name }) => name)).toEqual(names);
});

test('the plan lists exactly what a collector that works step by step would remove', () => {
  const graphs = fc.array(fc.array(fc.nat(11), { maxLength: 3 }), { maxLength: 9 });
  fc.assert(
    fc.property(graphs, (graph) => {
      const living = new Set(graph.keys());
      for (let round = 0; round < graph.length; round++)
        for (const index of living)
          if (graph[index].length > 0 && !graph[index].some((owner) => living.has(owner))) living.delete(index);
      const objects = graph.map((owners, index) => object('ConfigMap', `a/${index}`, { owners: owners.map(String) }));
      const removed = [...graph.keys()].filter((index) => !living.has(index)).map((index) => `a/${index}`);
      expect(
        startEffects(contents(objects))
          .map(({ name }) => name)
          .sort(),
      ).toEqual(removed);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each([
  [[object('Pod', 'a/x')], [], undefined],
  [[object('Node', 'n')], [], 'Nodes'],
  [[object('CronJob', 'a/x')], [], 'CronJobs that are not suspended'],
  [[object('CronJob', 'a/x', { spec: { suspend: true } })], [], undefined],
  [[object('Namespace', 'a', { deletionTimestamp })], ['widgets'], 'deletions that have not finished'],
  [[object('Pod', 'a/x', { owners: ['gone'] })], [], 'deletions that have not finished'],
  [[object('Pod', 'a/x', { owners: ['unseen'] })], ['configmaps'], undefined],
])('work while idle, case %#', (objects, unlisted, work) => expect(workIn(contents(objects, unlisted))).toBe(work));

test('a control plane is empty while it holds only what every one has', () => {
  const usual = [
    object('Namespace', 'default'),
    object('ServiceAccount', 'default/default'),
    object('ConfigMap', 'kube-system/x'),
  ];
  expect([isEmpty(contents(usual)), isEmpty(contents([...usual, object('ConfigMap', 'default/x')]))]).toEqual([
    true,
    false,
  ]);
});
