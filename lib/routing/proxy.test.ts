import { expect, test } from 'vitest';
import { World } from '@/test/routing/world';
import { foldHealthy } from './fold';
import { hop } from './hop';
import { isAtFront, nearMissHop, readProxyUrl, traceProxyUrl } from './proxy';

const FRONT = {
  origin: 'https://deck.test',
  isOwnTls: false,
  publicUrls: ['https://deck.test', 'http://localhost:3000'],
  isReadOnly: false,
  isInTouch: true,
};
const OWN = 'https://deck.test/k8s/team/dev';
const ANSWERED = { outcome: 'answered', host: 'api.test', isOwn: true };

function hopsOf({ url = OWN, front = {}, found = undefined, isFrozen = false, urls = {}, metadata = {}, ...visited }) {
  const world = new World();
  const controlPlane = world.apply('team/dev', {}, urls, { metadata });
  if (isFrozen) world.fleet.freezeOf = () => ({ reason: 'An audit' });
  const asked = readProxyUrl(new URL(url));
  const known = found ?? { controlPlane, level: 'admin', tokens: 0, contact: ANSWERED, ...visited };
  const hops =
    'verdict' in asked
      ? [asked]
      : traceProxyUrl(new URL(url), asked, { ...FRONT, ...front }, known, world.network).hops;
  return hops.map(({ kind, verdict }) => kind + { ok: '', broken: '!', unknown: '?' }[verdict]).join(' ');
}

test.each([
  [{}, 'front token server path'],
  [{ url: `${OWN}/api/v1/secrets?watch=1` }, 'front token server path'],
  [{ url: `${OWN}/metrics` }, 'front!'],
  [{ url: 'https://deck.test/k8s/team' }, 'front!'],
  [{ url: 'http://deck.test/k8s/team/dev' }, 'front! token server path'],
  [{ front: { isReadOnly: true } }, 'front! token server path'],
  [{ front: { isInTouch: false } }, 'front! token server path'],
  [{ found: 'hidden' }, 'front token?'],
  [{ found: 'absent' }, 'front token!'],
  [{ level: undefined }, 'front token! server path'],
  [{ level: 'view', url: `${OWN}/api/v1/pods` }, 'front token server path'],
  [{ level: 'view', url: `${OWN}/api/v1/secrets` }, 'front token! server path'],
  [{ level: 'view', contact: { ...ANSWERED, viewRefusal: 'It is not enforced.' } }, 'front token! server path'],
  [{ metadata: { deletionTimestamp: '2030-01-01T00:00:00Z' }, contact: undefined }, 'front token!'],
  [{ isFrozen: true }, 'front token freeze! server path'],
  [{ contact: { outcome: 'unclaimed' } }, 'front token path!'],
  [{ contact: { outcome: 'no-credential', message: 'It is withheld.' } }, 'front token credential!'],
  [{ urls: null, contact: { outcome: 'no-credential', message: 'There is none.' } }, 'front token field! credential!'],
  [{ contact: { outcome: 'unreachable', message: 'It is down.' } }, 'front token server!'],
  [{ contact: { outcome: 'refused', host: 'api.test', message: '401' } }, 'front token server credential!'],
  [{ contact: { ...ANSWERED, isOwn: false } }, 'front token server path!'],
  [{ contact: { ...ANSWERED, isOwn: undefined } }, 'front token server path?'],
])('with %j the hops are "%s"', (given, expected) => {
  expect(hopsOf(given)).toBe(expected);
});

test.each([
  [OWN, true],
  ['https://DECK.test:443/k8s/team/dev', true],
  ['https://127.0.0.1:3000/k8s/team/dev', true],
  ['https://127.0.0.1:3001/k8s/team/dev', false],
  ['https://deck.test:8443/k8s/team/dev', false],
  ['https://deck.test@other.test/k8s/team/dev', false],
])("%s is this Planedeck's: %s", (url, expected) => {
  expect(isAtFront(new URL(url), FRONT)).toBe(expected);
});

test.each([
  ['https://deck.test/k8/team/dev', 'https://deck.test/k8s/<namespace>/<name>'],
  ['https://deck.test/control-planes/team/dev', 'https://deck.test/k8s/<namespace>/<name>'],
  ['https://other.test/k8s/team/dev', 'trace it there'],
])('the advice for %s has "%s"', (url, advice) => {
  expect(nearMissHop(new URL(url), FRONT).fix).toContain(advice);
});

test.each([OWN, 'https://other.test/api'])('%s is no near miss', (url) => {
  expect(nearMissHop(new URL(url), FRONT)).toBeUndefined();
});

test('runs of healthy hops fold, and a disputed hop does not', () => {
  const [ok, broken] = [hop('route', 'ok', '', ''), hop('grant', 'broken', '', '')];
  const disputed = { ...ok, disagrees: true };
  expect(foldHealthy([ok, ok, broken, ok, disputed])).toEqual([[ok, ok], broken, [ok], disputed]);
});
