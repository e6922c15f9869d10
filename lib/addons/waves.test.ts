import { describe, expect, test } from 'vitest';
import { changeOf } from './change';
import { newRollout } from './records';
import { holdOf, reaches, versionOf } from './standing';
import { afterWave, isWaveOver, progressOf, revisionFor, WAVE_PATIENCE_MS, waveSizes, waveStateOf } from './waves';

const addon = { metadata: { name: 'tools', uid: 'u', generation: 1, creationTimestamp: '2030-01-02' }, spec: {} };
const rolloutWith = (more = {}) => ({
  ...newRollout('tools'),
  read: { addon: versionOf(addon), configMaps: '' },
  target: 'new',
  stable: 'old',
  revisions: [{ id: 'old' }, { id: 'new' }],
  ...more,
});
const installed = (state, revision = 'new', more = {}) => ({
  wasReady: true,
  addons: [{ name: 'tools', revision, state, retries: 0, ...more }],
});
const site = (path, more = {}, metadata = {}) => ({
  path,
  named: ['tools'],
  wasReady: more.installed?.wasReady,
  controlPlane: { metadata: { namespace: 'team', name: path, creationTimestamp: '2030-01-03', ...metadata } },
  ...more,
});
const fleetOf = (size) =>
  Array.from({ length: size }, (_, index) => site(`p${index}`, { installed: installed('Applied', 'old') }));
const notReady = (...args) => ({ installed: { ...installed(...args), wasReady: false } });

test.each([
  ['a new control plane', site('a'), 'ApplyingAddons'],
  ['one whose add-on failed', site('a', notReady('Failed')), 'AddonFailed'],
  ['one with the earlier revision', site('a', notReady('Applied', 'old')), undefined],
  ['one that an admin has skipped', site('a', notReady('Conflict', 'new', { skips: 0 })), undefined],
  ['one that failed after that', site('a', notReady('Conflict', 'new', { skips: 1 })), 'AddonFailed'],
  ['one that has been Ready', site('a', { installed: installed('Failed') }), undefined],
  ['one that is older than the add-on', site('a', {}, { creationTimestamp: '2030-01-01' }), undefined],
  ['one that it does not reach', site('a', { named: [] }), undefined],
])('what holds back %s', (_, given, hold) => {
  expect(
    holdOf(
      given,
      [addon],
      () => rolloutWith({ skips: 1 }),
      () => false,
    ),
  ).toBe(hold);
});

test.each([
  ['a first revision that is rolling', { stable: undefined }, false, {}, 'new', 'ApplyingAddons'],
  ['a first revision that has stopped', { stable: undefined }, true, {}, undefined, undefined],
  ['one that has stopped in this control plane', { stable: undefined }, true, notReady('Failed'), 'new', 'AddonFailed'],
  ['a later revision that has stopped', {}, true, {}, 'old', 'ApplyingAddons'],
  ['manifests that could never be read', { stable: undefined, target: undefined }, false, {}, undefined, undefined],
])('a new control plane and %s', (_, more, isStopped, state, revision, hold) => {
  const [rollout, newcomer] = [rolloutWith(more), site('a', state)];
  expect(revisionFor(addon, rollout, newcomer, () => isStopped)).toBe(revision);
  expect(
    holdOf(
      newcomer,
      [addon],
      () => rollout,
      () => isStopped,
    ),
  ).toBe(hold);
});

test('a first revision stops when it fails in a new control plane, which is in no wave', () => {
  const sites = [site('a', notReady('Failed', 'new', { skips: 0 }))];
  const phaseAfter = (more) => progressOf(addon, afterWave(addon, rolloutWith(more), sites, 0), sites).phase;
  expect([{ stable: undefined }, { stable: undefined, skips: 1 }, { stable: 'new' }].map(phaseAfter)).toEqual([
    'Stopped',
    'Complete',
    'Complete',
  ]);
});

test.each([
  [undefined, {}, false],
  [{}, {}, true],
  [{ matchLabels: { env: 'prod' } }, { labels: { env: 'dev' } }, false],
  [{ matchLabels: { env: 'prod' } }, { labels: { env: 'prod' } }, true],
  [{}, { namespace: 'planedeck-system' }, false],
])('the selector %j and %j', (selector, metadata, expected) => {
  expect(reaches({ ...addon, spec: { selector } }, site('a', { named: [] }, metadata))).toBe(expected);
});

test.each([0, 1, 2, 9, 10, 1000])('a rollout to %i control planes takes the waves that its plan shows', (size) => {
  const sites = fleetOf(size);
  const sizes = [];
  let rollout = rolloutWith();
  while ((rollout = afterWave(addon, rollout, sites, 0)).wave.paths.length > 0) {
    const due = sites.filter(
      (each) => each.installed.addons[0].revision !== revisionFor(addon, rollout, each, () => false),
    );
    sizes.push(due.length);
    for (const each of due) each.installed = installed('Applied');
  }
  expect(sizes).toEqual(waveSizes(size));
  expect([progressOf(addon, rollout, sites).phase, rollout.stable]).toEqual(['Complete', size > 0 ? 'new' : 'old']);
});

describe('an open wave', () => {
  const wave = { number: 1, paths: ['p0', 'p1'], startedAt: 0 };
  const [waiting] = fleetOf(1);
  const failed = site('p1', { installed: installed('Failed', 'new', { skips: 0 }) });

  test.each([
    ['stops at a failure', {}, true],
    ['goes on when that is to be tried again', { retries: 1 }, false],
    ['goes on when that is skipped', { skips: 1 }, false],
    ['bears one failure of a revision that the fleet has', { stable: 'new' }, false],
  ])('%s', (_, more, isStopped) => {
    expect(waveStateOf(rolloutWith({ wave, ...more }), [waiting, failed]).isStopped).toBe(isStopped);
  });

  test('gives the failed revision to nobody else, and the last good one to a newcomer', () => {
    const given = (each) => revisionFor(addon, rolloutWith({ wave }), each, () => true);
    expect([given(waiting), given(site('newcomer'))]).toEqual(['old', 'old']);
  });

  test('passes over a control plane that stays busy, and puts protected ones after the others', () => {
    const rollout = rolloutWith({ wave: { ...wave, paths: ['p0'] } });
    const state = waveStateOf(rollout, [waiting]);
    expect([1, WAVE_PATIENCE_MS].map((now) => isWaveOver(rollout, state, now))).toEqual([false, true]);
    const sites = fleetOf(3);
    sites[1].controlPlane.metadata.annotations = { 'planedeck.dev/protected': 'true' };
    expect(afterWave(addon, rollout, sites, 0).wave.paths).toEqual(['p2']);
  });
});

test('a plan keeps what may hold data, and names who gains access', () => {
  const object = (apiVersion, kind, more = {}) => ({ apiVersion, kind, name: 'x', json: kind, ...more });
  const before = [object('v1', 'Namespace'), object('apps/v1', 'Deployment'), object('example.com/v1', 'Deployment')];
  const grants = [{ who: { kind: 'Group', name: 'sre' }, access: 'the ClusterRole admin' }];
  const after = [
    object('v1', 'Secret', { isSecret: true }),
    object('rbac.authorization.k8s.io/v1', 'RoleBinding', { grants }),
  ];
  const { effects } = changeOf(
    'tools',
    [
      { addon, objects: before },
      { addon, objects: after },
    ],
    [
      site('a', {
        installed: installed('Applied', 'old', { types: before.map((each) => ({ ...each, plural: 'xs' })) }),
      }),
    ],
  );
  expect(effects.map(({ type, who, name }) => `${type} ${who?.kind ?? name}`)).toEqual([
    'kept Namespace x',
    'erased Deployment x',
    'kept Deployment x',
    'access-gained Group',
    'access-gained Everyone',
  ]);
});

test.each([
  ['it never reached', {}, 0],
  [
    'refused all of it',
    { installed: installed('Failed', 'new', { types: [{ apiVersion: 'v1', kind: 'Secret', isRefused: true }] }) },
    0,
  ],
  [
    'has it',
    { installed: installed('Applied', 'new', { types: [{ apiVersion: 'v1', kind: 'Secret', plural: 'secrets' }] }) },
    1,
  ],
])('the plan of a deletion, with a control plane that %s', (_, state, expected) => {
  const objects = [{ apiVersion: 'v1', kind: 'Secret', name: 'x', json: '' }];
  const { leaving, effects } = changeOf('tools', [{ addon, objects }, { objects: [] }], [site('a', state)]);
  expect([leaving, effects.length]).toEqual([expected, expected]);
});
