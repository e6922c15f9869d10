import { describe, expect, test } from 'vitest';
import { EDGE, gateway, gatewayClass, listener, meta, route, rule } from '@/test/routing/objects';
import { ago, URLS } from '@/test/routing/world';
import { destroy } from '@/test/support/fleet';
import { at, CRDS, Scene, urlTo } from '@/test/support/scene';
import { OPERATOR_DEPLOYMENT } from '../kplane';
import { CONFIG_MAPS } from '../kube/resources';
import { CODES, entryOf } from '../problems/catalogue';
import { ownerReferenceTo, pathOf, ROTATION_ANNOTATION } from '../schemas/control-plane';
import { tenantRecord } from '../tenants/record';
import { Tree } from '../tenants/tree';
import { jobIssues } from './checks/objects';
import { planScopeChange } from './plan';
import { planMove } from './plan-move';
import { planRollback } from './plan-rollback';

const DESTROY = { deletionPolicy: 'Destroy' };
const LONG = 'n'.repeat(64);

const operator = ({
  name = OPERATOR_DEPLOYMENT,
  namespace = 'kplane-system',
  memory = undefined,
  replicas = 1,
} = {}) => ({
  metadata: { namespace, name },
  spec: {
    replicas,
    template: { spec: { containers: [{ name: 'manager', image: 'old', resources: { limits: { memory } } }] } },
  },
});

/** A cluster-scoped installation, and a request to migrate all of it to the namespace `a`. */
class Migration extends Scene {
  facts = { crds: CRDS.Cluster, operators: [operator()] };
  request = { defaultNamespace: 'a', operatorImage: 'new' };
  jobs = [];

  plan() {
    const plan = (this.request.controlPlanes ? planMove : planScopeChange)(this.survey(), this.request);
    const paths = plan.to.claims.map(({ path }) => path);
    return { ...plan, blockers: [...plan.blockers, ...jobIssues(this.jobs, paths)] };
  }

  run() {
    this.transition = this.plan();
    this.carryOut(this.transition);
    expect(this.rollback().blockers).toEqual([]);
  }

  rollback() {
    const kind = this.request.controlPlanes ? 'move' : 'scope';
    return planRollback(this.survey(), { ...this.transition, kind, secrets: [], managementNamespaces: [] });
  }
}

const both =
  (...steps) =>
  (w, issue) =>
    steps.forEach((step) => step(w, issue));
const facts = (more) => (w) => Object.assign(w.facts, more);
const inClass = (name) => (w) => w.user.edit('a/dev', { classRef: { name } });
const holdTo = (allowedClasses) => (w) => {
  const { namespace: name } = w.request;
  w.facts.tenants = [tenantRecord(`tenants-${name}`, { tree: new Tree([{ name, uid: name, allowedClasses }]) })];
};
const ask = (more) => (w) => Object.assign(w.request, more);
const add =
  (key, spec = {}, urls = {}, metadata = {}) =>
  (w) =>
    w.apply(key, spec, urls, { metadata });
const dev = add('dev');
const routed =
  (spec = {}) =>
  (w) => [w.applyBehindGateway('dev'), editRoute(spec)(w)];
const editRoute = (spec) => (w) => w.editRoute('kplane-system/dev-route', spec);
const moving = both(
  add('a/dev'),
  facts({ crds: CRDS.Namespaced }),
  ask({ controlPlanes: [meta('a/dev')], namespace: 'b' }),
);
const crds = (change) => facts({ crds: CRDS.Cluster.map(change) });
const quota = (limit) =>
  facts({
    quotas: [{ metadata: meta('a/q'), spec: { hard: { 'count/controlplanes.controlplane.kplane.dev': limit } } }],
  });
const lease = (seconds) =>
  facts({
    operatorLeases: [{ metadata: meta('elsewhere/l'), spec: { holderIdentity: 'x', renewTime: ago(seconds) } }],
  });
const admitting = (namespaces) => (w) => w.network.gateways.set(gateway([listener({ allowedRoutes: { namespaces } })]));
const secretIn = (namespace) => (w) =>
  w.register('r', 'dev', { kubeconfigSecretRef: { namespace, name: 'kubeconfig' } });
const MIRRORED = { rules: [rule({ filters: [{ type: 'RequestMirror' }] })] };

const elsewhere = ask({ defaultNamespace: 'z' });
const retire = (key) => (w) => w.user.retire(key);
const acknowledge = (w, { code }) => (w.request.acknowledge = [code]);
const clearSecret = (key) => (w) => w.user.editRegistration(key, { kubeconfigSecretRef: undefined });
const noImage = ask({ operatorImage: undefined });

/** A way that leaves the warning standing: the plan runs, the step is taken, and a rollback is still open. */
const afterwards = (step) =>
  Object.assign(
    (w) => {
      w.run();
      step(w);
      expect(w.rollback()).toMatchObject({ blockers: [], overwritten: [] });
    },
    { isAfterwards: true },
  );
/** Moves two control planes, makes a change, and then has the rollback for its plan. */
const rollingBack = (change) =>
  both(moving, add('a/web'), ask({ controlPlanes: [meta('a/dev'), meta('a/web')] }), (w) => {
    w.run();
    change(w);
    w.plan = w.rollback;
  });
const moveOn = (key, namespace) => Object.assign((w) => w.user.move(key, namespace), { isAfterwards: true });
const startOperator = afterwards((w) => w.reconcile('a/dev'));

/**
 * A row is a title, the fault, a few words of the remedy, and then each way that the remedy offers. Whoever rewords a
 * remedy has to see that its row still does what it says.
 */
const REMEDIES = {
  ClusterPathShared: [
    [
      'with a claim',
      both(add('dev', DESTROY), add('web', at('dev', DESTROY))),
      /Keep the one that holds the claim.* Retain, and delete it/,
      retire('web'),
    ],
    [
      'with none',
      both(add('dev', DESTROY), add('web', at('dev', DESTROY)), (w) => w.unclaim('dev')),
      /any one if none does/,
      retire('web'),
      retire('dev'),
    ],
  ],
  ClusterPathDestroyed: [
    [
      'applied again',
      both((w) => destroy(w.fleet, 'dev'), add('dev', DESTROY)),
      /^Delete it\..* remove the path from the ConfigMap/,
      (w) => w.user.delete('dev'),
      (w) => w.fleet.destroyedRecords.replace([]),
    ],
  ],
  ReservedClusterPath: [['root', add('root', DESTROY), /Retain, and delete it/, retire('root')]],
  EndpointPathMismatch: [
    [
      'in the URL',
      add('dev', {}, { endpoint: urlTo('web', URLS.internal) }),
      /Correct the URL, or use an Endpoint of its own/,
      (w) => w.user.expose('dev-endpoint', { endpoint: urlTo('dev', URLS.internal) }, { platformAdmin: true }),
      (w) => w.user.useOwnEndpoint('dev', {}, { platformAdmin: true }),
    ],
  ],
  ManagementNamespaceShared: [
    [
      'two names run together',
      both(add('b-c'), add('c'), ask({ assignments: { c: 'a-b' } })),
      /Choose another namespace/,
      ask({ assignments: { c: 'z' } }),
      elsewhere,
    ],
  ],
  HostnameShared: [
    [
      'one for all',
      both(routed(), (w) => [
        w.fleet.classes.set(gatewayClass('edge', { hostnameTemplate: 'dev.cp.test' })),
        w.applyBehindGateway('web'),
      ]),
      /an Endpoint under a new name, with a hostname of its own there and in its route/,
      (w) => {
        w.user.useOwnEndpoint('web', { externalEndpoint: 'https://web.cp.test' }, { platformAdmin: true });
        w.editRoute('kplane-system/web-route', { hostnames: ['web.cp.test'] });
      },
    ],
  ],
  InvalidGeneratedName: [
    ['the namespace', both(dev, ask({ defaultNamespace: 'Team_A' })), /Choose another namespace/, elsewhere],
    [
      'the hostname',
      both(routed(), (w) => w.fleet.classes.set(gatewayClass('edge', { hostnameTemplate: '{{.Name}}._.test' }))),
      /correct the class's template/,
      (w) => w.user.writeClass(gatewayClass()),
    ],
    ['the name', add('v1.2', at('v1', DESTROY)), /name or path is at fault: .* Retain, and delete it/, retire('v1.2')],
    ['the path', add('dev', at('V_1', DESTROY)), /name or path is at fault/, retire('dev')],
  ],
  ClassNotAllowed: [
    [
      'another class',
      both(
        moving,
        (w) => w.fleet.classes.set({ metadata: { name: 'big' }, spec: {} }),
        inClass('big'),
        holdTo(['starter']),
      ),
      /a class that is allowed there, or add its class/,
      inClass('starter'),
      holdTo(['big', 'starter']),
    ],
  ],
  ClassRequired: [['no class', both(moving, holdTo(['starter'])), /a class that is allowed there/, inClass('starter')]],
  QuotaExceeded: [
    [
      'no room',
      both(dev, add('web'), quota('1')),
      /Raise the quota, or send fewer/,
      quota('2'),
      ask({ assignments: { web: 'z' } }),
    ],
  ],
  NotFound: [
    [
      'a typo',
      both(moving, ask({ controlPlanes: [meta('a/dve')] })),
      /Check the namespace and the name/,
      ask({ controlPlanes: [meta('a/dev')] }),
    ],
  ],
  AlreadyExists: [
    [
      'a namesake',
      both(moving, (w) => w.user.create('b/dev')),
      /Choose another namespace, or remove what is in the way/,
      ask({ namespace: 'z' }),
      (w) => w.user.delete('b/dev'),
    ],
    [
      'its own tenant',
      both(moving, ask({ namespace: 'a' })),
      /^Choose another tenant, or leave this control plane out/,
      ask({ namespace: 'z' }),
    ],
  ],
  MigrationRequired: [
    [
      'cluster-scoped',
      both(dev, ask({ controlPlanes: [meta('a/dev')], namespace: 'b' })),
      /Migrate to namespaces first/,
      (w) => w.carryOut(planScopeChange(w.survey(), w.request)),
    ],
  ],
  JobRunning: [
    [
      'a restore',
      both(moving, (w) =>
        w.jobs.push(
          { kind: 'restore', id: '1', clusterPath: pathOf(w.plane('a/dev')) },
          { kind: 'restore', id: '2', clusterPath: 'elsewhere' },
        ),
      ),
      /Wait for it to end, or cancel it/,
      (w) => w.jobs.shift(),
    ],
  ],
  ClusterPathClaimed: [
    [
      "another's claim",
      both(add('dev', DESTROY), (w) => w.claim('dev', 'web')),
      /Retain, and delete it, or remove the claim/,
      retire('dev'),
      (w) => w.unclaim('dev'),
    ],
    [
      'a move after a restore',
      both(moving, (w) => w.fleet.namespaces.set({ metadata: { name: 'a', uid: 'restored' } })),
      /^After a restore, run "planedeck relink"/,
      (w) => w.claim('dev', 'a/dev'),
    ],
  ],
  InvalidName: [
    [
      'too long',
      add(LONG, at('dev')),
      /copied as it is.* Retain, and delete it/,
      afterwards((w) => expect(w.plane(`a/${LONG}`)).toBeDefined()),
      retire(LONG),
    ],
  ],
  NothingToMigrate: [
    [
      'another cluster',
      facts({ crds: CRDS.Namespaced }),
      /the management cluster that you meant/,
      both(facts({ crds: CRDS.Cluster }), dev),
    ],
  ],
  CrdBeingDeleted: [
    [
      'by mistake',
      both(
        add('dev', DESTROY, {}, { deletionTimestamp: ago(1), finalizers: ['f'] }),
        crds((crd) => ({ ...crd, metadata: { ...crd.metadata, deletionTimestamp: ago(1) } })),
      ),
      /Stop the operator.* save the objects.* Retain, remove their finalizers, install the CRD again and apply/,
      (w) => {
        facts({ operators: [operator({ replicas: 0 })] })(w);
        const { spec } = w.plane('dev');
        w.user.edit('dev', { deletionPolicy: 'Retain' }, { finalizers: [] });
        w.fleet.controlPlanes.delete(meta('dev'));
        facts({ crds: CRDS.Cluster })(w);
        w.user.apply({ metadata: meta('dev'), spec });
      },
    ],
  ],
  UnknownCrdVersion: [
    // No other release can run here, so this is the same fleet with CRDs that the release knows.
    [
      'a newer kplane',
      both(
        dev,
        crds((crd) => ({ ...crd, spec: { ...crd.spec, versions: [{ name: 'v1', served: true, storage: true }] } })),
      ),
      /a Planedeck release that knows/,
      facts({ crds: CRDS.Cluster }),
    ],
  ],
  Unassigned: [
    [
      'no default',
      both(dev, ask({ defaultNamespace: undefined })),
      /Assign it one, or give a default/,
      ask({ assignments: { dev: 'a' } }),
      elsewhere,
    ],
  ],
  UnknownName: [
    [
      'a typo',
      both(dev, ask({ assignments: { dve: 'b' } })),
      /Correct the name, or remove/,
      ask({ assignments: { dev: 'b' } }),
      ask({ assignments: {} }),
    ],
  ],
  HiddenFromCli: [['outside default', dev, /Keep them in "default"/, ask({ assignments: { dev: 'default' } })]],
  Unreferenced: [
    [
      'a stray Registration',
      (w) => w.register('r', 'gone'),
      /Delete them first/,
      (w) => w.user.deleteRegistration('r'),
    ],
  ],
  SeveralOperators: [
    [
      'two',
      facts({ operators: [operator(), operator({ namespace: 'old' })] }),
      /Delete those that are not in use/,
      facts({ operators: [operator()] }),
    ],
  ],
  OperatorLeaseHeld: [['elsewhere', lease(1), /Stop it .* wait for the Lease to expire/, lease(60)]],
  OldOperatorImage: [
    [
      'the same',
      ask({ operatorImage: 'old' }),
      /Give the image of the namespaced release, or give no image/,
      ask({ operatorImage: 'new' }),
      noImage,
    ],
  ],
  NoOperator: [['none', both(dev, facts({ operators: [] })), /Start a namespaced operator afterwards/, startOperator]],
  OperatorLeftStopped: [
    [
      'no image',
      both(dev, noImage),
      /Give the image of the namespaced release now, or start it/,
      ask({ operatorImage: 'new' }),
      startOperator,
    ],
  ],
  GitOpsManaged: [
    [
      'Flux',
      add('dev', {}, {}, { labels: { 'kustomize.toolkit.fluxcd.io/name': 'x' } }),
      /Suspend its sync and acknowledge/,
      acknowledge,
    ],
  ],
  MissingPermission: [['a denial', facts({ denials: ['No.'] }), /Run it as a cluster admin/, facts({ denials: [] })]],
  BeingDeleted: [
    [
      'deleting',
      add('dev', {}, {}, { deletionTimestamp: ago(1) }),
      /Wait until it has gone/,
      (w) => w.fleet.controlPlanes.delete(meta('dev')),
    ],
  ],
  UnsearchedApi: [
    [
      'metrics',
      facts({ unsearched: ['metrics.k8s.io/v1'] }),
      /Repair them, or acknowledge/,
      facts({ unsearched: [] }),
      acknowledge,
    ],
  ],
  ForeignFinalizer: [
    [
      'carried over',
      add('dev', {}, {}, { finalizers: ['example.com/hold'] }),
      /stop it until the run has ended/,
      afterwards((w) => expect(w.plane('a/dev').metadata.finalizers).toEqual(['example.com/hold'])),
    ],
  ],
  OwnerDropped: [
    [
      'a ConfigMap',
      both(
        dev,
        (w) =>
          (w.facts.dependents = [
            {
              resource: CONFIG_MAPS,
              metadata: meta('z/c', { uid: 'c', ownerReferences: [ownerReferenceTo(w.plane('dev'))] }),
            },
          ]),
      ),
      /They are kept/,
      afterwards((w) => expect(w.transition.to.ownerships).toEqual([])),
    ],
  ],
  SecretNoLongerRenewed: [
    [
      'in the old namespace',
      both(dev, (w) => w.reconcile('dev', { profile: 'cluster', prefix: 'kplane-cp-' }), secretIn('kplane-cp-dev')),
      /Clear its kubeconfigSecretRef afterwards/,
      afterwards(clearSecret('a/r')),
    ],
  ],
  DanglingReference: [
    [
      'an Endpoint',
      both(add('dev', {}, null), (w) =>
        w.fleet.endpoints.set({ metadata: meta('shared'), spec: { endpoint: URLS.internal } }),
      ),
      /Create it there afterwards, or correct the reference/,
      afterwards((w) => w.user.expose('a/dev-endpoint', { endpoint: URLS.internal })),
      (w) => w.user.edit('dev', { endpointRef: { name: 'shared' } }),
    ],
    [
      'a control plane',
      both(dev, (w) => w.register('r', 'web')),
      /Create it there afterwards/,
      afterwards((w) => w.user.create('a/web')),
      afterwards((w) => w.user.editRegistration('a/r', { controlPlaneRef: { name: 'dev' } })),
    ],
  ],
  InvalidNamespace: [
    [
      'capitals',
      both(dev, ask({ defaultNamespace: 'Team_A' })),
      /lowercase letters/,
      ask({ defaultNamespace: 'team-a' }),
    ],
  ],
  NamespaceTerminating: [
    [
      'the target',
      both(dev, (w) => w.fleet.namespaces.set({ metadata: { name: 'a', deletionTimestamp: ago(1) } })),
      /Wait until it has gone, or choose another/,
      (w) => w.fleet.namespaces.delete({ name: 'a' }),
      elsewhere,
    ],
  ],
  ReservedNamespace: [
    ['kube-system', both(dev, ask({ defaultNamespace: 'kube-system' })), /Choose another namespace/, elsewhere],
  ],
  RouteNotAdmitted: [
    [
      'a selector',
      both(routed(), admitting({ from: 'Selector', selector: { matchLabels: { edge: 'yes' } } })),
      /^Widen .* or label the namespace/,
      admitting({ from: 'All' }),
      (w) => w.namespace('a', { edge: 'yes' }),
    ],
    [
      'no such listener',
      routed({ parentRefs: [{ ...EDGE, sectionName: 'http' }] }),
      /correct sectionName or port/,
      editRoute({ parentRefs: [{ ...EDGE, sectionName: 'https' }] }),
    ],
  ],
  RouteNameTaken: [
    [
      'a namesake',
      both(routed(), (w) => w.route(route('a/dev-route'))),
      /Remove the other route, or choose another/,
      (w) => w.fleet.routes.delete(meta('a/dev-route')),
      elsewhere,
    ],
  ],
  RouteNotPortable: [
    [
      'a mirror',
      routed(MIRRORED),
      /Remove the filter, and add it .* afterwards/,
      Object.assign(
        both(
          editRoute({ rules: [rule()] }),
          (w) => [w.run(), w.editRoute('a/dev-route', MIRRORED)],
          // A rollback moves the route too, and asks for the same.
          (w) => expect(w.rollback().blockers).toMatchObject([{ code: 'RouteNotPortable' }]),
        ),
        { isAfterwards: true },
      ),
    ],
  ],
  PointsOutsideNamespace: [
    [
      'a Secret',
      both(dev, secretIn('vault')),
      /If not, clear the field/,
      clearSecret('r'),
      afterwards(clearSecret('a/r')),
    ],
  ],
  EndpointLeftBehind: [
    [
      'shared',
      both(moving, add('a/web', { endpointRef: { name: 'dev-endpoint' } }, null)),
      /give the object that stays an Endpoint of its own/,
      (w) => w.user.useOwnEndpoint('a/web'),
    ],
  ],
  CredentialsKeepWorking: [
    [
      'any move',
      moving,
      /Rotate the credentials afterwards/,
      afterwards((w) => w.user.edit('b/dev', {}, { annotations: { [ROTATION_ANNOTATION]: ago(0) } })),
    ],
  ],
  CreateRefused: [
    [
      'a policy',
      both(moving, facts({ refusedCreates: ['No.'] })),
      /Correct the object, or the admission policy/,
      facts({ refusedCreates: [] }),
    ],
  ],
  TenantGone: [
    [
      'deleted after a move',
      rollingBack((w) => w.fleet.namespaces.delete({ name: 'a' })),
      /Move the control planes to a tenant of your choice/,
      moveOn('b/dev', 'z'),
    ],
  ],
  NotBroughtBack: [
    [
      'moved on',
      rollingBack((w) => w.user.move('b/dev', 'c')),
      /start a new move from where it is now/,
      moveOn('c/dev', 'a'),
    ],
  ],
  OperatorMemory: [
    [
      'many Secrets',
      facts({ operators: [operator({ memory: '128Mi' })], secretBytes: 3e7 }),
      /Raise the limit with .* memory=\d+Mi/,
      (w, { remedy }) => (w.facts.operators = [operator({ memory: /memory=(\w+)/.exec(remedy)[1] })]),
      acknowledge,
    ],
  ],
};

/** The guards' other problems, which a plan reports in the same words. */
const AS_IT_IS = {
  ClassNotFound: [
    [
      'a typo',
      add('dev', { classRef: { name: 'startr' } }),
      /Repair it first, or afterwards/,
      (w) => w.user.edit('dev', { classRef: { name: 'starter' } }),
      afterwards((w) => w.user.writeClass({ metadata: { name: 'startr' }, spec: {} })),
      afterwards((w) => w.user.edit('a/dev', { classRef: { name: 'starter' } })),
    ],
  ],
  CrossNamespaceSecretRef: [
    [
      'a Secret',
      both(dev, secretIn('vault')),
      /Repair it first, or afterwards/,
      clearSecret('r'),
      afterwards(clearSecret('a/r')),
    ],
  ],
};

test('every blocker and warning has a row', () => {
  expect(Object.keys(REMEDIES).filter((code) => REMEDIES[code].length > 0)).toEqual(
    Object.keys(CODES).filter((code) => entryOf(code).plan),
  );
});

describe.each(Object.entries({ ...REMEDIES, ...AS_IT_IS }))('%s', (code, rows) => {
  const ways = rows.flatMap(([title, arrange, words, ...all]) =>
    all.map((follow, index) => [title, index + 1, arrange, words, follow]),
  );
  test.each(ways)('%s, way %i', (_, __, arrange, words, follow) => {
    const w = new Migration();
    const reported = () =>
      w.plan()[entryOf(code).plan?.blocks ? 'blockers' : 'warnings'].find((each) => each.code === code);
    arrange(w);
    expect(reported()?.remedy).toMatch(words);
    follow(w, reported());
    if (follow.isAfterwards) return;
    expect(reported()).toBeUndefined();
    expect(w.plan().blockers).toEqual([]);
  });
});
