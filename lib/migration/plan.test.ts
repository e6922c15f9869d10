import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { withDestroyed } from '@/test/support/fleet';
import { claimRecord } from '../claims/claim';
import { HTTP_ROUTES } from '../gateway/kinds';
import { bindRole, PLANEDECK_ROLES } from '../install/roles';
import { NAME_LABEL, OPERATOR_DEPLOYMENT } from '../kplane';
import { SECRETS, typeMeta } from '../kube/resources';
import { ownerReferenceTo, pathOf } from '../schemas/control-plane';
import { buildCrd, kplaneCrds } from '../schemas/crd';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '../schemas/kinds';
import { readBackup, writeBackup } from './backup';
import { leftovers } from './cleanup';
import { drift } from './compare';
import { byId, idOf, isControlPlane, manifestsOf } from './layout';
import { planScopeChange } from './plan';
import { planMove } from './plan-move';
import { reviewOf } from './views';
import { stillAwaited, verify } from './verify';

const NOW = Date.parse('2026-06-01T12:00:00Z');
const make =
  (resource) =>
  (key, spec = {}, metadata = {}, status = undefined) => {
    const [name, namespace] = key.split('/').reverse();
    return {
      ...typeMeta(resource),
      metadata: { name, namespace, uid: `${resource.kind} ${key}`, ...metadata },
      spec,
      status,
    };
  };
const [cp, endpoint, registration, route] = [CONTROL_PLANES, ENDPOINTS, REGISTRATIONS, HTTP_ROUTES].map(make);
const namespace = (name, metadata = {}) => ({ metadata: { name, uid: `uid-${name}`, ...metadata } });
const CRDS = { Cluster: kplaneCrds('Cluster'), Namespaced: kplaneCrds('Namespaced') };
const crdsIn = (scope) => CRDS[scope].slice(1);
const ready = (secretNamespace) => ({
  observedGeneration: 3,
  conditions: [{ type: 'Ready', status: 'True', observedGeneration: 3 }],
  kubeconfigSecretRef: { namespace: secretNamespace, name: 'kubeconfig' },
});
const operator = (replicas = 1, memory = undefined) => ({
  metadata: { namespace: 'kplane-system', name: OPERATOR_DEPLOYMENT },
  spec: {
    replicas,
    template: {
      spec: {
        containers: [
          { name: 'proxy', image: 'proxy' },
          { name: 'manager', image: 'old', resources: { limits: { memory } } },
        ],
      },
    },
  },
});
const lease = (ageMs) => ({
  metadata: { namespace: 'kplane-system', name: 'lease' },
  spec: { holderIdentity: 'someone', renewTime: new Date(NOW - ageMs).toISOString() },
});

const EMPTY_LISTS =
  'dependents unsearched classes namespaces quotas claims destroyed gateways gatewayClasses routeCrds routes grants roles bindings operatorLeases denials';
const surveyOf = (fields = {}) => ({
  ...Object.fromEntries(EMPTY_LISTS.split(' ').map((field) => [field, []])),
  takenAt: NOW,
  naming: { profile: 'namespaced', prefix: 'kplane-cp-' },
  crds: crdsIn('Cluster'),
  objects: [cp('dev')],
  operators: [operator()],
  secretBytes: 0,
  ...fields,
});
const plan = (fields, request = {}) => planScopeChange(surveyOf(fields), { defaultNamespace: 'team-a', ...request });
const codes = (issues) => issues.map(({ code }) => code);

const devRoute = route(
  'backend/dev-route',
  { parentRefs: [{ name: 'gw' }], rules: [{ backendRefs: [{ name: 'api' }] }] },
  { ownerReferences: [ownerReferenceTo(cp('dev'))] },
);
const gateway = (namespaces) => ({
  metadata: { namespace: 'backend', name: 'gw' },
  spec: { listeners: [{ name: 'https', protocol: 'HTTPS', port: 443, allowedRoutes: { namespaces } }] },
});
const quota = (limit) => ({
  metadata: { namespace: 'team-a', name: 'q' },
  spec: { hard: { 'count/controlplanes.controlplane.kplane.dev': limit } },
});
const claim = (holder) =>
  claimRecord({ path: 'dev', holder: { namespace: '', namespaceUid: '', ...holder }, seen: true, claimedAt: '' });

test('the review names each marked field that points outside the new namespace, and keeps it', () => {
  const naming = (name, secret) =>
    registration(name, { controlPlaneRef: { name: 'dev' }, kubeconfigSecretRef: secret });
  const outside = { namespace: 'vault', name: 's' };
  const objects = [
    cp('dev', {}, {}, ready('kplane-cp-dev')),
    naming('out', outside),
    naming('in', { namespace: 'team-a', name: 's' }),
    naming('bare', { name: 's' }),
  ];
  const { warnings, to } = plan({ objects });
  expect(warnings.find(({ code }) => code === 'PointsOutsideNamespace').subjects).toEqual([
    'ControlPlaneRegistration team-a/out: spec.kubeconfigSecretRef.namespace is vault',
  ]);
  expect(byId(to.objects).get('ControlPlaneRegistration team-a/out').spec.kubeconfigSecretRef).toEqual(outside);
});

describe('blockers', () => {
  const two = [cp('a'), cp('b')];
  test.each([
    ['a plain fleet', {}, {}, []],
    ['few Secrets', { operators: [operator(1, '128Mi')], secretBytes: 1e6 }, {}, []],
    ['too many for its memory', { operators: [operator(1, '128Mi')], secretBytes: 3e7 }, {}, ['OperatorMemory']],
    [
      'that, acknowledged',
      { operators: [operator(1, '128Mi')], secretBytes: 3e7 },
      { acknowledge: ['OperatorMemory'] },
      [],
    ],
    ['as many, with more memory', { operators: [operator(1, '1G')], secretBytes: 3e7 }, {}, []],
    ['as many, with a limit of zero', { operators: [operator(1, '0')], secretBytes: 3e7 }, {}, []],
    ['as many, with no limit', { secretBytes: 3e7 }, {}, []],
    ['no operator', { operators: [] }, {}, []],
    ['no destination', {}, { defaultNamespace: undefined }, ['Unassigned']],
    [
      'a name found only on Object.prototype',
      { objects: [cp('constructor')] },
      { defaultNamespace: undefined, assignments: {} },
      ['Unassigned'],
    ],
    ['an unknown name', {}, { assignments: { typo: 'x' } }, ['UnknownName']],
    ['namespaced CRDs', { crds: crdsIn('Namespaced'), objects: [] }, {}, ['NothingToMigrate']],
    ['an object being deleted', { objects: [cp('dev', {}, { deletionTimestamp: 'now' })] }, {}, ['BeingDeleted']],
    [
      'a terminating target',
      { namespaces: [namespace('team-a', { deletionTimestamp: 'now' })] },
      {},
      ['NamespaceTerminating'],
    ],
    [
      'a management namespace as target',
      { namespaces: [namespace('team-a', { labels: { [NAME_LABEL]: 'x' } })] },
      {},
      ['ReservedNamespace'],
    ],
    ['a full quota', { objects: two, quotas: [quota('1')] }, {}, ['QuotaExceeded']],
    ['a quota with room', { objects: two, quotas: [quota('2'), quota('1k')] }, {}, []],
    [
      'a shared path',
      { objects: [cp('dev'), cp('b', { virtual: { clusterPath: 'dev' } })] },
      {},
      ['ClusterPathShared'],
    ],
    ['the root path', { objects: [cp('root')] }, {}, ['ReservedClusterPath']],
    ['its own claim', { claims: [claim({ name: 'dev' })] }, {}, []],
    ['a destroyed path', { destroyed: [withDestroyed(undefined, 'dev')] }, {}, ['ClusterPathDestroyed']],
    ["another's claim", { claims: [claim({ name: 'other' })] }, {}, ['ClusterPathClaimed']],
    [
      'two new management namespaces that collide',
      { objects: [cp('dev'), cp('a-dev')] },
      { assignments: { 'a-dev': 'team' } },
      ['ManagementNamespaceShared'],
    ],
    [
      "a new management namespace that is another's old one",
      { objects: [cp('dev'), cp('team-a-dev', {}, {}, ready('kplane-cp-team-a-dev'))] },
      {},
      ['ManagementNamespaceShared'],
    ],
    [
      'an unrelated namespace in the way',
      { namespaces: [namespace('kplane-cp-team-a-dev')] },
      {},
      ['ManagementNamespaceShared'],
    ],
    [
      "an Endpoint to another's path",
      {
        objects: [
          cp('dev', { endpointRef: { name: 'e' } }),
          endpoint('e', { endpoint: 'https://a/clusters/prod/control-plane' }),
        ],
      },
      {},
      ['EndpointPathMismatch'],
    ],
    ['the old image', {}, { operatorImage: 'old' }, ['OldOperatorImage']],
    ["the running operator's Lease", { operatorLeases: [lease(1000)] }, {}, []],
    [
      'a Lease renewed with no Deployment running',
      { operators: [operator(0)], operatorLeases: [lease(1000)] },
      {},
      ['OperatorLeaseHeld'],
    ],
    ['an expired Lease', { operators: [], operatorLeases: [lease(60_000)] }, {}, []],
    [
      'a Flux mark',
      { objects: [cp('dev', {}, { labels: { 'kustomize.toolkit.fluxcd.io/name': 'x' } })] },
      {},
      ['GitOpsManaged'],
    ],
    ['an acknowledged API', { unsearched: ['metrics.k8s.io/v1'] }, { acknowledge: ['UnsearchedApi'] }, []],
    [
      'an acknowledgement that lifts nothing',
      { denials: ['no'] },
      { acknowledge: ['MissingPermission'] },
      ['MissingPermission'],
    ],
    [
      'a listener for its own namespace',
      { routes: [devRoute], gateways: [gateway(undefined)] },
      {},
      ['RouteNotAdmitted'],
    ],
    [
      'a listener that selects the target',
      {
        routes: [devRoute],
        gateways: [
          gateway({ from: 'Selector', selector: { matchLabels: { 'kubernetes.io/metadata.name': 'team-a' } } }),
        ],
      },
      {},
      [],
    ],
    ['a route in the way', { routes: [devRoute, route('team-a/dev-route')] }, {}, ['RouteNameTaken']],
  ])('%s', (_, fields, request, expected) => {
    expect(codes(plan(fields, request).blockers)).toEqual(expected);
  });
});

const remove = ['Impersonate-User', 'Impersonate-Group', 'Impersonate-Uid'];
const filters = [{ type: 'RequestHeaderModifier', requestHeaderModifier: { remove } }];

test('a route spells out the namespaces that it took for granted, and gets a grant', () => {
  const { to } = plan({ routes: [devRoute] });
  expect(to.routes[0].spec).toEqual({
    parentRefs: [{ namespace: 'backend', name: 'gw' }],
    rules: [{ backendRefs: [{ namespace: 'backend', name: 'api' }], filters }],
  });
  expect(to.grants.map(idOf)).toEqual(['ReferenceGrant backend/planedeck.team-a.api']);
  expect(manifestsOf(to).match(/^kind: \w+/gm)).toEqual(
    ['Namespace', 'ControlPlane', 'ReferenceGrant', 'HTTPRoute'].map((kind) => `kind: ${kind}`),
  );
});

test("a moved route lets long requests through, keeps an admin's timeout, and is rolled back as it was", () => {
  const rules = [{ timeouts: { request: '5m' } }, {}];
  const { from, to } = plan({
    routes: [{ ...devRoute, spec: { ...devRoute.spec, rules } }],
    gateways: [{ ...gateway(), spec: { gatewayClassName: 'eg', listeners: [] } }],
    gatewayClasses: [
      { metadata: { name: 'eg' }, spec: { controllerName: 'gateway.envoyproxy.io/gatewayclass-controller' } },
    ],
    routeCrds: [buildCrd(HTTP_ROUTES, 'Namespaced', { 'x-kubernetes-preserve-unknown-fields': true })],
  });
  expect(to.routes[0].spec.rules).toEqual([
    { timeouts: { request: '5m' }, filters },
    { timeouts: { request: '0s' }, filters },
  ]);
  expect(from.routes[0].spec.rules).toEqual(rules);
});

test('with ControlPlanes already swapped by hand, the rest follows them', () => {
  const objects = [
    cp('x/dev', { endpointRef: { name: 'e' } }),
    endpoint('e'),
    registration('r', { controlPlaneRef: { name: 'dev' } }),
  ];
  const crds = crdsIn('Cluster').map((crd, index) => (index === 2 ? crdsIn('Namespaced')[2] : crd));
  const { to, blockers } = plan({ objects, crds });
  expect(blockers).toEqual([]);
  expect(to.objects.map(({ metadata }) => metadata.namespace)).toEqual(['x', 'x', 'x']);
  expect(to.objects[0].spec).toEqual(objects[0].spec);
});

test('the review shows bindings in the targets and across the cluster, and no others', () => {
  const user = (name) => ({ kind: 'User', name });
  const bindings = [
    bindRole('planedeck-editor', user('ann'), 'team-a'),
    bindRole('planedeck-editor', user('bob'), 'team-b'),
    bindRole('planedeck-viewer', user('eve')),
    bindRole('planedeck-inherit-rbac', user('sam')),
  ];
  const fields = { roles: PLANEDECK_ROLES, bindings };
  expect(reviewOf(surveyOf(fields), plan(fields)).access).toMatchObject([
    { subjects: ['User ann'], namespace: 'team-a', kubeconfig: true },
    { subjects: ['User eve'], namespace: undefined, kubeconfig: false },
  ]);
});

const name = fc.constantFrom('a', 'b', 'c', 'constructor', 'x'.repeat(60));
const home = fc.constantFrom('default', 'team-a', 'team-b');
const named = (fields) => fc.uniqueArray(fc.record({ name, ...fields }), { selector: (each) => each.name });
const endpointRef = fc.option(fc.record({ name }), { nil: undefined });
const fleets = fc.record({
  controlPlanes: named({ home, endpointRef, path: fc.option(name), future: fc.jsonValue({ maxDepth: 2 }) }),
  endpoints: named({}),
  registrations: named({ target: name, endpointRef }),
});

test('whatever the fleet, nothing is lost, no reference breaks, and no owner is in another namespace', () => {
  const property = fc.property(fleets, ({ controlPlanes, endpoints, registrations }) => {
    const owners = controlPlanes.map(({ name, endpointRef, path, future }) =>
      cp(
        name,
        { endpointRef, future, ...(path && { virtual: { clusterPath: path } }) },
        { finalizers: ['f'] },
        ready(name),
      ),
    );
    const ownerReferences = owners.slice(0, 1).map(ownerReferenceTo);
    const objects = [
      ...owners,
      ...endpoints.map(({ name }) => endpoint(name, {}, { ownerReferences })),
      ...registrations.map(({ name, target, endpointRef }) =>
        registration(name, { controlPlaneRef: { name: target }, endpointRef }),
      ),
    ];
    const dependents = objects
      .filter(({ kind }) => kind === ENDPOINTS.kind)
      .map(({ metadata }) => ({ resource: ENDPOINTS, metadata }));
    const assignments = Object.fromEntries(controlPlanes.map(({ name, home }) => [name, home]));
    const result = plan({ objects, dependents }, { assignments });
    const [was, is] = [byId(objects), byId(result.to.objects)];

    for (const object of objects) {
      const copies = result.to.objects.filter(
        ({ kind, metadata }) => kind === object.kind && metadata.name === object.metadata.name,
      );
      expect(copies.length).toBeGreaterThan(0);
      for (const { spec, metadata, status } of copies) {
        expect(spec).toEqual(
          isControlPlane(object) ? { ...object.spec, virtual: { clusterPath: pathOf(object) } } : object.spec,
        );
        expect(metadata.finalizers).toEqual(object.metadata.finalizers);
        expect(JSON.stringify(status ?? {})).not.toContain('observedGeneration');
        for (const [kind, ref] of [
          [ENDPOINTS.kind, spec.endpointRef],
          [CONTROL_PLANES.kind, spec.controlPlaneRef],
        ]) {
          if (was.has(`${kind} ${ref?.name}`)) expect(is.has(`${kind} ${metadata.namespace}/${ref.name}`)).toBe(true);
        }
      }
    }
    for (const { dependent, owner } of result.to.ownerships) expect(owner.namespace).toBe(dependent.namespace);
    expect(plan({ objects: objects.toReversed(), dependents }, { assignments }).fingerprint).toBe(result.fingerprint);
    const backup = {
      ...result,
      id: 'a',
      kind: 'scope',
      takenAt: '',
      cluster: '',
      secrets: [],
      managementNamespaces: [],
    };
    expect(drift(readBackup(writeBackup(backup)).to.objects, result, { complete: true })).toEqual([]);
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});

describe('a move', () => {
  const url = { endpoint: 'https://a/clusters/dev/control-plane' };
  const dev = cp('a/dev', { endpointRef: { name: 'e' } });
  const other = cp('a/other', { endpointRef: { name: 'e' } });
  const move = (objects) =>
    planMove(surveyOf({ crds: crdsIn('Namespaced'), objects }), { controlPlanes: [dev.metadata], namespace: 'b' });

  test.each([
    ['takes an Endpoint of its own', [dev, endpoint('a/e', url)], ['b/e', 'b/dev'], []],
    ['copies a shared one', [dev, other, endpoint('a/e')], ['a/e', 'b/e', 'b/dev'], []],
    ['takes an unused one that names its path', [dev, endpoint('a/old', url)], ['b/old', 'b/dev'], []],
    ['uses an equal one that is there', [dev, endpoint('a/e'), endpoint('b/e')], ['b/e', 'b/dev'], []],
    ['never lands on a different one', [dev, endpoint('a/e', url), endpoint('b/e')], undefined, ['AlreadyExists']],
    ['leaves none behind that names its path', [dev, other, endpoint('a/e', url)], undefined, ['EndpointLeftBehind']],
    ['needs the control plane', [], [], ['NotFound']],
  ])('%s', (_, objects, places, blockers) => {
    const result = move(objects);
    expect(codes(result.blockers)).toEqual(blockers);
    if (places) expect(result.to.objects.map((object) => idOf(object).split(' ')[1])).toEqual(places);
  });
});

describe('verification', () => {
  const secret = { ...typeMeta(SECRETS), metadata: { namespace: 'kplane-cp-dev', name: 'kubeconfig' } };
  const transition = plan({ objects: [cp('dev', { future: [1] }, { finalizers: ['f'] }, ready('kplane-cp-dev'))] });
  const [moved] = transition.to.objects;
  const holder = { namespace: 'team-a', namespaceUid: '1', name: 'dev' };
  const claims = { of: () => ({ holder }), holderFor: () => holder };
  const problems = (objects, seen = {}) =>
    verify(transition, [secret], {
      objects: [...transition.to.crds, ...objects],
      dependents: [],
      claims,
      frozen: true,
      ...seen,
    }).comparisons.flatMap((comparison) => comparison.problems);

  test.each([
    [[moved, secret], []],
    [[moved], ['is missing']],
    [[{ ...moved, spec: { ...moved.spec, future: [2] } }, secret], ['spec.future.0 differs']],
    [[{ ...moved, metadata: { ...moved.metadata, finalizers: [] } }, secret], ['metadata.finalizers differs']],
    [[{ ...moved, status: { ...moved.status, conditions: undefined } }, secret], ['status.conditions differs']],
    [[moved, secret, cp('dev')], ['is still there']],
  ])('finds %#', (objects, expected) => expect(problems(objects)).toEqual(expected));

  test('finds a claim that did not pass', () => {
    expect(problems([moved, secret], { claims: { ...claims, of: () => undefined } })).toEqual([
      'does not hold the claim on dev',
    ]);
  });

  test('a restored status is not the word of the new operator', () => {
    expect(stillAwaited([moved.metadata], () => moved)).toHaveLength(1);
    expect(stillAwaited([moved.metadata], () => ({ ...moved, status: ready('x') }))).toEqual([]);
  });

  test('an old management namespace is a leftover only once status has left it', () => {
    const namespaces = [namespace('kplane-cp-dev', { labels: { [NAME_LABEL]: 'dev' } })];
    expect(leftovers(transition.from, [moved], namespaces, 'kplane-cp-')).toEqual([]);
    expect(leftovers(transition.from, [{ ...moved, status: ready('x') }], namespaces, 'kplane-cp-')).toEqual([
      { name: 'kplane-cp-dev' },
    ]);
  });
});

test.each([
  ['{"format":"planedeck.dev/migration-backup","version":1,', 'cut short'],
  ['{"kind":"List"}', 'not one that Planedeck wrote'],
  [writeBackup({}).replace('"version":1', '"version":2'), 'format version 2'],
  [writeBackup({ id: 'a' }).replace('"a"', '"b"'), 'checksum'],
])('a backup is refused: %#', (text, message) => expect(() => readBackup(text)).toThrow(message));
