import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fleetOf, SEEDED } from '@/test/support/fleet';
import { draftControlPlane } from '../control-planes/draft';
import { guard } from '../guards/guard';
import { isSystemKey } from '../kube/labels';
import { blueprintProblems } from './check';
import { blueprintForm, specFrom } from './form';
import { instantiate, isOutOfDate, newRegistrationProblems, planUpdate } from './instance';
import { isOpenTo } from '../fleet/blueprints';
import { BLUEPRINT_ANNOTATION, recordOf } from '../schemas/blueprint-record';
import { render, selects } from './render';
import { viewOf } from './views';

const blueprint = (spec, namespace = undefined) => ({ metadata: { name: 'web', namespace }, spec });
const patch = (selector, ...jsonPatches) => ({
  name: 'p',
  selector: { kind: 'ControlPlane', ...selector },
  jsonPatches,
});
const add = (path, value) => ({ op: 'add', path, value });
const CLASSES = { starter: { modesAllowed: ['Virtual'] }, ephemeral: { deletionPolicy: 'Destroy' } };

const SPEC = {
  controlPlane: { className: 'starter', labels: { team: 'web', env: 'none' }, annotations: { note: 'a, b: "c"\nd' } },
  variants: [
    { name: 'dev', className: 'ephemeral', labels: { env: 'dev' } },
    { name: 'prod-eu', deletionPolicy: 'Retain', registration: { mode: 'Shared', services: ['Controllers'] } },
    { name: 'prod-us' },
  ],
};

describe('resolution', () => {
  const registered = { ...SPEC, controlPlane: { registration: { mode: 'Dedicated', services: ['Workloads'] } } };
  it.each([
    [
      'no variant gives the inline definition',
      SPEC,
      undefined,
      { spec: { classRef: { name: 'starter' } }, metadata: { labels: { env: 'none' } } },
    ],
    [
      'a variant overrides, and maps merge by key',
      SPEC,
      'dev',
      { spec: { classRef: { name: 'ephemeral' } }, metadata: { labels: { team: 'web', env: 'dev' } } },
    ],
    [
      'what a variant leaves out is inherited',
      SPEC,
      'prod-eu',
      { spec: { classRef: { name: 'starter' }, deletionPolicy: 'Retain' } },
    ],
    ['an empty blueprint is a plain control plane', {}, undefined, { spec: { mode: 'Virtual' } }],
  ])('%s', (_, spec, variant, expected) =>
    expect(render(spec, variant).rendering.controlPlane).toMatchObject(expected),
  );

  it.each([
    ['none by default', SPEC, 'dev', undefined],
    ['the inline one', registered, 'dev', { mode: 'Dedicated', services: ['Workloads'] }],
    ['overridden, with its list replaced', registered, 'prod-eu', { mode: 'Shared', services: ['Controllers'] }],
  ])('the Registration is %s', (_, spec, variant, expected) =>
    expect(render(spec, variant).rendering.registration?.spec).toEqual(expected),
  );

  it('refuses an unknown variant with the choices', () => {
    expect(() => render(SPEC, 'prod')).toThrow('no variant "prod". Choose one of dev, prod-eu, prod-us');
    expect(() => render({}, 'prod')).toThrow('It has no variants');
  });

  it('applies patches in order, after the variant, and leaves the blueprint as it was', () => {
    const patches = [
      patch({}, add('/metadata/labels', { env: 'first' }), add('/metadata/labels/a.io~1b', 'x')),
      { ...patch({ variants: ['dev'] }, { op: 'replace', path: '/metadata/labels/env', value: 'second' }), name: 'q' },
    ];
    const before = structuredClone(patches);
    const { rendering, steps } = render({ ...SPEC, patches }, 'dev');
    expect(rendering.controlPlane.metadata.labels).toEqual({ env: 'second', 'a.io/b': 'x' });
    expect(steps.map((step) => [step.patch, step.before.metadata.labels.env])).toEqual([
      ['p', 'dev'],
      ['q', 'first'],
    ]);
    expect(patches).toEqual(before);
  });
});

describe('selectors', () => {
  it.each([
    [undefined, [undefined, 'dev', 'prod-eu', 'prod-us']],
    [['*'], ['dev', 'prod-eu', 'prod-us']],
    [['dev'], ['dev']],
    [['prod'], []],
    [['prod*'], ['prod-eu', 'prod-us']],
    [['*-us'], ['prod-us']],
    [
      ['dev*', '*eu'],
      ['dev', 'prod-eu'],
    ],
  ])('%j selects %j', (variants, expected) =>
    expect([undefined, 'dev', 'prod-eu', 'prod-us'].filter((name) => selects(patch({ variants }), name))).toEqual(
      expected,
    ),
  );

  const label = add('/metadata/labels/a', 'b');
  it.each([
    [patch({ variants: ['dev', 'qa'] }, label), '"qa", which matches no variant (dev, prod-eu, prod-us)'],
    [patch({ variants: ['p*d'] }, label), 'must be a name, *, prefix* or *suffix'],
    [patch({ variants: ['*prod*'] }, label), 'must be a name'],
    [patch({ kind: 'Registration', variants: ['dev'] }, label), 'matches no variant with a Registration (prod-eu)'],
    [patch({}, add('/spec/virtual/clusterPath', 'root')), 'may not touch "/spec/virtual/clusterPath"'],
    [patch({}, add('/spec', {})), 'may not touch'],
    [patch({}, add('/spec/services', [])), 'may not touch'],
    [patch({ kind: 'Registration' }, add('/spec/kubeconfigSecretRef', {})), 'may not touch'],
    [patch({}, add('/metadata/labels/a.io/b', 'c')), '"~1"'],
    [patch({}, add('/metadata/labels/__proto__', 'c')), 'names the key'],
    [patch({}, add('/metadata/annotations/planedeck.dev~1endpoint', '')), 'reserved'],
    [patch({}, add('/metadata/annotations', { 'controlplane.kplane.dev/x': '' })), 'reserved'],
    [patch({}, add('/spec/classRef', { name: 'a', namespace: 'b' })), 'not a known field'],
    [patch({}, add('/spec/deletionPolicy', 'destroy')), 'must be one of Retain, Destroy'],
    [patch({}, add('/metadata/labels/a', undefined)), 'needs a value'],
    [
      patch({ variants: ['dev'] }, { op: 'remove', path: '/spec/deletionPolicy' }),
      'the variant "dev", the patch "p" cannot remove',
    ],
    [patch({ kind: 'Registration' }, { op: 'remove', path: '/spec/services/0' }), 'can only add'],
  ])('refuses %j', (refused, reason) =>
    expect(blueprintProblems(blueprint({ ...SPEC, patches: [refused] }))[0].message).toContain(reason),
  );

  it.each([
    [blueprint({ variants: [{ name: 'a' }, { name: 'a' }] }), 'spec.variants.1.name'],
    [blueprint({ patches: [patch({ variants: ['*'] }, label)] }), 'spec.patches.0.selector.variants.0'],
    [blueprint({ patches: [patch({ kind: 'Registration' }, label)] }), 'spec.patches.0.selector.kind'],
    [blueprint({ namespaceSelector: {} }, 'team-a'), 'spec.namespaceSelector'],
    [blueprint({ shareWithDescendants: true }), 'spec.shareWithDescendants'],
    [
      blueprint({ namespaceSelector: { matchExpressions: [{ key: 'a', operator: 'NotIn' }] } }),
      'spec.namespaceSelector',
    ],
  ])('refuses %j at %s', (refused, field) =>
    expect(blueprintProblems(refused).map((found) => found.field)).toEqual([field]),
  );
});

describe('who is offered a blueprint', () => {
  const place = { name: 'project', labels: { tier: 'gold' }, ancestors: ['division', 'org'] };
  const not = { namespaceSelector: { matchExpressions: [{ key: 'tier', operator: 'NotIn', values: ['tin'] }] } };
  it.each([
    [{}, undefined, place, true],
    [{ namespaceSelector: { matchLabels: { tier: 'gold' } } }, undefined, place, true],
    [{ namespaceSelector: { matchLabels: { tier: 'tin' } } }, undefined, place, false],
    [not, undefined, place, true],
    [not, undefined, { ...place, labels: undefined }, false],
    [{}, 'project', place, true],
    [{}, 'org', place, false],
    [{ shareWithDescendants: true }, 'org', place, true],
    [{ shareWithDescendants: true }, 'sibling', place, false],
  ])('%j in %s', (spec, namespace, at, expected) => expect(isOpenTo(blueprint(spec, namespace), at)).toBe(expected));
});

function made(source, variant, request = {}) {
  const fleet = fleetOf({ classes: CLASSES });
  const { input, registration } = instantiate(source, variant, { namespace: 'team-a', name: 'app', ...request });
  const { object } = draftControlPlane(input, fleet);
  fleet.controlPlanes.set(object);
  if (registration) fleet.registrations.set(registration);
  const plan = (spec) => planUpdate(object, recordOf(object), render(spec, variant).rendering, fleet);
  return { fleet, object, plan };
}

describe('a control plane from a blueprint', () => {
  const inUse = (previous, object, fleet) => guard({ action: 'changeBlueprint', previous, object }, fleet);

  it('pins its own variant and its blueprint, and nothing of another tenant', () => {
    const { fleet } = made(blueprint(SPEC), 'dev');
    const without = (name) => blueprint({ variants: SPEC.variants.filter((variant) => variant.name !== name) });
    const codes = (next) => inUse(blueprint(SPEC), next, fleet).map(({ code }) => code);
    expect([undefined, without('dev'), without('prod-us')].map(codes)).toEqual([['InUse'], ['InUse'], []]);
    const foreign = blueprint(SPEC, 'team-b');
    expect(inUse(foreign, undefined, made(foreign, 'dev').fleet)).toEqual([]);
  });

  it('pins no blueprint that is closed to its namespace', () => {
    const closed = blueprint({ ...SPEC, namespaceSelector: { matchLabels: { tier: 'gold' } } });
    expect(inUse(closed, undefined, made(closed, 'dev').fleet)).toEqual([]);
  });

  it('is counted, and shown as out of date, only where the caller may list it', () => {
    const { fleet } = made(blueprint(SPEC), 'dev');
    const usersFor = (visibility) => viewOf(blueprint({ ...SPEC, controlPlane: {} }), fleet, visibility, true).users;
    const items = [{ namespace: 'team-a', name: 'app', variant: 'dev', outOfDate: true }];
    for (const visibility of ['all', new Set(['team-a'])])
      expect(usersFor(visibility)).toEqual({ total: 1, outOfDate: 1, items });
    expect(usersFor(new Set(['team-b']))).toEqual({ total: 0, outOfDate: 0, items: [] });
  });

  it('is refused for an invalid selector without a word of what that names', () => {
    const invalid = blueprint({ namespaceSelector: { matchExpressions: [{ key: 'globex', operator: 'NotIn' }] } });
    const reason = 'Its namespace selector is not valid.';
    expect(() => made(invalid, undefined)).toThrow(`until it is fixed. ${reason}`);
    expect(viewOf(invalid, fleetOf(), 'all', false).problems).toMatchObject([{ message: reason }]);
  });

  it('cannot be made from a blueprint that is too large to render', () => {
    const labels = Object.fromEntries(Array.from({ length: 5_000 }, (_, index) => [`key-${index}`, 'x']));
    expect(() => made(blueprint({ controlPlane: { labels } }), undefined)).toThrow('over the limit of 32 kB');
  });

  it('is out of date only when its own variant changes, or its Registration is missing', () => {
    const { fleet, object } = made(blueprint(SPEC), 'prod-eu');
    const stale = (spec) => isOutOfDate(object, recordOf(object).applied, render(spec, 'prod-eu').rendering, fleet);
    expect([
      stale(SPEC),
      stale({ ...SPEC, variants: [SPEC.variants[1]] }),
      stale({ ...SPEC, controlPlane: {} }),
    ]).toEqual([false, false, true]);
    fleet.registrations.replace([]);
    expect(stale(SPEC)).toBe(true);
  });

  const asking = (...services) => ({ controlPlane: { registration: { services } } });
  it.each([
    [asking('Controllers'), undefined, ['Controllers']],
    [asking('Controllers'), true, ['Controllers', 'Scheduler']],
    [asking('Workloads'), true, ['Workloads', 'Controllers', 'Scheduler']],
    [asking('Scheduler', 'Workloads'), false, ['Workloads']],
    [asking('Controllers', 'Scheduler'), false, undefined],
    [{}, false, undefined],
  ])('from %j with controllers %s asks for %j, which is no drift', (spec, controllers, services) => {
    const { fleet, object } = made(blueprint(spec), undefined, { controllers });
    expect(fleet.registrationsOf(object.metadata)[0]?.spec.services).toEqual(services);
    expect(isOutOfDate(object, recordOf(object).applied, render(spec).rendering, fleet)).toBe(false);
  });

  it.each([
    [asking('Controllers'), true, {}, undefined],
    [asking('Controllers'), true, asking('Workloads'), ['Workloads', 'Controllers', 'Scheduler']],
    [{}, false, asking('Controllers'), undefined],
    [asking('Controllers'), false, asking('Controllers', 'Workloads'), ['Workloads']],
  ])('from %j with controllers %s keeps that choice in an update to %j', (spec, controllers, next, services) => {
    const { registration, controlPlane } = made(blueprint(spec), undefined, { controllers }).plan(next);
    expect(registration.after?.spec.services).toEqual(services);
    expect(registration.before && !registration.after).toBeFalsy();
    expect(recordOf(controlPlane.after).controllers).toBe(controllers);
  });

  it("takes what changed in an update, and keeps the user's own settings", () => {
    const { plan } = made(blueprint(SPEC), undefined, {
      labels: { mine: 'yes', team: 'other' },
      deletionPolicy: 'Retain',
    });
    const { controlPlane, turnsToDestroy } = plan({
      controlPlane: { className: 'ephemeral', labels: { team: 'web', tier: '1' } },
    });
    expect(controlPlane.after.metadata.labels).toEqual({ mine: 'yes', team: 'other', tier: '1' });
    expect([controlPlane.after.spec.classRef.name, turnsToDestroy]).toEqual(['ephemeral', false]);
  });

  it.each([
    [{ className: 'starter' }, { className: 'starter', deletionPolicy: 'Destroy' }, true],
    [{ className: 'starter' }, { className: 'ephemeral' }, true],
    [{ className: 'ephemeral', deletionPolicy: 'Retain' }, { className: 'ephemeral' }, true],
    [{ className: 'ephemeral' }, { deletionPolicy: 'Destroy' }, false],
  ])('from %j to %j turns to Destroy: %s', (before, after, expected) =>
    expect(made(blueprint({ controlPlane: before })).plan({ controlPlane: after }).turnsToDestroy).toBe(expected),
  );

  it.each(['{', 'null', '{"version":2,"name":"web"}'])('ignores the record %s', (text) =>
    expect(recordOf({ metadata: { name: 'a', annotations: { [BLUEPRINT_ANNOTATION]: text } } })).toBeUndefined(),
  );
});

it('the form gives back the blueprint that it was filled from', () => {
  const spec = {
    ...SPEC,
    namespaceSelector: {
      matchExpressions: [
        { key: 'a', operator: 'NotIn', values: ['b', 'c'] },
        { key: 'd', operator: 'Exists' },
      ],
    },
    patches: [
      patch(
        { variants: ['dev', 'prod*'] },
        add('/metadata/labels', { on: 'true' }),
        add('/metadata/annotations/j', '{"a": 1}'),
      ),
    ],
  };
  expect(specFrom(blueprintForm(spec))).toEqual(spec);
});

it('no blueprint renders an object that breaks the guards', () => {
  const mostly = (good, bad) => fc.oneof({ weight: 12, arbitrary: fc.constantFrom(...good) }, fc.constantFrom(...bad));
  const optional = (fields) => fc.record(fields, { requiredKeys: [] });
  const map = mostly(
    [{}, { env: 'x' }],
    [{ 'planedeck.dev/endpoint': 'own' }, { 'controlplane.kplane.dev/name': 'victim' }],
  );
  const definition = optional({
    className: mostly(['starter', 'ephemeral'], ['missing']),
    deletionPolicy: fc.constantFrom('Retain', 'Destroy'),
    labels: map,
    annotations: map,
    registration: optional({
      services: fc.subarray(['Controllers', 'Scheduler']),
      kubeconfigSecretRef: fc.constantFrom(
        { name: 's' },
        { name: 's', namespace: 'team-a' },
        { name: 's', namespace: 'kplane-cp-team-b-victim' },
      ),
    }),
  });
  const operation = mostly(
    [
      add('/metadata/labels/a', 'b'),
      add('/metadata/annotations', {}),
      add('/spec/mode', 'Dedicated'),
      add('/metadata/labels', { a: 'b' }),
    ],
    [
      add('/spec/virtual', { clusterPath: 'victim' }),
      add('/spec/virtual/clusterPath', 'root'),
      add('/spec/endpointRef', { name: 'other' }),
      add('/spec/controlPlaneRef/name', 'victim'),
      add('/metadata/namespace', 'team-b'),
      add('', { metadata: {}, spec: {} }),
      { op: 'remove', path: '/metadata/annotations/planedeck.dev~1endpoint' },
      { op: 'copy', from: '/spec/mode', path: '/spec/virtual' },
    ],
  );
  const patches = fc.array(
    fc.tuple(mostly(['ControlPlane'], ['Registration']), fc.array(operation, { minLength: 1, maxLength: 2 })),
    { maxLength: 2 },
  );

  const fleet = fleetOf({ classes: CLASSES, claims: { victim: 'team-b/victim' } });
  const request = { namespace: 'team-a', name: 'app' };
  const plain = draftControlPlane(request, fleet).object;
  const outcomes = { unusable: 0, refused: 0, written: 0 };
  const property = fc.property(
    definition,
    definition,
    patches,
    fc.constantFrom(undefined, 'v'),
    (controlPlane, overrides, list, variant) => {
      const source = blueprint({
        controlPlane,
        variants: [{ name: 'v', ...overrides }],
        patches: list.map(([kind, operations], index) => ({ ...patch({ kind }, ...operations), name: `p${index}` })),
      });
      if (blueprintProblems(source).length > 0) {
        expect(() => instantiate(source, variant, request)).toThrow('cannot be used');
        return void outcomes.unusable++;
      }
      const { input, registration } = instantiate(source, variant, request);
      const { object, problems } = draftControlPlane(input, fleet);
      const identity = ({ metadata: { namespace, name, labels, annotations }, spec }) => {
        const reserved = Object.entries({ ...labels, ...annotations }).filter(
          ([key]) => isSystemKey(key) && key !== BLUEPRINT_ANNOTATION,
        );
        return [namespace, name, spec.virtual, spec.endpointRef, reserved];
      };
      expect(identity(object)).toEqual(identity(plain));

      const refusals = [...problems, ...newRegistrationProblems(registration, fleet)].map(({ code }) => code);
      expect(
        refusals.filter((code) => !['ClassNotFound', 'ModeNotAllowed', 'CrossNamespaceSecretRef'].includes(code)),
      ).toEqual([]);
      if (refusals.length > 0) return void outcomes.refused++;
      const after = fleetOf({ classes: CLASSES, claims: { victim: 'team-b/victim' }, planes: [object] });
      for (const written of [object, registration].filter(Boolean))
        expect(guard({ action: 'inspect', object: written }, after)).toEqual([]);
      expect(registration?.spec.kubeconfigSecretRef?.namespace ?? 'team-a').toBe('team-a');
      outcomes.written++;
    },
  );
  fc.assert(property, { ...SEEDED, numRuns: 600 });
  expect(Math.min(...Object.values(outcomes))).toBeGreaterThan(30);
});
