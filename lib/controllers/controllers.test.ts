import fc from 'fast-check';
import { expect, test } from 'vitest';
import { foundOf, isEmpty, startEffects, workIn } from './contents';
import { deploymentFor, imageTag, USUAL_RESOURCES } from './programs';
import { idleLimitOf, isNew, needPrecisionMs, sleepsAt, viewOf } from './rules';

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

const NOW = Date.parse('2030-01-01T12:00:00Z');
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();
const situation = ({ age = 5, askedAgo = age, services = ['Controllers'], record = undefined, ...more } = {}) => ({
  controlPlane: { metadata: { name: 'a', uid: 'u', creationTimestamp: ago(age) }, spec: {} },
  registrations: [{ metadata: { name: 'r', creationTimestamp: ago(askedAgo) }, spec: { services } }],
  record: record && {
    controlPlane: { uid: 'u' },
    service: services[0],
    isConfirmed: true,
    decidedAt: ago(60),
    state: 'Running',
    ...record,
  },
  ...more,
});

test.each([
  ['made with its Registration', {}, 4, true],
  ['from before an upgrade', { age: 86_400 }, 86_400, false],
  ['given its Registration later', { age: 120, askedAgo: 5 }, 120, false],
  ['reattached to older data', {}, 3600, false],
])('a control plane that was %s', (_, given, dataAge, expected) =>
  expect(isNew(situation(given), ago(dataAge), NOW)).toBe(expected),
);

test.each([
  [{ services: ['Workloads'] }, 'Off', 'add'],
  [{ services: ['Scheduler'], record: {} }, 'Off', 'add'],
  [{}, 'Starting', undefined],
  [{ age: 86_400 }, 'Off', 'start'],
  [{ unsettledAt: ago(1) }, 'Off', 'start'],
  [{ record: {} }, 'Running', undefined],
  [{ record: { isConfirmed: false } }, 'Off', 'start'],
  [{ record: {}, unsettledAt: ago(1) }, 'Off', 'start'],
  [{ record: {}, unsettledAt: ago(600) }, 'Running', undefined],
  [{ record: {}, heldOffBy: 'restore' }, 'Off', undefined],
  [{ age: 86_400, record: { controlPlane: { uid: 'earlier' } } }, 'Off', 'start'],
  [{ age: 86_400, record: { service: 'Scheduler' } }, 'Off', 'start'],
  [{ record: { state: 'Asleep' } }, 'Asleep', undefined],
  [{ record: { state: 'Asleep', neededAt: ago(0) } }, 'Starting', undefined],
])('%j is %s', (given, state, offer) => {
  const view = viewOf(situation(given), 1800, NOW);
  expect([view.state, view.offer]).toEqual([state, offer]);
});

test('they never sleep sooner after a request than the class says, though not every request is stored', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 86_400 }),
      fc.double({ min: 0, max: 1, noNaN: true }),
      (sleepAfter, share) => {
        const unstored = NOW + Math.floor(share * needPrecisionMs(sleepAfter));
        expect(sleepsAt(ago(0), sleepAfter)).toBeGreaterThanOrEqual(unstored + sleepAfter * 1000);
      },
    ),
    { seed: 1 },
  );
});

test.each([
  [undefined, 1800],
  ['2h', 7200],
  ['never', Infinity],
  ['soon', 1800],
])('sleep-after %s is %d seconds', (value, seconds) => {
  expect(idleLimitOf({ metadata: { name: 'a', annotations: { 'planedeck.dev/sleep-after': value } } })).toBe(seconds);
});

test.each([
  [{ gitVersion: 'v1.34.3' }, 'v1.34.3'],
  [{ gitVersion: 'v1.33.1-gke.100+abc' }, 'v1.33.1'],
  [{ gitVersion: 'v0.0.0-master+$Format:%H$', major: '1', minor: '35+' }, 'v1.35.0'],
])('the images for %j have the tag %s', (version, tag) => expect(imageTag(version)).toBe(tag));

test.each([{ gitVersion: 'v1.27.9' }, {}])('there are no images for %j', (version) => {
  expect(() => imageTag(version)).toThrow('1.28 and later');
});

test.each(['Controllers', 'Scheduler'])('the pod for %s is confined', (service) => {
  const program = { service, image: 'example.com/image', tag: 'v1.34.3', resources: USUAL_RESOURCES, hasRootCa: true };
  const pod = deploymentFor('u', program, {}).spec.template.spec;
  expect(pod).toMatchObject({
    automountServiceAccountToken: false,
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [
      {
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'] },
        },
      },
    ],
    volumes: [{ secret: { secretName: 'controllers-u' } }],
  });
  expect(pod.containers[0].args).toContain('--secure-port=0');
  expect(pod.containers[0].args.join(' ')).not.toMatch(/\*|sign|token|key-file|binder|attach|expander|cloud/);
});
