import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  BACKEND,
  EDGE,
  exact,
  gateway,
  grant,
  listener,
  prefix,
  rewrite,
  route,
  rule,
  tlsPolicy,
} from '@/test/routing/objects';
import { attach, gatewayRefOf, governingPolicy, permits } from './references';
import {
  covers,
  forwardedPath,
  hasPrefix,
  intersect,
  matchesRequest,
  patternsFor,
  rank,
  replacePrefix,
  ruleFault,
} from './matching';

const seeded = { seed: 4, numRuns: 500 };
const host = fc
  .array(fc.constantFrom('a', 'b', 'ab'), { minLength: 1, maxLength: 4 })
  .map((labels) => labels.join('.'));
const pattern = fc.oneof(
  host,
  host.map((name) => `*.${name}`),
  fc.constant('*'),
);
const path = fc.array(fc.constantFrom('/a', '/b', '/ab'), { maxLength: 3 }).map((parts) => parts.join(''));

describe('hostnames', () => {
  test.each([
    ['a.example.com', 'a.example.com', 'a.example.com'],
    ['a.example.com', 'b.example.com', undefined],
    ['*.example.com', 'a.example.com', 'a.example.com'],
    ['*.example.com', 'a.b.example.com', 'a.b.example.com'],
    ['*.example.com', 'example.com', undefined],
    ['*.example.com', 'badexample.com', undefined],
    ['*.example.com', '*.a.example.com', '*.a.example.com'],
    ['*.example.com', '*.example.org', undefined],
    ['*', '*.example.com', '*.example.com'],
  ])('%s and %s intersect in %s, either way round', (a, b, expected) => {
    expect([intersect(a, b), intersect(b, a)]).toEqual([expected, expected]);
  });

  test('an intersection matches exactly the hosts that both names match', () => {
    fc.assert(
      fc.property(pattern, pattern, host, (a, b, name) => {
        const both = intersect(a, b);
        expect(both !== undefined && covers(both, name)).toBe(covers(a, name) && covers(b, name));
      }),
      seeded,
    );
  });

  test('the patterns listed for a host are those that match it', () => {
    fc.assert(
      fc.property(pattern, host, (name, each) => patternsFor(each).includes(name) === covers(name, each)),
      seeded,
    );
  });
});

describe('attachment', () => {
  const from = (namespaces) => ({ allowedRoutes: { namespaces } });
  const selecting = (selector) => from({ from: 'Selector', selector });

  test.each([
    ['a listener open to all', {}, {}, 'Accepted'],
    ['its section and port', {}, { sectionName: 'https', port: 443 }, 'Accepted'],
    ['another section', {}, { sectionName: 'http' }, 'NoMatchingParent'],
    ['its section on another port', {}, { sectionName: 'https', port: 80 }, 'NoMatchingParent'],
    ['the default, which is Same', { allowedRoutes: undefined }, {}, 'NotAllowedByListeners'],
    ['a selector that matches', selecting({ matchLabels: { tier: 'gold' } }), {}, 'Accepted'],
    ['a selector that does not', selecting({ matchLabels: { tier: 'tin' } }), {}, 'NotAllowedByListeners'],
    ['an empty selector', selecting({}), {}, 'Accepted'],
    ['no selector', selecting(undefined), {}, 'NotAllowedByListeners'],
    [
      'an expression',
      selecting({ matchExpressions: [{ key: 'tier', operator: 'NotIn', values: ['gold'] }] }),
      {},
      'NotAllowedByListeners',
    ],
    ['a TLS listener', { protocol: 'TLS' }, {}, 'NotAllowedByListeners'],
    [
      'other kinds only',
      { allowedRoutes: { namespaces: { from: 'All' }, kinds: [{ kind: 'GRPCRoute' }] } },
      {},
      'NotAllowedByListeners',
    ],
    ['another hostname', { hostname: '*.other.test' }, {}, 'NoMatchingListenerHostname'],
    ['no hostname', { hostname: undefined }, {}, 'Accepted'],
    [
      'two faults, of which the earlier counts',
      { hostname: 'x.test', allowedRoutes: undefined },
      {},
      'NotAllowedByListeners',
    ],
  ])('%s', (_, ofListener, ofParent, reason) => {
    const subject = route('team/r', { hostnames: ['dev.cp.test', 'ignored.example'] });
    expect(attach(subject, { ...EDGE, ...ofParent }, gateway([listener(ofListener)]), { tier: 'gold' }).reason).toBe(
      reason,
    );
  });

  test('Same admits a route beside the Gateway, on the listeners that survive', () => {
    const edge = gateway([listener({ allowedRoutes: undefined }), listener({ name: 'other', hostname: 'x.test' })]);
    const { listeners } = attach(route('edge/r', { hostnames: ['a.cp.test'] }), { name: 'public' }, edge);
    expect(listeners.map(({ name }) => name)).toEqual(['https']);
  });

  test("a parent defaults to a Gateway in the route's namespace", () => {
    expect(gatewayRefOf(route('team/r'), { name: 'g' })).toEqual({ namespace: 'team', name: 'g' });
    expect(gatewayRefOf(route('team/r'), { name: 'g', group: '', kind: 'Service' })).toBeUndefined();
  });
});

describe('precedence', () => {
  const at = (key, second, match, hostnames = ['a.cp.test']) =>
    route(
      key,
      { hostnames, rules: [rule({ matches: [match] })] },
      { creationTimestamp: `2030-01-01T00:00:0${second}Z` },
    );
  const pair = (name) => ({ name, value: '1' });

  test.each([
    [
      'an exact hostname over a longer path',
      at('z/win', 2, prefix('/')),
      at('a/lose', 1, exact('/x/y'), ['*.cp.test']),
    ],
    ['a longer wildcard', at('z/win', 2, prefix('/'), ['*.cp.test']), at('a/lose', 1, prefix('/x'), ['*.test'])],
    ['a wildcard over no hostname', at('z/win', 2, prefix('/'), ['*.test']), at('a/lose', 1, prefix('/x'), [])],
    ['Exact over a prefix', at('z/win', 2, exact('/x/y')), at('a/lose', 1, prefix('/x/y'))],
    ['a longer prefix over a method', at('z/win', 2, prefix('/x/y')), at('a/lose', 1, prefix('/x', { method: 'GET' }))],
    [
      'a method over headers',
      at('z/win', 2, prefix('/', { method: 'GET' })),
      at('a/lose', 1, prefix('/', { headers: [pair('h')] })),
    ],
    [
      'headers over parameters',
      at('z/win', 2, prefix('/', { headers: [pair('h')] })),
      at('a/lose', 1, prefix('/', { queryParams: [pair('p'), pair('q')] })),
    ],
    ['parameters over age', at('z/win', 2, prefix('/', { queryParams: [pair('p')] })), at('a/lose', 1, prefix('/'))],
    ['age over the name', at('z/win', 1, prefix('/')), at('a/lose', 2, prefix('/'))],
    ['the name, at last', at('a/win', 1, prefix('/')), at('z/lose', 1, prefix('/'))],
  ])('%s', (_, winner, loser) => {
    expect(rank([loser, winner], 'a.cp.test').map((each) => each.route)).toEqual([winner, loser]);
  });

  test('within a route the first rule wins, and a rule without matches takes everything', () => {
    const ranked = rank([route('a/r', { rules: [{}, rule()] })], 'a.cp.test');
    expect(ranked.map(({ ruleIndex }) => ruleIndex)).toEqual([0, 1]);
    expect(matchesRequest(ranked[0], new URL('https://a.cp.test/any'))).toBe(true);
  });

  test.each([
    [prefix('/x', { method: 'POST' }), false],
    [prefix('/x', { headers: [pair('h')] }), false],
    [prefix('/x', { queryParams: [pair('p')] }), true],
    [prefix('/x', { queryParams: [pair('q')] }), false],
    [exact('/x'), false],
    [{ path: { type: 'RegularExpression', value: '.*' } }, false],
  ])('%j is certain to match GET /x/y?p=1: %s', (match, expected) => {
    const [contender] = rank([at('a/r', 1, match)], 'a.cp.test');
    expect(matchesRequest(contender, new URL('https://a.cp.test/x/y?p=1'))).toBe(expected);
  });

  test('the order does not depend on the order in which routes are listed', () => {
    const routes = fc.array(fc.tuple(fc.nat(2), path, pattern), { maxLength: 6 });
    fc.assert(
      fc.property(routes, host, (specs, name) => {
        const all = specs.map(([second, value, hostname], i) =>
          at(`n/r${i}`, second, prefix(value || '/'), [hostname]),
        );
        expect(rank(all.toReversed(), name)).toEqual(rank(all, name));
      }),
      seeded,
    );
  });
});

describe('paths', () => {
  test.each([
    ['/abc', '/abc/', true],
    ['/abc/def', '/abc', true],
    ['/abcd', '/abc', false],
    ['/ABC', '/abc', false],
    ['/', '/', true],
  ])('%s is under %s: %s', (value, under, expected) => expect(hasPrefix(value, under)).toBe(expected));

  test.each([
    ['/a/x', '/a', '/b/', '/b/x'],
    ['/a/x', '/a/', '/b', '/b/x'],
    ['/a', '/a', '/b', '/b'],
    ['/a/', '/a', '/b', '/b/'],
    ['/a/x', '/a', '', '/x'],
    ['/a', '/a', '', '/'],
    ['/a/', '/a', '/', '/'],
    ['/api', '/', '/clusters/p/control-plane', '/clusters/p/control-plane/api'],
  ])('%s with %s replaced by "%s" is %s', (value, from, to, expected) =>
    expect(replacePrefix(value, from, to)).toBe(expected),
  );

  test('a rewrite keeps the remainder, whatever the trailing slashes', () => {
    const slash = fc.constantFrom('', '/');
    fc.assert(
      fc.property(path, path, path, slash, slash, (from, to, rest, one, other) => {
        expect(replacePrefix(from + rest, from + one, to + other)).toBe(to + rest || '/');
      }),
      seeded,
    );
  });

  test("a full path replaces everything, and a controller's own filter makes the result unknown", () => {
    const full = { type: 'URLRewrite', urlRewrite: { path: { type: 'ReplaceFullPath', replaceFullPath: '/z' } } };
    expect(forwardedPath({ filters: [full] }, prefix('/').path, '/a/b')).toBe('/z');
    expect(forwardedPath({ filters: [{ type: 'ExtensionRef' }] }, prefix('/').path, '/a')).toBeUndefined();
  });

  test.each([
    [{ filters: [rewrite('/b')] }, false],
    [{ filters: [rewrite('/b')], matches: [exact('/a')] }, true],
    [{ filters: [rewrite('/b')], matches: [prefix('/a'), prefix('/c')] }, true],
    [{ filters: [rewrite('/b'), { type: 'RequestRedirect' }] }, true],
  ])('whether rule %# is invalid', (subject, expected) => expect(ruleFault(subject) !== undefined).toBe(expected));
});

describe('backends', () => {
  test.each([
    ['every field', {}, true],
    ['no name, which is every Service', { to: { name: undefined } }, true],
    ["the route's namespace", { key: 'team/g' }, false],
    ['from.group', { from: { group: 'networking.k8s.io' } }, false],
    ['from.kind', { from: { kind: 'GRPCRoute' } }, false],
    ['from.namespace', { from: { namespace: 'team-b' } }, false],
    ['to.group', { to: { group: 'core' } }, false],
    ['to.kind', { to: { kind: 'Secret' } }, false],
    ['to.name', { to: { name: 'other' } }, false],
  ])('a grant with %s', (_, change, expected) =>
    expect(permits(grant('team', change), 'team', BACKEND)).toBe(expected),
  );

  test('a policy for the port overrides an older one for the Service, and applies to no other port', () => {
    const whole = tlsPolicy('kplane-system/a');
    const ofPort = tlsPolicy('kplane-system/b', { sectionName: 'https' });
    expect(governingPolicy([whole, ofPort], BACKEND, 'https')).toBe(ofPort);
    expect(governingPolicy([ofPort, tlsPolicy('kplane-system/z'), whole], BACKEND, 'metrics')).toBe(whole);
    expect(governingPolicy([tlsPolicy('elsewhere/a')], BACKEND, 'https')).toBeUndefined();
  });
});
