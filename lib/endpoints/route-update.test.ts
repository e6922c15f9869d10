import { describe, expect, test } from 'vitest';
import { REFERENCE, referenceCrds } from '@/test/support/kube';
import { HTTP_ROUTES } from '../gateway/kinds';
import { allowLongRequests, TIMEOUTS_ANNOTATION, timeoutSupportOf, withTimeouts } from '../gateway/timeouts';
import { contains } from '../kube/object';
import { buildCrd } from '../schemas/crd';
import { buildRoute, hasSurplusTimeouts, wantedRoute } from './managed';

const GATEWAY = { namespace: 'edge', name: 'gw' };
const ENVOY = 'gateway.envoyproxy.io/gatewayclass-controller';
const FEATURE = 'HTTPRouteRequestTimeout';
const OFF = { request: '0s' };
const OWN = { request: '30m' };

const crdWith = (properties) =>
  buildCrd(HTTP_ROUTES, 'Namespaced', { properties: { spec: { properties: { rules: { items: { properties } } } } } });
const installed = ({ controllerName = 'other.test/gw', features, said, crd = crdWith({ timeouts: {} }) } = {}) => ({
  routeCrds: { get: () => crd },
  gateways: {
    get: ({ name }) => (name === GATEWAY.name ? { spec: { gatewayClassName: 'c', listeners: [] } } : undefined),
  },
  gatewayClasses: {
    get: () => ({
      metadata: { annotations: { [TIMEOUTS_ANNOTATION]: said } },
      spec: { controllerName },
      status: { supportedFeatures: features },
    }),
  },
});
const SUPPORT = {
  supported: installed({ said: 'true' }),
  unsupported: installed({ said: 'false' }),
  unknown: installed(),
};

const routeTo = (parentRef, hostname = 'dev.test') =>
  buildRoute({ metadata: { namespace: 'a', name: 'dev', uid: 'u' }, spec: {} }, { gateway: { parentRef }, hostname });
const built = routeTo(GATEWAY);
const having = (timeouts, route = built) => withTimeouts(route, (_, index) => timeouts[index]);
const timeoutsOf = ({ spec }) => spec.rules.map(({ timeouts }) => timeouts);

describe('support for timeouts', () => {
  test.each([
    ['a class that lists the feature', { features: [{ name: FEATURE }] }, 'supported'],
    ['the same under Gateway API 1.1', { features: [FEATURE] }, 'supported'],
    ['Envoy Gateway, which lists nothing', { controllerName: ENVOY }, 'supported'],
    ['a class that lists others', { features: [{ name: 'HTTPRoute' }] }, 'unsupported'],
    ['a class that says nothing', { controllerName: 'networking.gke.io/gateway' }, 'unknown'],
    ["an admin's yes", { said: 'true', features: ['HTTPRoute'] }, 'supported'],
    ["an admin's no", { said: 'false', controllerName: ENVOY }, 'unsupported'],
    ['a CRD that would prune the field', { said: 'true', crd: crdWith({}) }, 'unsupported'],
    ['a CRD that cannot be read', { controllerName: ENVOY, crd: null }, 'unknown'],
    ['a status of the wrong shape', { features: FEATURE }, 'unknown'],
  ])('%s', (_, fields, expected) => {
    expect(timeoutSupportOf(GATEWAY, installed(fields))).toBe(expected);
  });

  test.skipIf(!REFERENCE)("Gateway API's own CRD stores the field (needs PLANEDECK_REFERENCE_DIR)", () => {
    const crd = referenceCrds('gateway-crds').find(({ spec }) => spec.names.kind === HTTP_ROUTES.kind);
    expect(timeoutSupportOf(GATEWAY, installed({ controllerName: ENVOY, crd }))).toBe('supported');
  });

  test.each([[[GATEWAY, { name: 'missing' }]], [[{ ...GATEWAY, kind: 'Service' }]], [[]]])(
    'a route under %j is left alone',
    (parentRefs) => {
      const route = { ...built, spec: { ...built.spec, parentRefs } };
      expect(allowLongRequests(route, SUPPORT.supported)).toBe(route);
    },
  );
});

describe('a managed route', () => {
  const conditions = [{ type: 'Accepted', status: 'False', reason: 'UnsupportedValue' }];
  const refused = { ...having([OFF, OFF]), status: { parents: [{ parentRef: GATEWAY, conditions }] } };
  const elsewhere = having([OFF, OWN], routeTo({ namespace: 'edge', name: 'before' }));
  const none = [undefined, undefined];

  test.each([
    ['is made', 'supported', undefined, [OFF, OFF]],
    ['is made', 'unknown', undefined, none],
    ['has no timeouts', 'supported', built, [OFF, OFF]],
    ['has no timeouts', 'unknown', built, none],
    ["has an admin's", 'supported', having([OWN]), [OWN, OFF]],
    ["has an admin's, and needs repair", 'unknown', having([OWN], routeTo(GATEWAY, 'wrong.test')), [OWN, undefined]],
    ['has both kinds', 'unknown', having([OFF, OWN]), [OFF, OWN]],
    ['has both kinds', 'unsupported', having([OFF, OWN]), [undefined, OWN]],
    ['changes gateway', 'supported', elsewhere, [OFF, OWN]],
    ['changes gateway', 'unknown', elsewhere, none],
    ['is refused', 'unknown', refused, none],
    ['is malformed', 'supported', { ...built, spec: { rules: 7 } }, [OFF, OFF]],
  ])('that %s, where support is %s, settles in one write', (_, support, current, expected) => {
    const wanted = wantedRoute(built, current, GATEWAY, SUPPORT[support]);
    expect(timeoutsOf(wanted)).toEqual(expected);
    expect(contains(wanted, built)).toBe(true);
    const isWritten = !contains(current, wanted) || hasSurplusTimeouts(current, wanted);
    expect(isWritten).toBe(JSON.stringify(current?.spec) !== JSON.stringify(wanted.spec));

    const again = wantedRoute(built, wanted, GATEWAY, SUPPORT[support]);
    expect([contains(wanted, again), hasSurplusTimeouts(wanted, again)]).toEqual([true, false]);
  });

  test('keeps what else an admin added to its rules, also while it comes to drop impersonation', () => {
    const current = structuredClone(built);
    for (const rule of current.spec.rules) rule.filters = rule.filters.filter(({ type }) => type === 'URLRewrite');
    current.spec.rules[0].retry = { attempts: 2 };
    expect(wantedRoute(built, current, GATEWAY, SUPPORT.supported).spec.rules[0]).toMatchObject({
      retry: { attempts: 2 },
      timeouts: OFF,
      filters: built.spec.rules[0].filters,
    });
  });
});
