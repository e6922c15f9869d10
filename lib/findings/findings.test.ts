import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  gateway,
  gatewayClass,
  grant,
  ingress,
  listener,
  meta,
  prefix,
  rewrite,
  route,
  rule,
  serverDeployment,
  service,
} from '@/test/routing/objects';
import { ago, NOW, URLS, World } from '@/test/routing/world';
import { destroy } from '@/test/support/fleet';
import { resolutionRef } from '../claims/exposure';
import { NAME_LABEL, OPERATOR_FINALIZER } from '../kplane';
import { FINDING_CODES } from '../problems/catalogue';
import { examine } from './examine';
import { planRepair } from './fixes';
import { FULL_RIGHTS, queryFindings } from './query';

const at = (clusterPath) => ({ virtual: { clusterPath } });
const deleting = (seconds) => ({ metadata: { deletionTimestamp: ago(seconds), finalizers: [OPERATOR_FINALIZER] } });
const answers = ({ network }, answer, untrusted = []) =>
  (network.serverReport = { strangers: { answer, detail: 'It said so.' }, untrusted });
function sized(w, limit, bytes) {
  w.fleet.classes.set({ metadata: { name: 'small', annotations: { 'planedeck.dev/max-bytes': limit } }, spec: {} });
  w.apply('a/dev', { classRef: { name: 'small' } });
  w.fleet.sizeOf = () => ({ objects: 1, bytes });
}
const withTls = (hosts) => ({ ...ingress(), spec: { ...ingress().spec, tls: [{ hosts }] } });
const register = (world, namespace, target = 'dev') =>
  world.fleet.registrations.set({
    metadata: meta('a/reg'),
    spec: { controlPlaneRef: { name: target }, kubeconfigSecretRef: { namespace, name: 'kubeconfig' } },
  });
const expiring = (world, expiresAt) => {
  const kubeconfigSecretRef = { namespace: 'kplane-cp-a-dev', name: 'kubeconfig' };
  world.apply('a/dev', {}, {}, { status: { kubeconfigSecretRef } });
  world.kubeconfigs.set({ metadata: kubeconfigSecretRef, expiresAt });
};
const annotated = (world, values) => {
  const annotations = Object.fromEntries(Object.entries(values).map(([key, value]) => [`planedeck.dev/${key}`, value]));
  world.apply('a/dev', {}, {}, { metadata: { annotations } });
};
const tenant = (...namespaces) => ({ visibility: new Set(namespaces), platformAdmin: false });
const LONG = 'n'.repeat(60);

/** Each sets a world up to raise the code when `bad`, and otherwise to only just avoid it. Then, whom it is about. */
const CASES = [
  [
    'ClusterPathShared',
    'two default to one path',
    (w, bad) => [w.apply('a/dev'), w.apply('b/dev', bad ? {} : at('dev-2'))],
    ['a/dev', 'b/dev'],
  ],
  [
    'ClusterPathShared',
    "it sits on another's retained data",
    (w, bad) => [w.fleet.controlPlanes.delete(w.apply('a/dev').metadata), w.apply(bad ? 'b/dev' : 'a/dev')],
    ['b/dev'],
  ],
  [
    'ClusterPathDestroyed',
    'made again with kubectl',
    (w, bad) => [destroy(w.fleet, bad ? 'dev' : 'web'), w.apply('a/dev')],
    ['a/dev'],
  ],
  ['ReservedClusterPath', 'root', (w, bad) => w.apply('a/dev', at(bad ? 'root' : 'roots')), ['a/dev']],
  [
    'EndpointPathMismatch',
    'in the URL',
    (w, bad) =>
      w.apply('a/dev', {}, { joinEndpoint: `${URLS.external}/clusters/${bad ? 'devs' : 'dev'}/control-plane` }),
    ['a/dev'],
  ],
  [
    'EndpointPathMismatch',
    'in the rewrite',
    (w, bad) => [
      w.applyBehindGateway('a/dev'),
      w.editRoute('a/dev-route', {
        rules: [rule({ filters: [rewrite(`/clusters/${bad ? 'devs' : 'dev'}/control-plane`)] })],
      }),
    ],
    ['a/dev'],
  ],
  [
    'ManagementNamespaceShared',
    'two names run together',
    (w, bad) => [w.apply('a-b/c'), w.apply(bad ? 'a/b-c' : 'a/bc')],
    ['a/b-c', 'a-b/c'],
  ],
  [
    'ManagementNamespaceShared',
    'an unrelated namespace',
    (w, bad) => [w.apply('a/dev'), w.namespace('kplane-cp-a-dev', bad ? {} : { [NAME_LABEL]: 'dev' })],
    ['a/dev'],
  ],
  [
    'HostnameShared',
    'two of one name',
    (w, bad) => [w.applyBehindGateway('a/dev'), w.applyBehindGateway(bad ? 'b/dev' : 'b/devs', at('b'))],
    ['a/dev', 'b/dev'],
  ],
  [
    'HostnameShared',
    'a route without hostnames, on a more specific listener',
    (w, bad) => {
      w.applyBehindGateway('a/dev');
      w.network.gateways.set(
        gateway([listener(), listener({ name: 'one', hostname: bad ? 'dev.cp.test' : 'devs.cp.test' })]),
      );
      w.editRoute('a/dev-route', { parentRefs: [{ ...meta('edge/public'), sectionName: 'https' }] });
      w.route(route('b/all'));
    },
    ['a/dev'],
  ],
  [
    'HostnameShared',
    'a route without an owner',
    (w, bad) => [
      w.apply('a/dev', { classRef: { name: 'edge' } }),
      w.route(route(bad ? 'b/r' : 'a/r', { hostnames: ['dev.cp.test'] })),
    ],
    ['a/dev'],
  ],
  [
    'HostnameShared',
    'an Ingress with a longer path',
    (w, bad) => [
      w.apply('a/dev'),
      w.network.ingresses.set(ingress()),
      w.network.ingresses.set(
        ingress('b/i', { path: `/clusters/${bad ? 'dev' : 'devs'}/control-plane/apis`, to: 'x' }),
      ),
    ],
    ['a/dev'],
  ],
  [
    'CredentialsExposed',
    'until they are rotated',
    (w, bad) => [w.apply('a/dev'), w.expose('dev', bad ? {} : { rotatedAt: ago(0) })],
    ['a/dev'],
  ],
  [
    'ResolutionUnfinished',
    'while its journal is there',
    (w, bad) => bad && w.fleet.exposureRecords.set({ metadata: resolutionRef('dev') }),
    ['/dev'],
  ],
  [
    'SharedServerUnprotected',
    'by its answer, whatever its flags',
    (w, bad) => {
      w.network.serverDeployments.set(serverDeployment([`--authorization-mode=${bad ? 'RBAC' : 'AlwaysAllow'}`]));
      answers(w, bad ? 'admitted' : 'refused');
    },
    ['kplane-system/kplane-apiserver'],
  ],
  [
    'SharedServerUnprotected',
    'not while it is unknown',
    (w, bad) => answers(w, bad ? 'admitted' : 'unknown'),
    ['kplane-system/kplane-apiserver'],
  ],
  [
    'WebhookMissing',
    'only with a member who can write',
    (w, bad) => (w.unguardedMembers = bad ? 1 : 0),
    ['planedeck-system/planedeck'],
  ],
  [
    'OperatorNotRunning',
    'a stale Lease',
    (w, bad) => [w.apply('a/dev'), w.apply('b/web'), w.renewLease(bad ? 46 : 44), w.renewLease(0, 'a')],
    ['kplane-system/4204839e.kplane.dev'],
  ],
  [
    'ImpersonationPassed',
    'not while it is unknown',
    (w, bad) => (w.network.impersonation = [{ way: URLS.external, answer: bad ? 'passed' : 'unknown' }]),
    ['kplane-system/kplane-apiserver'],
  ],
  [
    'CredentialsUnreviewed',
    'after a rotation',
    (w, bad) => [w.apply('a/dev'), w.expose('dev', bad ? { rotatedAt: ago(0), waysIn: 2 } : {})],
    ['a/dev'],
  ],
  [
    'CertificateUntrusted',
    'at a configured origin',
    (w, bad) => answers(w, 'refused', bad ? [{ origin: 'https://api.test', fault: 'CERT_HAS_EXPIRED' }] : []),
    ['kplane-system/kplane-apiserver'],
  ],
  ...[
    ['an Ingress with no TLS section', (w) => w.network.ingresses.set(withTls(['api.test']))],
    [
      'unless the origin is tried',
      (w) => w.network.configure({ sharedUrls: URLS, allowedOrigins: ['https://api.test'] }),
    ],
    ['unless it is on loopback', (w) => w.apply('a/dev')],
  ].map(([title, mend]) => [
    'CertificateUntrusted',
    title,
    (w, bad) => {
      w.network.ingresses.set(withTls(['other.test']));
      w.apply('a/dev', {}, { externalEndpoint: 'https://api.test' });
      if (!bad) mend(w);
    },
    ['a/dev'],
  ]),
  [
    'EndpointHostUnknown',
    'a lookalike of the Service',
    (w, bad) => w.apply('a/dev', {}, { endpoint: `https://kplane-apiserver.${bad ? 'a' : 'kplane-system'}.svc:6443` }),
    ['a/dev'],
  ],
  [
    'EndpointHostUnknown',
    'a host that is not allowed',
    (w, bad) => [
      w.network.configure({ sharedUrls: URLS, allowedOrigins: bad ? [] : ['https://*.example.org'] }),
      w.apply('a/dev', {}, { externalEndpoint: 'https://k.example.org' }),
    ],
    ['a/dev'],
  ],
  [
    'CrossNamespaceSecretRef',
    "another's management namespace",
    (w, bad) => [w.apply('a/dev'), register(w, bad ? 'kplane-cp-b-dev' : 'kplane-cp-a-dev')],
    ['a/dev'],
  ],
  ['CrossNamespaceSecretRef', 'without a control plane', (w, bad) => register(w, bad ? 'b' : 'a', 'gone'), ['a/reg']],
  ['InvalidGeneratedName', 'a dot', (w, bad) => w.apply(bad ? 'a/v1.2' : 'a/v1-2'), ['a/v1.2']],
  [
    'InvalidGeneratedName',
    'a template',
    (w, bad) => [
      w.fleet.classes.set(gatewayClass('edge', { hostnameTemplate: bad ? '{{.Namespace}}.test' : '{{ .Name }}.test' })),
      w.apply('a/dev', { classRef: { name: 'edge' } }),
    ],
    ['a/dev'],
  ],
  [
    'ClassNotFound',
    'a typo',
    (w, bad) => w.apply('a/dev', { classRef: { name: bad ? 'starters' : 'starter' } }),
    ['a/dev'],
  ],
  [
    'ClassNotAllowed',
    'a list without its class',
    (w, bad) => {
      w.apply('a/dev', { classRef: { name: 'starter' } });
      w.fleet.allowedClassesIn = () => (bad ? [] : ['starter']);
    },
    ['a/dev'],
  ],
  [
    'ClassRequired',
    'a limit that another class sets',
    (w, bad) => {
      const annotations = bad ? { 'planedeck.dev/max-lifetime': '7d' } : {};
      w.fleet.classes.set({ metadata: { name: 'weekly', annotations }, spec: {} });
      w.apply('a/dev');
    },
    ['a/dev'],
  ],
  [
    'AddonMissing',
    'a typo',
    (w, bad) => {
      w.fleet.addons.set({ metadata: { name: 'mesh' }, spec: {} });
      w.fleet.classes.set({ metadata: { name: 'meshed' }, spec: { addons: [bad ? 'mash' : 'mesh'] } });
    },
    ['/meshed'],
  ],
  ...['Stopped', 'Invalid'].map((phase) => [
    'AddonStopped',
    `the phase ${phase}`,
    (w, bad) =>
      w.fleet.addons.set({ metadata: { name: 'mesh' }, spec: {}, status: { phase: bad ? phase : 'Rolling' } }),
    ['/mesh'],
  ]),
  ['EndpointMissing', 'never made', (w, bad) => w.apply('a/dev', {}, bad ? null : {}), ['a/dev']],
  [
    'EndpointMissing',
    'not made in time',
    (w, bad) =>
      w.apply('a/dev', {}, null, {
        metadata: { creationTimestamp: ago(bad ? 31 : 29), annotations: { 'planedeck.dev/endpoint': 'managed' } },
      }),
    ['a/dev'],
  ],
  [
    'RouteNotAttached',
    'a selector',
    (w, bad) => {
      w.network.gateways.set(
        gateway([
          listener({ allowedRoutes: { namespaces: { from: 'Selector', selector: { matchLabels: { edge: 'yes' } } } } }),
        ]),
      );
      w.namespace('a', { edge: bad ? 'no' : 'yes' });
      w.create('a/dev');
    },
    ['a/dev'],
  ],
  [
    'RouteNotAttached',
    'a deleted route',
    (w, bad) => [w.applyBehindGateway('a/dev'), w.fleet.routes.delete(meta(bad ? 'a/dev-route' : 'b/dev-route'))],
    ['a/dev'],
  ],
  [
    'RouteNotAttached',
    'written by hand',
    (w, bad) => [
      w.apply('a/dev', {}, { externalEndpoint: 'https://own.test' }),
      w.network.gateways.set(gateway([listener({ hostname: undefined })])),
      w.route(route('a/own', { hostnames: ['own.test'], parentRefs: [meta(bad ? 'edge/private' : 'edge/public')] })),
    ],
    ['a/dev'],
  ],
  [
    'RouteNotAttached',
    'never written',
    (w, bad) => [
      w.apply('a/dev', {}, { externalEndpoint: 'https://own.cp.test' }),
      w.route(route('kplane-system/all', { hostnames: [bad ? 'api.cp.test' : 'own.cp.test'] })),
    ],
    ['a/dev'],
  ],
  [
    'ReferenceGrantMissing',
    "another namespace's grant",
    (w, bad) => [w.applyBehindGateway('a/dev'), w.network.grants.set(grant(bad ? 'b' : 'a'))],
    ['a/dev'],
  ],
  [
    'BackendNotResolved',
    "a Service that only another's namespace has",
    (w, bad) => [
      w.applyBehindGateway('a/dev'),
      w.editRoute('a/dev-route', { rules: [rule({ backendRefs: [{ name: 'x', port: 1 }] })] }),
      w.network.services.set(service(bad ? 'b/x' : 'a/x', 1)),
    ],
    ['a/dev'],
  ],
  [
    'UrlBroken',
    "the operator's route doubles the join URL's path",
    (w, bad) => (bad ? w.applyBehindGateway('a/dev') : w.create('a/dev')),
    ['a/dev'],
  ],
  ['StuckDeleting', 'five minutes', (w, bad) => w.apply('a/dev', {}, {}, deleting(bad ? 301 : 299)), ['a/dev']],
  ['KubeconfigExpired', 'a second ago', (w, bad) => expiring(w, NOW + (bad ? -1000 : 1000)), ['a/dev']],
  ['ExpiresSoon', 'a day', (w, bad) => annotated(w, { 'expires-at': ago(bad ? -86_399 : -86_401) }), ['a/dev']],
  ['ExpiryOverdue', 'two minutes', (w, bad) => annotated(w, { 'expires-at': ago(bad ? 121 : 119) }), ['a/dev']],
  [
    'ExpiryOverdue',
    'protected',
    (w, bad) => annotated(w, { 'expires-at': ago(bad ? 1 : -1), protected: 'true' }),
    ['a/dev'],
  ],
  ['SnapshotsFailing', 'a partial one', (w, bad) => w.schedule('a/dev', bad ? { trouble: 'partial' } : {}), ['a/dev']],
  ['SnapshotsFailing', 'no store', (w, bad) => w.schedule('a/dev', {}, bad ? 'off' : 'unknown'), ['a/dev']],
  ['SnapshotsFailing', 'no key', (w, bad) => w.schedule('a/dev', {}, bad ? 'keyless' : 'on'), ['a/dev']],
  [
    'SnapshotOverdue',
    'by a quarter of an hour',
    (w, bad) => w.schedule('a/dev', { lastCompleteAt: ago(bad ? 4501 : 4499) }),
    ['a/dev'],
  ],
  ['SnapshotOverdue', 'none at all', (w, bad) => w.schedule('a/dev', bad ? {} : { lastCompleteAt: ago(1) }), ['a/dev']],
  ['LimitReached', 'the last byte', (w, bad) => sized(w, '1000', bad ? 1000 : 999), ['a/dev']],
  ['LimitNear', 'four fifths', (w, bad) => sized(w, '1000', bad ? 800 : 799), ['a/dev']],
  ['LimitUnreadable', 'no quantity', (w, bad) => sized(w, bad ? 'plenty' : '1Gi', 1), ['a/dev']],
  ['LargeWithoutLimit', '50 MiB', (w, bad) => sized(w, bad ? undefined : '1Gi', 50 * 2 ** 20), ['a/dev']],
  [
    'AnnotationUnreadable',
    "a class's schedule",
    (w, bad) => [w.schedule('a/dev', {}), w.require(bad ? 'daily' : '1d')],
    ['a/dev'],
  ],
  ['AnnotationUnreadable', 'an expiry', (w, bad) => annotated(w, { 'expires-at': bad ? '2h' : ago(-60) }), ['a/dev']],
  [
    'AnnotationUnreadable',
    'a schedule',
    (w, bad) => annotated(w, { 'snapshot-every': bad ? 'daily' : '1d' }),
    ['a/dev'],
  ],
  ['ClusterPathImplicit', 'no path', (w, bad) => w.apply('a/dev', bad ? {} : at('dev')), ['a/dev']],
  ['NamespaceDroppedFromName', 'a long name', (w, bad) => w.apply(`${bad ? 'a' : 'default'}/${LONG}`), [`a/${LONG}`]],
  [
    'OrphanedManagementNamespace',
    'left behind',
    (w, bad) => [w.apply(bad ? 'b/dev' : 'a/dev'), w.namespace('kplane-cp-a-dev', { [NAME_LABEL]: 'dev' })],
    ['/kplane-cp-a-dev'],
  ],
  [
    'RetainedData',
    'deleted under Retain',
    (w, bad) => [w.fleet.controlPlanes.delete(w.create('a/dev').metadata), bad || w.create('a/dev')],
    ['a/dev'],
  ],
];

test('every code has a case', () => {
  expect([...new Set(CASES.map(([code]) => code))]).toEqual(FINDING_CODES);
});

test.each(CASES)('%s: %s', (code, _, arrange, subjects) => {
  const raised = (bad) => {
    const world = new World();
    arrange(world, bad);
    return world
      .findings()
      .filter((finding) => finding.code === code)
      .map(({ namespace, name }) => `${namespace}/${name}`);
  };
  expect(raised(true)).toEqual(subjects);
  expect(raised(false)).toEqual([]);
});

test('a fleet made through Planedeck raises nothing above info', () => {
  const word = fc.constantFrom('a', 'b', 'a-b', 'b-a', 'default', 'root', 'x'.repeat(63), `${'x'.repeat(50)}-a`);
  fc.assert(
    fc.property(
      fc.array(fc.tuple(word, word, fc.constantFrom('edge', 'starter')), { minLength: 1, maxLength: 25 }),
      (wanted) => {
        const world = new World();
        for (const [namespace, name, className] of wanted) world.create(`${namespace}/${name}`, className);
        expect(world.fleet.controlPlanes.size).toBeGreaterThan(0);
        expect(world.findings().filter(({ severity }) => severity !== 'info')).toEqual([]);
      },
    ),
    { seed: 4, numRuns: 100 },
  );
});

describe('who is told what', () => {
  test('a tenant learns that they collide, and an admin with whom', () => {
    const world = new World();
    world.applyBehindGateway('rival/dev', { deletionPolicy: 'Destroy' });
    world.applyBehindGateway('team/dev');
    answers(world, 'admitted');
    world.namespace('kplane-cp-rival-old', { [NAME_LABEL]: 'old' });
    const told = world.findings(tenant('team'));
    expect(told.filter(({ severity }) => severity === 'critical').map(({ code }) => code)).toEqual([
      'ClusterPathShared',
      'HostnameShared',
    ]);
    expect(JSON.stringify(told)).not.toMatch(/rival|Its deletion policy is Destroy/);
    expect(world.findings()[0]).toMatchObject({
      namespace: 'rival',
      others: ['team/dev'],
      message: expect.stringContaining('Destroy'),
    });
  });

  test('retained data is not shown to whoever next has the namespace', () => {
    const world = new World();
    world.fleet.controlPlanes.delete(world.create('team/dev').metadata);
    expect(world.findings(tenant('team'))).toHaveLength(1);
    world.fleet.namespaces.set({ metadata: { name: 'team', uid: 'another' } });
    expect([world.findings(tenant('team')).length, world.findings().length]).toEqual([0, 1]);
  });
});

describe('fixes', () => {
  const fixesIn = (world) => world.findings().flatMap(({ namespace, fix }) => (fix ? `${namespace} ${fix}` : []));

  test('each one removes its finding', () => {
    const world = new World();
    const plane = world.applyBehindGateway('a/dev');
    const repair = (fix) => planRepair(fix, examine(plane, world, NOW), world.network);
    expect(fixesIn(world)).toEqual(['a add-grant', 'a pin-path']);
    expect(repair('recreate-route')).toBeUndefined();
    world.network.grants.set(repair('add-grant').grants[0]);
    world.fleet.routes.replace([]);
    expect(repair('recreate-route').grants).toEqual([]);
    world.route(repair('recreate-route').route);
    world.fleet.controlPlanes.set({ ...plane, spec: { ...plane.spec, ...at(repair('pin-path').clusterPath) } });
    expect(world.findings()).toEqual([]);
    expect(world.explain(plane, 'join').verdict).toBe('ok');
  });

  test.each([
    ['a disputed path', (w) => w.apply('b/other', at('dev'))],
    ['a path whose claim it does not hold yet', (w) => w.fleet.claimRecords.replace([])],
    [
      "a backend other than its class's",
      (w) =>
        w.editRoute('a/dev-route', {
          rules: [rule({ matches: [prefix('/')], backendRefs: [{ namespace: 'b', name: 'db', port: 1 }] })],
        }),
    ],
  ])('no grant is offered for %s', (_, change) => {
    const world = new World();
    world.applyBehindGateway('a/dev', at('dev'));
    change(world);
    expect(world.findings().map(({ code }) => code)).toContain('ReferenceGrantMissing');
    expect(fixesIn(world).filter((fix) => fix !== 'b ask-for-copy')).toEqual([]);
  });
});

test('grouped, a collision is one finding with advice for each party, and a tenant still learns no name', () => {
  const world = new World();
  for (const key of ['a/dev', 'b/dev', 'c/dev', 'a/web', 'b/web']) world.apply(key);
  const audit = world.audit();
  audit.work(NOW);
  const grouped = (rights) => queryFindings(audit, { grouped: true, code: 'ClusterPathShared' }, rights, NOW);
  const { items, codes } = grouped(FULL_RIGHTS);
  expect([items.map(({ parties }) => parties), codes.ClusterPathShared]).toEqual([[3, 2], 2]);
  expect(items[0].remedy.split('\n').map((line) => line.split(':')[0])).toEqual(['a/dev', 'b/dev', 'c/dev']);
  expect(grouped(tenant('b')).total).toBe(2);
  expect(JSON.stringify(grouped(tenant('b')))).not.toMatch(/[ac]\/(dev|web)|parties/);
});
