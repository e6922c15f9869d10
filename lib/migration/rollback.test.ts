import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { meta } from '@/test/routing/objects';
import { ago } from '@/test/routing/world';
import { destroy } from '@/test/support/fleet';
import { CRDS, Scene } from '@/test/support/scene';
import { mergePatched } from '../kube/merge-patch';
import { EXPIRY_ANNOTATION } from '../schemas/lifetime';
import { operatorAfterAbandoning, whereaboutsOf } from './abandon';
import { tenantsOf } from './checks/destinations';
import { editPatch, edits } from './compare';
import { effectsOf } from './effects';
import { byId, idOf, turned } from './layout';
import { planFromHalfway } from './plan-halfway';
import { planMove } from './plan-move';
import { planRollback } from './plan-rollback';

/** `a/dev` on its way to `b`. With `shared`, its Endpoint is also used by `a/web`, which stays. */
class Move extends Scene {
  constructor({ shared = false } = {}) {
    super();
    this.apply(
      'a/dev',
      { deletionPolicy: 'Destroy' },
      shared ? { endpoint: 'https://s.test', externalEndpoint: undefined } : {},
    );
    if (shared) this.apply('a/web', { endpointRef: { name: 'dev-endpoint' } }, null);
    this.namespace('b');
    this.plan = planMove(this.survey(), { controlPlanes: [meta('a/dev')], namespace: 'b' });
    const { from, to } = this.plan;
    const tenants = tenantsOf(this.survey(), this.plan);
    this.backup = { kind: 'move', from, to, tenants, takenAt: ago(60), secrets: [], managementNamespaces: [] };
  }

  finish() {
    this.carryOut(this.plan);
    return this;
  }

  /** As far as the copy, with both pinned to Retain. */
  copy() {
    this.patch('a/dev', { spec: { deletionPolicy: 'Retain' } });
    const { metadata, ...rest } = this.plane('a/dev');
    this.fleet.controlPlanes.set(
      this.stamp({
        ...rest,
        spec: { ...rest.spec, virtual: { clusterPath: 'dev' } },
        metadata: { ...metadata, namespace: 'b' },
      }),
    );
    return this;
  }

  patch(key, patch, store = this.fleet.controlPlanes) {
    store.set(mergePatched(store.get(meta(key)), patch));
  }

  rollback() {
    return planRollback(this.survey(), this.backup);
  }
}

const codes = ({ blockers }) => blockers.map(({ code }) => code);
const arriving = ({ transition }, id) => byId(transition.to.objects).get(id);
const LABEL = { metadata: { labels: { tier: 'gold' } } };

describe('the rollback of a finished move', () => {
  test('puts back exactly what was there, if nothing has changed', () => {
    const w = new Move().finish();
    expect(w.rollback().transition.to.objects).toEqual(w.backup.from.objects);
  });

  test('takes along an edit, and a Registration that was made since', () => {
    const w = new Move().finish();
    w.patch('b/dev', { ...LABEL, spec: { deletionPolicy: 'Retain' } });
    w.register('b/new', 'dev');
    const plan = w.rollback();
    expect([plan.blockers, plan.overwritten]).toEqual([[], []]);
    expect(arriving(plan, 'ControlPlane a/dev')).toMatchObject({ ...LABEL, spec: { deletionPolicy: 'Retain' } });
    expect(arriving(plan, 'ControlPlaneRegistration a/new')).toBeDefined();
  });

  test('says that it erases an edit to a copy whose original has stayed in use', () => {
    const w = new Move({ shared: true }).finish();
    w.patch('b/dev-endpoint', LABEL, w.fleet.endpoints);
    const { transition, overwritten, blockers } = w.rollback();
    expect([blockers, effectsOf(w.survey(), { ...transition, overwritten })]).toMatchObject([
      [],
      [{ type: 'erased', what: 'ControlPlaneEndpoint', name: 'b/dev-endpoint' }],
    ]);
  });

  test('shows an expiry that has passed', () => {
    const w = new Move().finish();
    w.patch('b/dev', { metadata: { annotations: { [EXPIRY_ANNOTATION]: ago(5) } } });
    expect(effectsOf(w.survey(), w.rollback().transition)).toMatchObject([
      { type: 'expires', name: 'b/dev', fate: 'erased' },
    ]);
  });

  const remake = (w, creationTimestamp) =>
    w.fleet.namespaces.set({ metadata: { name: 'a', uid: 'new', creationTimestamp } });
  test.each([
    ['its name was taken', (w) => w.fleet.controlPlanes.set({ metadata: meta('a/dev'), spec: {} }), 'AlreadyExists'],
    ['it was deleted', (w) => w.fleet.controlPlanes.delete(meta('b/dev')), 'NotFound'],
    ['its tenant was made again', (w) => remake(w, ago(600)), 'TenantGone'],
    ['an older backup tells that by the date', (w) => [delete w.backup.tenants, remake(w, ago(1))], 'TenantGone'],
  ])('is blocked where %s', (_, change, code) => {
    const w = new Move().finish();
    change(w);
    expect(codes(w.rollback())).toContain(code);
  });
});

test('a move leaves off an owner that stays behind, which would have the copy deleted, and says so', () => {
  const w = new Move();
  w.patch('a/dev', { metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'app', uid: '1' }] } });
  const plan = planMove(w.survey(), { controlPlanes: [meta('a/dev')], namespace: 'b' });
  expect(plan.warnings).toContainEqual(
    expect.objectContaining({ code: 'OwnerDropped', subjects: ['ControlPlane a/dev'] }),
  );
  w.carryOut(plan);
  const back = planRollback(w.survey(), { ...w.backup, from: plan.from, to: plan.to });
  expect(
    [w.plane('b/dev'), arriving(back, 'ControlPlane a/dev')].map(({ metadata }) => metadata.ownerReferences),
  ).toEqual([undefined, undefined]);
});

describe('from halfway', () => {
  test.each([
    ['a/dev', 'b/dev'],
    ['b/dev', 'a/dev'],
  ])('an edit to %s is made to %s too, and the policy is still restored', (edited, other) => {
    const w = new Move().copy();
    w.patch(edited, LABEL);
    for (const way of [w.backup, turned(w.backup)]) {
      const { blockers, patches, transition } = planFromHalfway(w.survey(), way, true);
      expect([blockers, patches.map(({ object, patch }) => [idOf(object), patch])]).toEqual([
        [],
        [[`ControlPlane ${other}`, LABEL]],
      ]);
      expect(transition.to.objects.at(-1)).toMatchObject({ ...LABEL, spec: { deletionPolicy: 'Destroy' } });
    }
  });

  test('a claim that has passed to a namespace which the run created is no obstacle', () => {
    const w = new Move();
    w.claim('dev', 'b/dev');
    const backup = { ...w.backup, to: { ...w.backup.to, namespaces: ['b'] } };
    expect(codes(planFromHalfway(w.survey(), backup, true))).toEqual([]);
  });

  test("only another's claim keeps the backup of a change of scope from being restored", () => {
    const w = new Move().finish();
    w.fleet.controlPlanes.delete(meta('b/dev'));
    w.fleet.namespaces.delete({ name: 'b' });
    const restore = () => codes(planFromHalfway(w.survey(), { ...turned(w.backup), kind: 'scope' }, false));
    expect(restore()).toEqual([]);
    w.claim('dev', 'a/other');
    expect(restore()).toEqual(['ClusterPathClaimed']);
  });

  test('a control plane whose path was destroyed does not come back', () => {
    const w = new Move().finish();
    w.fleet.controlPlanes.delete(meta('b/dev'));
    destroy(w.fleet, 'dev');
    const plan = planFromHalfway(w.survey(), turned(w.backup), false);
    expect([codes(plan), plan.warnings[0].code, plan.transition.to.claims]).toEqual([[], 'NotBroughtBack', []]);
  });
});

test('a patch of the edits turns the old object into the new one', () => {
  const map = fc.dictionary(fc.constantFrom('a', 'b', 'c'), fc.oneof(fc.string(), fc.array(fc.integer())), {
    noNullPrototype: true,
  });
  const object = fc
    .record({ labels: map, spec: map })
    .map(({ labels, spec }) => ({ metadata: { name: 'dev', labels }, spec }));
  const property = fc.property(object, object, (before, after) => {
    expect(edits(mergePatched(before, editPatch(before, after) ?? {}), after)).toEqual([]);
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});

describe('an abandoned migration', () => {
  test.each([
    ['before any change', () => undefined, ['a/dev'], /^It is where it was\.$/],
    ['with two copies', (w) => w.copy(), ['a/dev', 'b/dev'], /belongs to a\/dev.* delete b\/dev under Retain/],
    ['at its end', (w) => w.finish(), ['b/dev'], /^It has moved\.$/],
    [
      'still pinned',
      (w) => w.finish().patch('b/dev', { spec: { deletionPolicy: 'Retain' } }),
      ['b/dev'],
      /back to Destroy/,
    ],
    ['without its Endpoint', (w) => w.fleet.endpoints.replace([]), ['a/dev'], /holds its Endpoint/],
    ['with no copy', (w) => w.fleet.controlPlanes.replace([]), [], /^Only the backup holds it,/],
  ])('says where a control plane is %s', (_, arrange, places, advice) => {
    const w = new Move();
    arrange(w);
    expect(whereaboutsOf(w.backup, w.survey().objects, w.fleet.claims)).toMatchObject([
      { places, advice: expect.stringMatching(advice) },
    ]);
  });

  const operator = { namespace: 'kplane-system', name: 'operator', image: 'old', replicas: 1 };
  const deleting = CRDS.Cluster.map((crd) => mergePatched(crd, { metadata: { deletionTimestamp: ago(1) } }));
  test.each([
    ['the old CRDs', CRDS.Cluster, 'new', { ...operator, image: 'old' }],
    ['the new CRDs', CRDS.Namespaced, 'new', { ...operator, image: 'new' }],
    ['the new CRDs and no image', CRDS.Namespaced, undefined, expect.stringContaining('--operator-image')],
    ['some of each', [CRDS.Cluster[0], ...CRDS.Namespaced.slice(1)], 'new', expect.stringContaining('only some')],
    ['a missing CRD', CRDS.Cluster.slice(1), 'new', expect.stringContaining('only some')],
    ['CRDs that are being deleted', deleting, 'new', expect.stringContaining('deletion policies')],
  ])('starts only an operator that suits %s', (_, crds, operatorImage, expected) => {
    expect(operatorAfterAbandoning({ operator, operatorImage, standing: 'between' }, CRDS.Cluster, crds)).toEqual(
      expected,
    );
  });
});
