import { expect, test } from 'vitest';
import { checksOf } from './checks';

const HEALTHY = {
  connection: { name: 'prod', server: 'https://api.test', version: 'v1.34.3', stale: false },
  scopes: { ControlPlane: 'Namespaced', ControlPlaneEndpoint: 'Namespaced' },
  ownCrds: { 'blueprints.planedeck.dev': 'current' },
  operator: 'running',
  naming: { profile: 'qualified', prefix: 'kplane-cp-', source: 'fleet', contradicted: 0 },
  permissions: { user: 'planedeck', missing: [], vital: false },
  webhook: { state: 'on', probe: { outcome: 'refused' } },
  provider: { issuer: 'https://id.test', reachable: true },
};

test.each([
  [{}, []],
  [{ connection: { stale: true } }, ['connection warning']],
  [{ connection: { fault: 'No answer.' } }, ['connection failing']],
  [{ scopes: { ControlPlane: 'Namespaced', ControlPlaneEndpoint: 'Cluster' } }, ['crds warning']],
  [{ scopes: { ControlPlane: undefined } }, ['crds failing']],
  [{ ownCrds: { a: 'newer' } }, []],
  [{ ownCrds: { a: 'outdated' } }, ['own-crds warning']],
  [{ ownCrds: { a: 'missing' } }, ['own-crds warning']],
  [{ ownCrds: { a: 'unreadable' } }, ['own-crds warning']],
  [{ operator: 'unknown' }, ['operator warning']],
  [{ operator: { message: 'Stopped.', fix: 'Start it.' } }, ['operator failing']],
  [{ naming: { ...HEALTHY.naming, contradicted: 2 } }, ['naming warning']],
  [{ permissions: { missing: ['get on secrets'], vital: false } }, ['permissions warning']],
  [{ permissions: { missing: ['list on namespaces'], vital: true } }, ['permissions failing']],
  [{ webhook: { state: 'on', probe: { outcome: 'untried' } } }, ['guards warning']],
  [{ webhook: { state: 'off' } }, ['guards warning']],
  [{ webhook: { state: 'unknown' } }, ['guards warning']],
  [{ webhook: { state: 'fails-open', probe: { outcome: 'refused' } } }, ['guards warning']],
  [{ webhook: { state: 'on', probe: { outcome: 'admitted' } } }, ['guards failing']],
  [{ webhook: { state: 'on', probe: { outcome: 'unvouched' } } }, ['guards failing']],
  [{ webhook: { state: 'on', probe: { outcome: 'failed' } } }, ['guards failing']],
  [{ provider: { reachable: false } }, ['sign-in failing']],
])('%j gives %j', (change, expected) => {
  const faults = checksOf({ ...HEALTHY, ...change }).filter(({ level }) => level !== 'ok');
  expect(faults.map(({ id, level }) => `${id} ${level}`)).toEqual(expected);
  expect(faults.filter(({ remedy }) => !remedy)).toEqual([]);
});
