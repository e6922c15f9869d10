import { expect, test } from 'vitest';
import { prefix, rewrite, route, rule } from '@/test/routing/objects';
import { URLS, World } from '@/test/routing/world';
import { pathOf } from '../schemas/control-plane';
import { destinationOf, requestTo, resolveRequest, urlOf } from './resolution';

const WILDCARDS = ['https://*.cp.test', 'https://*.else.test'];
const outside = (w) => w.apply('a/dev', { classRef: { name: 'edge' } }, { externalEndpoint: 'https://dev.else.test' });

test.each([
  ['its own route', (w) => w.applyBehindGateway('a/dev'), WILDCARDS, 'own'],
  [
    'a URL that spells out its path',
    (w) => w.apply('a/dev', {}, { externalEndpoint: 'https://x.else.test' }),
    WILDCARDS,
    'own',
  ],
  ['a hostname that no route explains', outside, WILDCARDS, 'unknown'],
  ['the same, named in the configuration', outside, ['https://dev.else.test'], 'own'],
  [
    'a hostname that an older route takes',
    (w) => (
      w.route(route('b/r', { hostnames: ['dev.cp.test'], rules: [rule({ matches: [prefix('/')] })] })),
      w.applyBehindGateway('a/dev')
    ),
    ['https://dev.cp.test'],
    'elsewhere',
  ],
  [
    'a rewrite to another path',
    (w) => {
      const plane = w.applyBehindGateway('a/dev');
      w.editRoute('a/dev-route', {
        rules: [rule({ matches: [prefix('/')], filters: [rewrite('/clusters/x/control-plane')] })],
      });
      return plane;
    },
    WILDCARDS,
    'elsewhere',
  ],
  [
    'its own route, pointed at another Service',
    (w) => {
      const plane = w.applyBehindGateway('a/dev');
      w.editRoute('a/dev-route', {
        rules: [rule({ matches: [prefix('/')], backendRefs: [{ name: 'sink', port: 1 }] })],
      });
      return plane;
    },
    ['https://dev.cp.test'],
    'unknown',
  ],
])('%s', (_, arrange, origins, expected) => {
  const world = new World();
  const { network } = world;
  const plane = arrange(world);
  const resolution = resolveRequest(requestTo(urlOf(plane, 'external', network).url), network, plane);
  expect(destinationOf(resolution, pathOf(plane), network, origins)).toBe(expected);
});

test("a URL that doubles the path by itself is sent to the Endpoint, and not to a route's rules", () => {
  const world = new World();
  const plane = world.apply('a/dev', {}, { endpoint: `${URLS.internal}/clusters/dev/wrong` });
  expect(world.explain(plane, 'internal').hops.at(-1)).toMatchObject({
    verdict: 'broken',
    fix: expect.stringContaining("Endpoint's URL"),
  });
});
