import fc from 'fast-check';
import { expect, test } from 'vitest';
import { deploymentFor, imageTag, USUAL_RESOURCES } from './programs';
import { idleLimitOf, needPrecisionMs, sleepsAt, viewOf } from './rules';

const NOW = Date.parse('2030-01-01T12:00:00Z');
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();
const situation = ({ age = 5, askedAgo = age, services = ['Controllers'], record = undefined, ...more } = {}) => ({
  controlPlane: { metadata: { name: 'a', uid: 'u', creationTimestamp: ago(age) }, spec: {} },
  registrations: [{ metadata: { name: 'r', creationTimestamp: ago(askedAgo) }, spec: { services } }],
  record: record && {
    controlPlane: { uid: 'u' },
    service: services[0],
    isConfirmed: true,
    decidedAt: ago(60),
    state: 'Running',
    ...record,
  },
  ...more,
});

test.each([
  [{ services: ['Workloads'] }, 'Off', 'add'],
  [{ services: ['Scheduler'], record: {} }, 'Off', 'add'],
  [{}, 'Starting', undefined],
  [{ age: 86_400 }, 'Off', 'start'],
  [{ unsettledAt: ago(1) }, 'Off', 'start'],
  [{ unsettledAt: ago(600) }, 'Starting', undefined],
  [{ age: 3600, filledAt: ago(1) }, 'Starting', undefined],
  [{ age: 86_400, filledAt: ago(86_000) }, 'Off', 'start'],
  [{ record: {} }, 'Running', undefined],
  [{ record: { isConfirmed: false } }, 'Off', 'start'],
  [{ record: {}, unsettledAt: ago(1) }, 'Off', 'start'],
  [{ record: {}, unsettledAt: ago(600) }, 'Running', undefined],
  [{ record: {}, heldOffBy: 'restore' }, 'Off', undefined],
  [{ age: 86_400, record: { controlPlane: { uid: 'earlier' } } }, 'Off', 'start'],
  [{ age: 86_400, record: { service: 'Scheduler' } }, 'Off', 'start'],
  [{ record: { state: 'Asleep' } }, 'Asleep', undefined],
  [{ record: { state: 'Asleep', neededAt: ago(0) } }, 'Starting', undefined],
])('%j is %s', (given, state, offer) => {
  const view = viewOf(situation(given), 1800, NOW);
  expect([view.state, view.offer]).toEqual([state, offer]);
});

test('they never sleep sooner after a request than the class says, though not every request is stored', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 86_400 }),
      fc.double({ min: 0, max: 1, noNaN: true }),
      (sleepAfter, share) => {
        const unstored = NOW + Math.floor(share * needPrecisionMs(sleepAfter));
        expect(sleepsAt(ago(0), sleepAfter)).toBeGreaterThanOrEqual(unstored + sleepAfter * 1000);
      },
    ),
    { seed: 1 },
  );
});

test.each([
  [undefined, 1800],
  ['2h', 7200],
  ['never', Infinity],
  ['soon', 1800],
])('sleep-after %s is %d seconds', (value, seconds) => {
  expect(idleLimitOf({ metadata: { name: 'a', annotations: { 'planedeck.dev/sleep-after': value } } })).toBe(seconds);
});

test.each([
  [{ gitVersion: 'v1.34.3' }, 'v1.34.3'],
  [{ gitVersion: 'v1.33.1-gke.100+abc' }, 'v1.33.1'],
  [{ gitVersion: 'v0.0.0-master+$Format:%H$', major: '1', minor: '35+' }, 'v1.35.0'],
])('the images for %j have the tag %s', (version, tag) => expect(imageTag(version)).toBe(tag));

test.each([{ gitVersion: 'v1.27.9' }, {}])('there are no images for %j', (version) => {
  expect(() => imageTag(version)).toThrow('1.28 and later');
});

test.each(['Controllers', 'Scheduler'])('the pod for %s is confined', (service) => {
  const program = { service, image: 'example.com/image', tag: 'v1.34.3', resources: USUAL_RESOURCES, hasRootCa: true };
  const pod = deploymentFor('u', program, {}).spec.template.spec;
  expect(pod).toMatchObject({
    automountServiceAccountToken: false,
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [
      {
        securityContext: {
          allowPrivilegeEscalation: false,
          readOnlyRootFilesystem: true,
          capabilities: { drop: ['ALL'] },
        },
      },
    ],
    volumes: [{ secret: { secretName: 'controllers-u' } }],
  });
  expect(pod.containers[0].args).toContain('--secure-port=0');
  expect(pod.containers[0].args.join(' ')).not.toMatch(/\*|sign|token|key-file|binder|attach|expander|cloud/);
});
