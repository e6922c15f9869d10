import { describe, expect, test } from 'vitest';
import { fleetOf, plane } from '@/test/support/fleet';
import { rowOf } from '../fleet/row';
import { portableForm } from '../import/prepare';
import { manifestYaml, WAKE_ANNOTATION } from '../kube/manifest';
import { Store } from '../kube/store';
import { edits } from '../migration/compare';
import { hash8 } from '../names/parts';
import { explainSilence, isControlPlaneOutdated, isRegistrationOutdated, nextWake } from './outdated';

const PATH = '/clusters/dev/control-plane';
const [INSIDE, OUTSIDE] = [`https://inside${PATH}`, `https://outside${PATH}`];
const SECRET = { namespace: 'kplane-cp-a-dev', name: 'k' };
const because = (reason) => ({
  conditions: [{ type: 'Ready', status: reason === 'Reconciled' ? 'True' : 'False', reason }],
});
const READY = { ...because('Reconciled'), observedGeneration: 1, endpoint: INSIDE, kubeconfigSecretRef: SECRET };

/** A control plane that the operator is up to date with, but for what is given. */
function world({
  status = READY,
  urls = {},
  classes = { c: {} },
  issued = INSIDE,
  generation = 1,
  namespaces = [],
} = {}) {
  const spec = { classRef: { name: 'c' }, endpointRef: { name: 'e' } };
  const controlPlane = plane('a/dev', { ...spec, status, metadata: { generation } });
  const endpoint = { endpoint: 'https://inside', externalEndpoint: 'https://outside', ...urls };
  const endpoints = urls ? [{ metadata: { namespace: 'a', name: 'e' }, spec: endpoint }] : [];
  const kubeconfigs = new Store();
  kubeconfigs.set({ metadata: SECRET, servers: { internal: hash8(issued), external: hash8(OUTSIDE) } });
  return [controlPlane, fleetOf({ planes: [controlPlane], classes, endpoints, namespaces }), kubeconfigs] as const;
}

test.each([
  ['nothing changed', {}, false],
  ['a new internal URL', { urls: { endpoint: 'https://new' } }, true],
  ['a new external URL', { urls: { externalEndpoint: 'https://new' } }, true],
  ["one that another's Secret lacks", { urls: { externalEndpoint: 'https://new' }, issued: 'https://x' }, false],
  ['a class that gained a gateway', { classes: { c: { gateway: { hostnameTemplate: 'x' } } } }, true],
  ['a class that has come', { status: because('ClassNotFound') }, true],
  ['a class that is still missing', { status: because('ClassNotFound'), classes: {} }, false],
  ['a class that has gone', { classes: {}, urls: { endpoint: 'https://new' } }, false],
  ['an Endpoint that has gone', { urls: null }, false],
  ['what the operator retries by itself', { status: because('EndpointPending') }, false],
])('a control plane is outdated by %s: %j', (_, given, expected) => {
  expect(isControlPlaneOutdated(...world(given))).toBe(expected);
});

describe('a Registration', () => {
  const resolved = { ...because('Resolved'), resolvedEndpoint: INSIDE, resolvedKubeconfigSecretRef: SECRET };
  test.each([
    ['that is resolved', resolved, 'dev', {}, false],
    ['that the operator has yet to see', undefined, 'dev', {}, false],
    ['that waits for a Ready control plane', because('KubeconfigPending'), 'dev', {}, true],
    ['that waits for one that is not', because('KubeconfigPending'), 'dev', { status: {} }, false],
    [
      'with the Secret from before a move',
      { ...resolved, resolvedKubeconfigSecretRef: { name: 'old' } },
      'dev',
      {},
      true,
    ],
    ['with an old URL', { ...resolved, resolvedEndpoint: OUTSIDE }, 'dev', {}, true],
    ['whose control plane has gone', resolved, 'gone', {}, true],
    ['that says so', because('ControlPlaneNotFound'), 'gone', {}, false],
    ['whose control plane is back', because('ControlPlaneNotFound'), 'dev', { status: {} }, true],
  ])('%s', (_, status, name, given, expected) => {
    const registration = { metadata: { namespace: 'a', name: 'r' }, spec: { controlPlaneRef: { name } }, status };
    expect(isRegistrationOutdated(registration, world(given)[1])).toBe(expected);
  });
});

describe('waking', () => {
  const input = (resourceVersion) => ({ metadata: { name: 'e', resourceVersion } });
  const woken = (value) => plane('a/dev', { metadata: { annotations: { [WAKE_ANNOTATION]: value } } });

  test('stops after three attempts, until an input changes', () => {
    const attempts = [];
    let object = woken('written by hand');
    for (
      let wake;
      (wake = nextWake(object, [input('1'), undefined])) && attempts.length < 9;
      object = woken(wake.value)
    )
      attempts.push(wake.attempt);
    expect(attempts).toEqual([1, 2, 3]);
    expect(nextWake(object, [input('2'), undefined]).attempt).toBe(1);
  });

  test('is in nothing that is meant for Git', () => {
    expect(manifestYaml(woken('a-1'))).toBe(manifestYaml(plane('a/dev')));
    expect(portableForm(woken('a-1')).object.metadata.annotations).toBeUndefined();
  });

  test('is no edit to a migration', () => {
    expect([edits(plane('a/dev'), woken('a-1')), edits(woken('a-1'), woken('b-1'))]).toEqual([[], []]);
  });
});

describe('a silent operator', () => {
  const terminating = [{ name: SECRET.namespace, deletionTimestamp: 'now' }];
  test.each([
    [{}, 'running', undefined],
    [{ status: {} }, 'running', /not reported on this.*is running.*logs/],
    [{ status: {} }, 'stopped', /is not running/],
    [{ status: {} }, 'unknown', /may be stopped, or failing/],
    [{ status: {}, namespaces: terminating }, 'running', /still being deleted/],
    [{ generation: 2 }, 'running', /since this control plane was last edited/],
    [{ status: because('EndpointPending') }, 'running', /Endpoint is there now/],
    [{ status: because('EndpointPending'), urls: null }, 'running', undefined],
    [{ urls: { externalEndpoint: 'https://new' } }, 'running', /may have the old URL/],
  ])('%j while it is %s', (given, state, expected) => {
    const found = explainSilence(...world(given), state);
    expect(found && `${found.meaning} ${found.remedy}`).toEqual(expected && expect.stringMatching(expected));
  });

  test('leaves a row pending after an edit, and not Ready on the strength of an old report', () => {
    const [controlPlane, fleet] = world({ generation: 2 });
    expect(rowOf(controlPlane, fleet)).toMatchObject({ status: 'pending', reason: 'AwaitingOperator', ready: true });
  });
});
