import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { DEPLOYMENTS, NAMESPACES } from '../kube/resources';
import { STATE_NAMESPACE } from '../state';
import { forCopy, LEFT_OUT, reasonToLeave } from './contents';
import { erasureStep } from './erasure';
import { parseLossless, stringifyLossless } from './json';
import { readdressed, statusFor, statusText } from './objects';
import { nextSnapshotAt, outdatedJobs } from './retention';
import { Chooser } from './selection';

const BINDINGS = 'clusterrolebindings.rbac.authorization.k8s.io';
const object = (namespace, name, more = {}) => ({ metadata: { namespace, name }, ...more });

test('any JSON comes back as it went in, beside integers that a number would round', () => {
  const awkward = fc.constantFrom('say "12n', '[12345678901234567890]', '\\', ':9007199254740993');
  fc.assert(
    fc.property(
      fc.array(fc.oneof(fc.jsonValue(), awkward)),
      fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n }),
      (values, big) => {
        const text = `{"values":${JSON.stringify(values)},"big":[${big},0.12345678901234568]}`;
        return stringifyLossless(parseLossless(text)) === text;
      },
    ),
    { seed: 17, numRuns: 500 },
  );
});

test.each([
  ['secrets', object('app', 'token', { type: 'kubernetes.io/service-account-token' }), LEFT_OUT.credential],
  [
    'secrets',
    object('kube-system', 'bootstrap-token-abc', { type: 'bootstrap.kubernetes.io/token' }),
    LEFT_OUT.credential,
  ],
  ['serviceaccounts', object('kplane-system', 'planedeck-view'), LEFT_OUT.credential],
  [
    BINDINGS,
    object(undefined, 'any', { subjects: [{ kind: 'ServiceAccount', namespace: 'kplane-system', name: 'a' }] }),
    LEFT_OUT.credential,
  ],
  ['configmaps', object('kube-public', 'cluster-info'), LEFT_OUT.builtIn],
  ['configmaps', object('app', 'kube-root-ca.crt'), LEFT_OUT.builtIn],
  ['services', object('default', 'kubernetes'), LEFT_OUT.builtIn],
  ['services', object('app', 'kubernetes'), undefined],
  ['secrets', object('app', 'tls', { type: 'kubernetes.io/tls' }), undefined],
  [
    'widgets.example.com',
    object('app', 'a', { subjects: 'of its own', type: 'bootstrap.kubernetes.io/token' }),
    undefined,
  ],
])('%s %j is left because: %s', (type, content, reason) => expect(reasonToLeave(type, content)).toBe(reason));

test("a copy binds accounts, and none of the original's people or disks", () => {
  const accounts = [
    { kind: 'ServiceAccount', namespace: 'app', name: 'robot' },
    { kind: 'Group', name: 'system:serviceaccounts:app' },
  ];
  const people = [
    { kind: 'User', name: 'alice' },
    { kind: 'Group', name: 'system:authenticated' },
  ];
  const copied = (subjects) => forCopy(BINDINGS, object(undefined, 'a', { subjects }));
  expect([copied([...people, ...accounts]).object.subjects, copied(people).object, copied(accounts).reason]).toEqual([
    accounts,
    undefined,
    undefined,
  ]);
  const volume = object(undefined, 'disk', { spec: { persistentVolumeReclaimPolicy: 'Delete' } });
  expect(forCopy('persistentvolumes', volume).object.spec).toEqual({ persistentVolumeReclaimPolicy: 'Retain' });
});

describe('an object', () => {
  test.each([
    [5, 1, 1],
    [4, 1, 0],
    [4, 9, 8],
  ])(
    'at generation 5 that had observed %i has, at generation %i, observed %i',
    (observedGeneration, generation, observed) => {
      const saved = {
        metadata: { name: 'a', generation: 5 },
        status: { observedGeneration, conditions: [{ observedGeneration }] },
      };
      const status = statusFor(saved, generation);
      expect(status).toEqual({ observedGeneration: observed, conditions: [{ observedGeneration: observed }] });
      expect(statusText('widgets.example.com', { metadata: { name: 'a', uid: 'new', generation }, status })).toBe(
        statusText('widgets.example.com', saved),
      );
    },
  );

  test('gives up only the address that is taken', () => {
    const service = object('app', 'web', {
      spec: { clusterIP: '10.0.0.9', clusterIPs: ['10.0.0.9'], ports: [{ port: 80, nodePort: 30080 }] },
    });
    expect(
      readdressed(service, 'spec.clusterIPs: Invalid value: ["10.0.0.9"]: failed to allocate IP').service.spec,
    ).toEqual({
      ports: service.spec.ports,
    });
    expect(
      readdressed(service, 'spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated').service
        .spec,
    ).toEqual({ ...service.spec, ports: [{ port: 80 }] });
    expect(readdressed(service, 'spec.ports: Required value')).toBeUndefined();
  });
});

test('a choice of namespaces and objects matches those alone, and names what it did not find', () => {
  const chooser = new Chooser({
    namespaces: ['shop', 'shpo'],
    objects: [{ type: 'Deployment', namespace: 'blog', name: 'web' }],
  });
  const has = (type, namespace, name) => chooser.has(type, { namespace, name });
  expect([
    has(NAMESPACES, undefined, 'shop'),
    has(DEPLOYMENTS, 'shop', 'any'),
    has(DEPLOYMENTS, 'blog', 'web'),
  ]).toEqual([true, true, true]);
  expect([
    has(NAMESPACES, undefined, 'blog'),
    has(DEPLOYMENTS, 'blog', 'shop'),
    has(DEPLOYMENTS, undefined, 'shop'),
  ]).toEqual([false, false, false]);
  expect(chooser.unmatched).toEqual(['the namespace shpo']);
});

describe('retention', () => {
  const now = Date.UTC(2030, 0, 31);
  const ago = (hours) => new Date(now - hours * 3_600_000).toISOString();
  const taken = (purpose, hours, more = {}) => ({
    id: `${purpose}-${hours}`,
    purpose,
    phase: 'Succeeded',
    skippedCount: 0,
    holder: { namespace: 'team' },
    history: [{ at: ago(hours) }],
    ...more,
  });
  const schedules = [{ source: 'own', every: 3600, keep: 1 }];
  const outdated = (journals, options = {}) =>
    outdatedJobs(journals, { isDestroyed: false, now, ...options }).map(({ id }) => id);

  test('removes the oldest scheduled ones, but never the last whole one, nor any without a schedule', () => {
    const journals = [
      taken('scheduled', 1, { skippedCount: 1 }),
      taken('scheduled', 2),
      taken('scheduled', 3),
      taken('manual', 9999),
      taken('clone', 2),
      taken('clone', 0.5),
    ];
    expect([outdated(journals, { schedules }), outdated(journals)]).toEqual([['clone-2', 'scheduled-3'], ['clone-2']]);
  });

  test('after a Destroy keeps every snapshot that holds something, for 30 days, and after a purge none', () => {
    const last = [
      taken('last', 1),
      taken('last', 2, { destroyedAt: ago(719) }),
      taken('last', 3, { destroyedAt: ago(721) }),
      taken('last', 4, { holder: { namespace: STATE_NAMESPACE } }),
    ];
    const others = [
      taken('manual', 5),
      taken('manual', 0, { phase: 'Running' }),
      taken('manual', 6, { phase: 'Failed' }),
      ...['scheduled', 'undo', 'clone'].flatMap((purpose) => [7, 8, 9, 10, 11, 9999].map((age) => taken(purpose, age))),
    ];
    expect(outdated([...last, ...others], { isDestroyed: true, schedules })).toEqual(['last-3', 'last-4', 'manual-6']);
  });

  test.each([
    ['has gone', 5, undefined, 'erase'],
    ['has been replaced', 5, { uid: 'another' }, 'erase'],
    ['is about to be deleted', 0, { uid: 'mine' }, 'wait'],
    ['is slow to go', 5, { uid: 'mine', deletionTimestamp: ago(5) }, 'wait'],
    ['was not deleted after all', 1, { uid: 'mine' }, 'lapse'],
    ['was deleted much later', 5, { uid: 'mine', deletionTimestamp: ago(1) }, 'lapse'],
  ])('an erasure whose control plane %s', (_, hours, found, step) =>
    expect(erasureStep({ controlPlane: { uid: 'mine' }, askedAt: ago(hours) }, found, now)).toBe(step),
  );

  test.each([
    [[], 0],
    [[taken('manual', 1), taken('scheduled', 2)], now + 22 * 3_600_000],
    [[taken('scheduled', 0, { phase: 'Failed' }), taken('scheduled', 24)], now + 15 * 60_000],
    [[taken('scheduled', 48, { phase: 'Interrupted' })], Infinity],
  ])('a daily snapshot is due (%#)', (journals, dueAt) =>
    expect(nextSnapshotAt(journals, { source: 'own', every: 86_400, keep: 7 })).toBe(dueAt),
  );
});
