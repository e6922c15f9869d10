import { describe, expect, test } from 'vitest';
import { BACKEND, grant, meta, route, rule } from '@/test/routing/objects';
import { NOW, URLS } from '@/test/routing/world';
import { at, Scene, urlTo } from '@/test/support/scene';
import { withCauses } from '../claims/exposure';
import { purgerOf } from './retained';
import { waysInAmong } from './ways-in';

const ready = (w, key, spec = {}, urls = {}) => [w.apply(key, spec, urls), w.reconcile(key)];
const hijack = (backendRefs) => (w) => {
  w.route(route('b/r', { hostnames: ['dev.cp.test'], rules: [rule({ backendRefs })] }));
  w.applyBehindGateway('a/dev');
  w.network.grants.set(grant('a'));
  w.reconcile('a/dev');
};
const borrowing = (key) => (w) => {
  ready(w, 'a/dev');
  w.register(key, 'web', { kubeconfigSecretRef: { namespace: 'kplane-cp-a-dev', name: 'kubeconfig' } });
};

test.each([
  ['a second user', (w) => [w.apply('a/dev'), w.apply('b/dev')], ['ClusterPathShared']],
  ['a user of retained data', (w) => [w.claim('dev', 'a/dev'), w.apply('b/dev')], ['ClusterPathShared']],
  [
    'the holder after a restore',
    (w) => [w.apply('a/dev'), w.fleet.namespaces.set({ metadata: { name: 'a', uid: 'restored' } })],
    [],
  ],
  [
    'the copy that a move makes',
    (w) => [
      w.apply('a/dev'),
      w.apply('b/dev'),
      (w.network.migrations = [{ kind: 'move', isUnderWay: true, namespaces: ['a', 'b'] }]),
    ],
    [],
  ],
  [
    'a purge that was called off',
    (w) => [w.claim('dev', 'a/dev'), w.apply(`planedeck-system/${purgerOf('dev').name}`, at('dev'))],
    [],
  ],
  [
    "another's internal URL",
    (w) => w.apply('b/web', {}, { endpoint: urlTo('dev', URLS.internal) }),
    ['EndpointPathMismatch'],
  ],
  ["another's external URL", (w) => w.apply('b/web', {}, { externalEndpoint: urlTo('dev') }), []],
  [
    'a namespace that was there before',
    (w) => [w.namespace('kplane-cp-a-dev', {}), ready(w, 'a/dev')],
    ['ManagementNamespaceShared'],
  ],
  ["a route to another's Service", hijack([{ name: 'sink', port: 1 }]), ['HostnameShared']],
  ['a route to the shared server', hijack([BACKEND]), []],
  ['an unknown host', (w) => ready(w, 'a/dev', {}, { externalEndpoint: 'https://k.test' }), ['EndpointHostUnknown']],
  ['an unknown host with no kubeconfig', (w) => w.apply('a/dev', {}, { externalEndpoint: 'https://k.test' }), []],
  [
    'a change of the configured address',
    (w) => [
      w.create('a/dev', 'starter'),
      w.reconcile('a/dev'),
      w.network.configure({ allowedOrigins: [], sharedUrls: { ...URLS, external: 'https://new.test' } }),
    ],
    [],
  ],
  ["another tenant's Registration", borrowing('b/r'), ['CrossNamespaceSecretRef']],
  ["the same tenant's Registration", borrowing('a/r'), []],
])('what %s gives away', (_, arrange, codes) => {
  const w = new Scene();
  arrange(w);
  const audit = w.audit();
  audit.work(NOW);
  expect(audit.leakingPaths()).toEqual(codes.length > 0 ? ['dev'] : []);
  expect([...new Set(audit.leaksAt('dev').map(({ code }) => code))]).toEqual(codes);
});

describe('an exposure', () => {
  const exposed = (w, rights = undefined) =>
    w.findings(rights).flatMap(({ code, kind, namespace }) => (code === 'CredentialsExposed' ? kind + namespace : []));

  test("is reported once the path is no longer shared, and to its holder's tenant alone", () => {
    const w = new Scene();
    for (const key of ['a/dev', 'b/dev']) w.apply(key);
    w.expose('dev');
    expect(exposed(w)).toEqual([]);
    w.user.retire('b/dev');
    expect(exposed(w)).toEqual(['ControlPlanea']);
    w.user.retire('a/dev');
    expect(exposed(w)).toEqual(['Claima']);
    expect(exposed(w, { visibility: new Set(['b']), platformAdmin: false })).toEqual([]);
  });

  test('to an unknown host counts when the URL is changed, and not when the host is vouched for', () => {
    const w = new Scene();
    ready(w, 'a/dev', {}, { externalEndpoint: 'https://k.test' });
    w.expose('dev', { causes: [{ code: 'EndpointHostUnknown', host: 'k.test' }] });
    w.network.configure({ ...w.network.settings, allowedOrigins: ['https://k.test'] });
    expect(exposed(w)).toEqual([]);
    w.user.expose('a/dev-endpoint', { externalEndpoint: URLS.external });
    expect(exposed(w)).toEqual(['ControlPlanea']);
  });

  test('calls for another rotation if a cause is noticed after one', () => {
    const rotated = { noticedAt: '', causes: [{ code: 'RetainedData' }], rotatedAt: '2030', waysIn: 1 };
    const causes = [{ code: 'HostnameShared' }];
    expect(withCauses(rotated, [...causes, ...causes], NOW)).toEqual({ noticedAt: expect.any(String), causes });
  });
});

const group = (name) => ({ kind: 'Group', name });
const account = (key) => ({ kind: 'ServiceAccount', ...meta(key) });

test.each([
  ['cluster-admin', 'cluster-admin', [group('system:masters')], false],
  ['controlplane-admin', 'cluster-admin', [account('kplane-system/controlplane-admin')], false],
  ['system:discovery', 'system:discovery', [group('system:authenticated')], false],
  ['system:controller:job', 'system:controller:job', [account('kube-system/job')], false],
  ['cluster-admin', 'cluster-admin', [group('system:masters'), { kind: 'User', name: 'eve' }], true],
  ['controlplane-admin', 'cluster-admin', [account('default/default')], true],
  ['system:harmless', 'cluster-admin', [account('kube-system/job')], true],
  ['system:harmless', 'edit', [group('system:authenticated')], true],
  ['readers', 'view', [group('staff')], true],
])('the binding %s of %s to %j is a way in: %s', (name, role, subjects, isListed) => {
  const bindings = [{ metadata: { name }, roleRef: { name: role }, subjects }];
  expect(waysInAmong({ bindings, accounts: [], tokens: [], signingRequests: [] })).toHaveLength(Number(isListed));
});
