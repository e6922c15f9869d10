import { describe, expect, test } from 'vitest';
import {
  BACKEND,
  EDGE,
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
  service,
} from '@/test/routing/objects';
import { ago, NOW, URLS } from '@/test/routing/world';
import { destroy } from '@/test/support/fleet';
import { at, Scene, urlTo } from '@/test/support/scene';
import { resolutionRef } from '../claims/exposure';
import { servedPath } from '../endpoints/urls';
import { GATEWAYS, HTTP_ROUTES } from '../gateway/kinds';
import { NAME_LABEL } from '../kplane';
import { keyOf } from '../kube/object';
import { FINDING_CODES } from '../problems/catalogue';
import { EXPIRY_ANNOTATION, expiryAfter } from '../schemas/lifetime';
import { examine } from './examine';
import { planRepair } from './fixes';
import { purgerOf } from './retained';

const DEV = 'a/dev';
const LONG = `a/${'n'.repeat(60)}`;
const DESTROY = { deletionPolicy: 'Destroy' };
const ADMIN = { platformAdmin: true };
const WIDGET = { group: 'example.com', kind: 'Widget', name: 'x' };

/* Faults. */
const plain =
  (urls = {}) =>
  (w) =>
    w.apply(DEV, {}, urls);
/** As kplane's operator makes it, with the grant added, and then with `spec` written over its route. */
const routed =
  (spec = {}) =>
  (w) => [w.applyBehindGateway(DEV), w.network.grants.set(grant('a')), edit(spec)(w)];
const both =
  (...steps) =>
  (w) =>
    steps.forEach((step) => step(w));
const onePath =
  (...keys) =>
  (w) =>
    keys.forEach((key) => w.apply(key, DESTROY));
const oneNamespace =
  (...keys) =>
  (w) =>
    keys.forEach((key) => [w.apply(key), w.reconcile(key)]);
const oneHostname = (paths) => (w) =>
  Object.entries(paths).forEach(([key, path]) => w.applyBehindGateway(key, at(path, DESTROY)));
const retained =
  (claim = {}) =>
  (w) => [w.namespace('a'), w.claim('old', DEV, claim)];
const expiring = (time) => (w) => w.apply(DEV, {}, {}, { metadata: { annotations: { [EXPIRY_ANNOTATION]: time } } });
const scheduled =
  (standing, storeState = 'on') =>
  (w) =>
    w.schedule(DEV, standing, storeState);
const backedUp = scheduled({ lastCompleteAt: ago(0) });
const unreadable = (w) => w.claim('dev', DEV, { name: '' });

/* Faults or steps. Routes, Gateways and settings have no guard. */
const edit = (spec) => (w) => w.editRoute('a/dev-route', spec);
const listen =
  (...listeners) =>
  (w) =>
    w.network.gateways.set(gateway(listeners));
const sending = (backendRefs, path = 'dev') => ({
  rules: [rule({ filters: [rewrite(servedPath(path))], backendRefs })],
});
const configure = (settings) => (w) => w.network.configure({ ...w.network.settings, ...settings });
const report =
  (answer, untrusted = []) =>
  (w) =>
    (w.network.serverReport = { strangers: { answer, detail: '' }, untrusted });
const impersonation = (answer) => (w) => (w.network.impersonation = [{ way: URLS.external, answer }]);
const gatewayApi = (availability) => (w) =>
  [GATEWAYS, HTTP_ROUTES].forEach((kind) => w.network.setAvailability(kind, availability));
const selective = listen(
  listener({ allowedRoutes: { namespaces: { from: 'Selector', selector: { matchLabels: { edge: 'yes' } } } } }),
);

/* Steps. */
const expose =
  (urls, rights = {}) =>
  (w) =>
    w.user.expose('a/dev-endpoint', urls, rights);
const expireAt = (time) => (w) => w.user.edit(DEV, {}, { annotations: time ? { [EXPIRY_ANNOTATION]: time } : {} });
const weekly = (w) =>
  w.user.writeClass({ metadata: { name: 'weekly', annotations: { 'planedeck.dev/max-lifetime': '7d' } }, spec: {} });
const joinWeekly = both(expireAt(expiryAfter(86_400)), (w) => w.user.edit(DEV, { classRef: { name: 'weekly' } }));
const limiting = (limit) => (w) =>
  w.fleet.classes.set({ metadata: { name: 'small', annotations: { 'planedeck.dev/max-bytes': limit } }, spec: {} });
const limited = (limit) => both(limiting(limit), (w) => w.apply(DEV, { classRef: { name: 'small' } }));
const holding = (mebibytes) => (w) => {
  w.fleet.sizeOf = () => ({ objects: 1, bytes: mebibytes * 2 ** 20 });
  w.fleet.sizeChanges.emit(w.plane(DEV).metadata);
};
const holdTo = (classes) => (w) => {
  w.fleet.allowedClassesIn = () => classes;
  w.fleet.allowedClassChanges.emit('a');
};
const startAfresh =
  (key, input = {}) =>
  (w) => [w.user.retire(key), w.user.create(key, input)];
const resolve =
  (request = {}) =>
  (w) =>
    w.user.resolve('dev', request);
const dropRecords = (w) => w.fleet.exposureRecords.replace([]);
const repair = (w, fix) => planRepair(fix, examine(w.plane(DEV), w, NOW), w.network);
const recreateRoute = (w) => w.route(repair(w, 'recreate-route').route);
const rehost =
  (metadata = {}) =>
  (w) => {
    w.user.useOwnEndpoint(DEV, { externalEndpoint: 'https://own.cp.test' }, ADMIN, metadata);
    edit({ hostnames: ['own.cp.test'] })(w);
  };
const reattach =
  (key, rights = {}) =>
  (w) =>
    w.user.create(key, { clusterPath: 'old', reattach: true, ...rights });
const purge = both(reattach(keyOf(purgerOf('old')), { ...ADMIN, ...DESTROY }), (w) =>
  w.user.delete(keyOf(purgerOf('old'))),
);

/**
 * A row is a title, the fault, a few words of the remedy, and then each way that the remedy offers. It follows the
 * finding on a/dev, or else the first. Whoever rewords a remedy has to see that its row still does what it says.
 */
const REMEDIES = {
  ClusterPathShared: [
    [
      'the holder',
      onePath(DEV, 'b/dev'),
      /it stays.* Keep its deletion policy at Retain.* resolve the path/,
      both((w) => w.user.edit(DEV, { deletionPolicy: 'Retain' }), resolve()),
      resolve({ keeper: meta('b/dev') }),
    ],
    ['the other', onePath('b/dev', DEV), /has to go.* resolve the path.* comes back empty/, resolve()],
    [
      'with no claim',
      both(onePath(DEV, 'b/dev'), (w) => w.unclaim('dev')),
      /resolve the path. One control plane keeps it/,
      resolve({ keeper: meta(DEV) }),
      resolve({ keeper: meta('b/dev') }),
    ],
    [
      "on another's retained data",
      (w) => [w.claim('dev', 'b/dev'), w.apply(DEV, DESTROY)],
      /has to go/,
      resolve(),
      resolve({ keeper: meta(DEV) }),
    ],
    [
      'after a restore',
      (w) => [w.apply(DEV), w.fleet.namespaces.set({ metadata: { name: 'a', uid: 'restored' } })],
      /^Do not delete it\..* "planedeck relink"/,
      (w) => w.claim('dev', DEV),
    ],
    [
      'an unreadable claim',
      both(plain(), unreadable),
      /^Change nothing here.* repair the claim/,
      (w) => w.claim('dev', DEV),
    ],
  ],
  ClusterPathDestroyed: [
    [
      'applied again',
      (w) => [destroy(w.fleet, 'dev'), w.apply(DEV, DESTROY)],
      /Delete it, and create it again/,
      (w) => [w.user.delete(DEV), w.user.create(DEV)],
    ],
  ],
  ReservedClusterPath: [
    // The claim keeper gives a reserved path to nobody.
    [
      'root',
      (w) => [w.apply(DEV, at('root', DESTROY)), w.unclaim('root')],
      /resolve the path.* comes back empty/,
      (w) => w.user.resolve('root'),
    ],
  ],
  EndpointPathMismatch: [
    ['in the URL', plain({ joinEndpoint: urlTo('web') }), /Make the URL/, expose({ joinEndpoint: urlTo('dev') })],
    ['in the rewrite', routed(sending([BACKEND], 'web')), /the route's rewrite/, edit(sending([BACKEND]))],
    [
      "another's Endpoint",
      (w) => [w.apply('a/web'), w.apply(DEV, { endpointRef: { name: 'web-endpoint' } }, null)],
      /use one of its own/,
      (w) => w.user.useOwnEndpoint(DEV),
    ],
    [
      "a Registration with another's Endpoint",
      (w) => [w.apply('a/web'), w.apply(DEV), w.register('a/r', 'dev', { endpointRef: { name: 'web-endpoint' } })],
      /use one of its own/,
      (w) => w.user.editRegistration('a/r', { endpointRef: { name: 'dev-endpoint' } }),
    ],
  ],
  ManagementNamespaceShared: [
    ['the older', oneNamespace('a/b-c', 'a-b/c'), /it stays.* moved the other one/, (w) => w.user.move('a-b/c', 'z')],
    [
      'the younger',
      oneNamespace('a-b/c', 'a/b-c'),
      /has to move.* another namespace/,
      (w) => w.user.move('a/b-c', 'z'),
    ],
    [
      'the older, in a namespace made for the younger',
      both((w) => w.namespace('kplane-cp-a-b-c', { [NAME_LABEL]: 'c' }), oneNamespace('a/b-c', 'a-b/c')),
      /has to move/,
      (w) => w.user.move('a/b-c', 'z'),
    ],
    [
      'an unrelated namespace',
      both((w) => w.namespace('kplane-cp-a-dev', {}), oneNamespace(DEV)),
      /has to move/,
      (w) => w.user.move(DEV, 'z'),
    ],
  ],
  HostnameShared: [
    [
      'the older',
      oneHostname({ [DEV]: 'one', 'b/dev': 'two' }),
      /it stays.* give the other one a different hostname/,
      startAfresh('b/dev', { className: 'edge' }),
    ],
    [
      'the younger',
      oneHostname({ 'b/dev': 'one', [DEV]: 'two' }),
      /has to go\. Set .* Retain, delete it, and create it again/,
      startAfresh(DEV, { className: 'edge' }),
    ],
    [
      'the younger, whose path is its name',
      oneHostname({ 'b/dev': 'one', [DEV]: 'dev' }),
      /Do not delete.* Endpoint under a new name.* in its route\.$/,
      rehost(),
    ],
    [
      'the younger, with a managed endpoint',
      both(oneHostname({ 'b/dev': 'one', [DEV]: 'dev' }), (w) =>
        w.user.edit(DEV, {}, { annotations: { 'planedeck.dev/endpoint': 'managed' } }),
      ),
      /Endpoint under a new name.* remove its annotation/,
      rehost({ annotations: {} }),
    ],
    [
      'a route of no control plane',
      both((w) => w.route(route('b/r', { hostnames: ['dev.cp.test'] })), routed()),
      /remove the other route, or give it another hostname/,
      (w) => w.fleet.routes.delete(meta('b/r')),
      (w) => w.editRoute('b/r', { hostnames: ['other.cp.test'] }),
    ],
  ],
  // These three end with a record, and test/shared-paths.test.ts follows their remedies on a real API server.
  CredentialsExposed: [
    [
      'in use',
      (w) => [w.apply(DEV), w.expose('dev')],
      /rotate the credentials/,
      (w) => w.expose('dev', { rotatedAt: ago(0) }),
    ],
    ['retained', both(retained(), (w) => w.expose('old')), /Bring the control plane back.* purge/, purge],
    ['reserved', (w) => w.expose('root'), /delete the ServiceAccount.* mark this as done/, dropRecords],
  ],
  ResolutionUnfinished: [
    [
      'interrupted',
      (w) => w.fleet.exposureRecords.set({ metadata: resolutionRef('dev') }),
      /again.* abandon/,
      dropRecords,
    ],
  ],
  SharedServerUnprotected: [
    ['it admits strangers', report('admitted'), /Upgrade kplane's API server/, report('refused')],
  ],
  WebhookMissing: [
    ['two editors', (w) => (w.unguardedMembers = 2), /Turn the webhook on/, (w) => (w.unguardedMembers = 0)],
  ],
  OperatorNotRunning: [
    ['stopped', (w) => w.renewLease(60), /Start the operator/, (w) => w.renewLease(0)],
    [
      'after a migration',
      (w) => [w.renewLease(60), (w.network.migrations = [{ kind: 'scope', isUnderWay: false }])],
      /name the namespaced image/,
      (w) => w.renewLease(0),
    ],
  ],
  ImpersonationPassed: [
    ['at the Ingress', impersonation('passed'), /remove the header Impersonate-User/, impersonation('stopped')],
  ],
  CredentialsUnreviewed: [
    ['rotated', (w) => [w.apply(DEV), w.expose('dev', { rotatedAt: ago(0) })], /Made inside.* as done/, dropRecords],
  ],
  CertificateUntrusted: [
    // Either way, all that changes here is what the next probe reports.
    [
      'an allowed origin',
      report('refused', [{ origin: 'https://api.test', fault: 'CERT_HAS_EXPIRED' }]),
      /a certificate from .* --tenant-ca/,
      report('refused'),
    ],
    [
      'an Ingress',
      both(plain({ externalEndpoint: 'https://api.test' }), (w) => w.network.ingresses.set(ingress())),
      /Add a TLS section.* --allow-origin https:\/\/api\.test/,
      (w) => w.network.ingresses.set({ ...ingress(), spec: { ...ingress().spec, tls: [{ hosts: ['api.test'] }] } }),
      configure({ allowedOrigins: ['https://api.test'] }),
    ],
  ],
  EndpointHostUnknown: [
    [
      'a host',
      plain({ externalEndpoint: 'https://k.test' }),
      /Use the shared API server's address.* --allow-origin/,
      expose({ externalEndpoint: URLS.external }),
      configure({ allowedOrigins: ['https://k.test'] }),
    ],
    [
      'a Service',
      plain({ endpoint: 'https://api.other.svc:6443' }),
      /Use the shared API server's address.* --shared-api-url/,
      expose({ endpoint: URLS.internal }),
      configure({ sharedUrls: { ...URLS, internal: 'https://api.other.svc:6443' } }),
    ],
    [
      'no URL at all',
      plain({ externalEndpoint: 'k.test' }),
      /Use the shared/,
      expose({ externalEndpoint: URLS.external }),
    ],
  ],
  CrossNamespaceSecretRef: [DEV, 'a/web'].map((key) => [
    key === DEV ? 'with its control plane' : 'without one',
    (w) => [w.apply(key), w.register('a/r', 'dev', { kubeconfigSecretRef: { namespace: 'b', name: 's' } })],
    /Remove kubeconfigSecretRef/,
    (w) => w.user.editRegistration('a/r', { kubeconfigSecretRef: undefined }),
  ]),
  InvalidGeneratedName: [
    [
      'the name',
      (w) => w.apply('a/v1.2', at('v1', DESTROY)),
      /Retain, and delete it, then create .* DNS label/,
      (w) => [w.user.retire('a/v1.2'), w.user.create('a/v1-2')],
    ],
    ['the path', (w) => [w.apply(DEV, at('V_1')), w.unclaim('V_1')], /name or path is at fault/, startAfresh(DEV)],
    [
      'the prefix',
      both(plain(), (w) => w.fleet.setPrefix('CP_')),
      /operator's prefix/,
      (w) => w.fleet.setPrefix('cp-'),
    ],
    [
      'the template',
      both(routed(), (w) => w.fleet.classes.set(gatewayClass('edge', { hostnameTemplate: '{{.Namespace}}.test' }))),
      /class's template/,
      (w) => w.user.writeClass(gatewayClass()),
    ],
  ],
  ClassNotFound: [
    [
      'a typo',
      (w) => w.apply(DEV, { classRef: { name: 'startr' } }),
      /Create the class, or choose another/,
      (w) => w.user.writeClass({ metadata: { name: 'startr' }, spec: {} }),
      (w) => w.user.edit(DEV, { classRef: { name: 'starter' } }),
    ],
  ],
  ClassNotAllowed: [
    [
      'a list that is newer than the control plane',
      both((w) => w.apply(DEV, { classRef: { name: 'starter' } }), weekly, holdTo(['weekly'])),
      /choose a class that is allowed, or ask for its class to be added.*also set an expiry/,
      joinWeekly,
      holdTo(['starter', 'weekly']),
    ],
  ],
  ClassRequired: [
    [
      'a limit that is newer than the control plane',
      both(plain(), weekly),
      /choose a class.*also set an expiry/,
      joinWeekly,
    ],
    ['a list', both(plain(), weekly, holdTo(['weekly'])), /choose a class/, joinWeekly],
  ],
  AddonMissing: [
    [
      'a name that no add-on has',
      (w) => w.user.writeClass({ metadata: { name: 'meshed' }, spec: { addons: ['mesh'] } }),
      /Create the add-on, or remove its name/,
      (w) => w.network.fleet.addons.set({ metadata: { name: 'mesh' }, spec: {} }),
      (w) => w.user.writeClass({ metadata: { name: 'meshed' }, spec: {} }),
    ],
  ],
  AddonStopped: [
    [
      'a wave that failed',
      (w) =>
        w.network.fleet.addons.set({
          metadata: { name: 'mesh', generation: 1 },
          spec: {},
          status: { phase: 'Stopped', observedGeneration: 1 },
        }),
      /Correct the add-on/,
      (w) =>
        w.network.fleet.addons.set({
          metadata: { name: 'mesh', generation: 2 },
          spec: {},
          status: { phase: 'Stopped', observedGeneration: 1 },
        }),
    ],
  ],
  EndpointMissing: [
    [
      'never made',
      plain(null),
      /Create the Endpoint, or correct spec.endpointRef/,
      expose({ endpoint: urlTo('dev', URLS.internal) }),
      (w) => w.user.useOwnEndpoint(DEV),
    ],
  ],
  RouteNotAttached: [
    [
      'no Gateway API',
      both(routed(), gatewayApi('absent'), (w) => [w.fleet.routes.replace([]), w.network.gateways.replace([])]),
      /Install the Gateway API.* class without a gateway/,
      both(gatewayApi('available'), listen(listener()), recreateRoute),
      (w) => w.user.edit(DEV, { classRef: { name: 'starter' } }),
    ],
    ['no route', both(routed(), (w) => w.fleet.routes.replace([])), /Recreate the route/, recreateRoute],
    ['a malformed route', routed({ rules: 'all' }), /Correct that field/, edit(sending([BACKEND]))],
    ['no parent', routed({ parentRefs: [] }), /Add the Gateway/, edit({ parentRefs: [EDGE] })],
    [
      'no Gateway',
      routed({ parentRefs: [meta('edge/private')] }),
      /Create that Gateway, or correct/,
      (w) => w.network.gateways.set(gateway(undefined, 'edge/private')),
      edit({ parentRefs: [EDGE] }),
    ],
    [
      'a malformed Gateway',
      both(routed(), (w) => w.network.gateways.set(gateway(7))),
      /Correct the Gateway's listeners/,
      listen(listener()),
    ],
    [
      'no such listener',
      routed({ parentRefs: [{ ...EDGE, sectionName: 'http' }] }),
      /Correct sectionName/,
      edit({ parentRefs: [{ ...EDGE, sectionName: 'https' }] }),
    ],
    [
      'not admitted',
      both(routed(), selective),
      /Widen .* or label/,
      listen(listener()),
      (w) => w.namespace('a', { edge: 'yes' }),
    ],
    [
      'another domain',
      both(routed(), listen(listener({ hostname: '*.new.test' }))),
      /Add a listener.* hostnameTemplate.* route and Endpoint too/,
      listen(listener({ name: 'new', hostname: '*.new.test' }), listener()),
      both(
        (w) => w.user.writeClass(gatewayClass('edge', { hostnameTemplate: '{{.Name}}.new.test' })),
        edit({ hostnames: ['dev.new.test'] }),
        expose({ externalEndpoint: 'https://dev.new.test' }),
      ),
    ],
    [
      'another listener',
      both(
        routed({ parentRefs: [{ ...EDGE, sectionName: 'https' }] }),
        listen(listener(), listener({ name: 'one', hostname: 'dev.cp.test' })),
      ),
      /most specific listener/,
      edit({ parentRefs: [{ ...EDGE, sectionName: 'one' }] }),
    ],
    [
      'never written',
      plain({ externalEndpoint: 'https://own.cp.test' }),
      /Routing tab/,
      (w) => {
        expect(w.explain(w.plane(DEV)).hops.at(-1).fix).toMatch(/Attach a route for this hostname/);
        w.route(route('a/own', { hostnames: ['own.cp.test'] }));
      },
    ],
  ],
  ReferenceGrantMissing: [
    [
      "the operator's route",
      (w) => w.applyBehindGateway(DEV),
      /Add a ReferenceGrant in the Service's namespace/,
      (w) => w.network.grants.set(repair(w, 'add-grant').grants[0]),
    ],
  ],
  BackendNotResolved: [
    ['a Widget', routed(sending([WIDGET])), /Name the shared API server's Service/, edit(sending([BACKEND]))],
    [
      'no such Service',
      routed(sending([{ name: 'x', port: 1 }])),
      /Create it, or correct the name/,
      (w) => w.network.services.set(service('a/x', 1)),
      edit(sending([BACKEND])),
    ],
    ['no such port', routed(sending([{ ...BACKEND, port: 1 }])), /one of its ports: 6443/, edit(sending([BACKEND]))],
    ['no backend', routed(sending([])), /backendRefs name the shared/, edit(sending([BACKEND]))],
  ],
  UrlBroken: [
    [
      "the operator's route doubles the join URL's path",
      routed(),
      /Add a rule .* passes \/clusters\/dev\/control-plane through/,
      edit({ rules: [...sending([BACKEND]).rules, rule({ matches: [prefix(servedPath('dev'))] })] }),
    ],
    [
      'the path twice in a URL',
      plain({ externalEndpoint: urlTo('dev') + servedPath('dev') }),
      /a bare origin, or have it end at/,
      expose({ externalEndpoint: URLS.external }),
      expose({ externalEndpoint: urlTo('dev') }),
    ],
    [
      'a prefix before the path',
      plain({ externalEndpoint: `${URLS.external}/base` }),
      /Make the URL or the rewrite end at/,
      expose({ externalEndpoint: urlTo('dev') }),
    ],
  ],
  StuckDeleting: [
    [
      'a finalizer',
      (w) => w.apply(DEV, {}, {}, { metadata: { deletionTimestamp: ago(301), finalizers: ['example.com/hold'] } }),
      /removing it by hand/,
      (w) => w.user.edit(DEV, {}, { finalizers: [] }),
    ],
  ],
  KubeconfigExpired: [
    [
      'not renewed',
      both(oneNamespace(DEV), (w) =>
        w.kubeconfigs.set({ metadata: meta('kplane-cp-a-dev/kubeconfig'), expiresAt: NOW - 1 }),
      ),
      /Change an annotation/,
      (w) => {
        w.user.edit(DEV, {}, { annotations: { touched: 'now' } });
        w.kubeconfigs.set({ metadata: meta('kplane-cp-a-dev/kubeconfig'), expiresAt: NOW + 1 });
      },
    ],
  ],
  ExpiresSoon: [
    ['in its last day', expiring(ago(-600)), /planedeck extend dev 7d -n a$/, expireAt('2999-01-01T00:00:00Z')],
  ],
  ExpiryOverdue: [
    [
      'not deleted',
      expiring(ago(600)),
      /extend or remove the expiry/,
      expireAt('2999-01-01T00:00:00Z'),
      expireAt(null),
    ],
  ],
  // test/snapshots/requiring.ts follows the remedy for a full share on a real API server.
  SnapshotsFailing: [
    ['a failure', scheduled({ trouble: 'failed' }), /take a snapshot/, backedUp],
    ['a full share', scheduled({ trouble: 'no-room' }), /raise the limit/, backedUp],
    ['no store', scheduled({}, 'off'), /--snapshot-store/, scheduled({})],
    ['no key', scheduled({}, 'keyless'), /download the key/, scheduled({})],
  ],
  SnapshotOverdue: [['a day old', scheduled({ lastCompleteAt: ago(86_400) }), /Take a snapshot now/, backedUp]],
  LimitReached: [['full', both(limited('10Mi'), holding(10)), /Delete.*a higher limit/, holding(9), limiting('11Mi')]],
  LimitNear: [
    ['four fifths', both(limited('10Mi'), holding(8)), /Delete.*a higher limit/, holding(7), limiting('1Gi')],
  ],
  LimitUnreadable: [['no quantity', limited('plenty'), /correct the class/, limiting('1Gi'), limiting(undefined)]],
  LargeWithoutLimit: [
    ['50 MiB', both(plain(), holding(50)), /Delete.*a class with limits/, holding(49), limited('1Gi')],
  ],
  AnnotationUnreadable: [['no date', expiring('soon'), /Set it again/, expireAt('2999-01-01T00:00:00Z')]],
  ClusterPathImplicit: [
    ['no path', plain(), /Write the current path/, (w) => w.user.edit(DEV, at(repair(w, 'pin-path').clusterPath))],
  ],
  NamespaceDroppedFromName: [
    ['a long name', (w) => w.apply(LONG, at('old')), /A shorter name/, both((w) => w.user.retire(LONG), reattach(DEV))],
  ],
  OrphanedManagementNamespace: [
    [
      'left behind',
      (w) => w.namespace('kplane-cp-a-dev', { [NAME_LABEL]: 'dev' }),
      /then delete it/,
      (w) => [w.fleet.namespaces.delete({ name: 'kplane-cp-a-dev' }), w.user.create(DEV)],
    ],
  ],
  RetainedData: [
    [
      'under Retain',
      retained(),
      /same name .* reattach it under another.* purge/,
      (w) => expect(w.user.create(DEV)).toBe('old'),
      reattach('a/web'),
      purge,
    ],
    [
      'a Destroy that was not seen to end',
      retained({ underDestroy: 'true' }),
      /admin can purge it, or reattach it.* gets a new path/,
      both((w) => expect(w.user.create(DEV)).not.toBe('old'), purge),
      reattach('a/web', ADMIN),
    ],
    [
      'an unreadable claim',
      unreadable,
      /repair the claim/,
      (w) => [w.namespace('a'), w.claim('dev', DEV), w.user.create(DEV)],
    ],
  ],
};

const criticalIn = (w) =>
  w.findings().flatMap((each) => (each.severity === 'critical' ? `${each.code} ${keyOf(each)}` : []));

test('every finding has a row', () => {
  expect(Object.keys(REMEDIES).filter((code) => REMEDIES[code].length > 0)).toEqual(FINDING_CODES);
});

describe.each(Object.entries(REMEDIES))('%s', (code, rows) => {
  const ways = rows.flatMap(([title, arrange, words, ...all]) =>
    all.map((follow, index) => [title, index + 1, arrange, words, follow]),
  );
  test.each(ways)('%s, way %i', (_, __, arrange, words, follow) => {
    const w = new Scene();
    const raised = () => w.findings().filter((finding) => finding.code === code);
    arrange(w);
    expect((raised().find((finding) => keyOf(finding) === DEV) ?? raised()[0])?.remedy).toMatch(words);
    const before = criticalIn(w);
    follow(w);
    expect(raised()).toEqual([]);
    expect(before).toEqual(expect.arrayContaining(criticalIn(w)));
  });
});

describe('advice that would do harm is not given', () => {
  const shown = (w) =>
    w.findings().flatMap((each) => (each.code === 'ClusterPathImplicit' ? [] : `${each.code} ${keyOf(each)}`));
  const orphan = (w) => w.namespace('kplane-cp-dev', { [NAME_LABEL]: 'dev' });
  const COPIES = ['ClusterPathShared a/dev', 'ClusterPathShared b/dev'];
  const [CLASS, OPERATOR] = ['ClassNotFound c/web', 'OperatorNotRunning kplane-system/4204839e.kplane.dev'];

  test.each([
    ['no migration', [], [...COPIES, OPERATOR, CLASS, 'OrphanedManagementNamespace kplane-cp-dev']],
    ['a migration under way', [{ kind: 'scope', isUnderWay: true }], []],
    ['one that waits for the operator', [{ kind: 'scope', isUnderWay: false }], [...COPIES, OPERATOR, CLASS]],
    ['a move of that control plane', [{ kind: 'move', isUnderWay: true, namespaces: ['a', 'b'] }], [OPERATOR, CLASS]],
    [
      'a move between other namespaces',
      [{ kind: 'move', isUnderWay: true, namespaces: ['a', 'c'] }],
      [...COPIES, OPERATOR, CLASS],
    ],
  ])('with %s', (_, migrations, expected) => {
    const w = new Scene();
    both(onePath(DEV, 'b/dev'), orphan)(w);
    w.apply('c/web', { classRef: { name: 'gone' } });
    w.renewLease(60);
    w.network.migrations = migrations;
    expect(shown(w)).toEqual(expected);
  });

  test('a namespace is no orphan while a Registration names a Secret in it', () => {
    const w = new Scene();
    both(plain(), orphan)(w);
    w.register('a/r', 'dev', { kubeconfigSecretRef: { namespace: 'kplane-cp-dev', name: 'kubeconfig' } });
    expect(shown(w)).toEqual(['CrossNamespaceSecretRef a/dev']);
    w.user.editRegistration('a/r', { kubeconfigSecretRef: undefined });
    expect(shown(w)).toEqual(['OrphanedManagementNamespace kplane-cp-dev']);
  });
});
