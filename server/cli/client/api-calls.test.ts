import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitRoute } from '@/lib/contract/call';
import { orUndefined } from '@/lib/errors';
import { callAt, CALLS, explain, hasPlan, strayParameters, urlOfPath } from './api-calls';

const SERVER = 'https://deck.example';
const at = (method, path) => callAt(method, urlOfPath(SERVER, path));

test.each(['/tenants?q=a', '/api/v1/tenants?q=a'])('%s is under the API', (path) =>
  expect(urlOfPath(SERVER, path).href).toBe(`${SERVER}/api/v1/tenants?q=a`),
);

test.each([
  'https://other.example/x',
  '//other.example',
  '@other.example',
  '.other.example/',
  '/\\other.example',
  '/../../healthz',
  '/%2e%2e/x',
  '/tenants/',
  '/tenants?q=a#b',
  '/ten\nants',
  '',
])('%j is refused', (path) => expect(() => urlOfPath(SERVER, path)).toThrow('Give a path under /api/v1'));

test('no path leads away from the API', () => {
  const parts = fc.constantFrom(
    '/',
    '//',
    '\\',
    '..',
    '%2e',
    '@',
    ':',
    '?',
    '#',
    '\t',
    'other.example',
    '/api/v1/',
    'a',
  );
  fc.assert(
    fc.property(fc.array(parts), (path) => {
      expect(orUndefined(() => urlOfPath(SERVER, path.join('')).href) ?? `${SERVER}/api/v1/`).toMatch(
        /^https:\/\/deck\.example\/api\/v1\//,
      );
    }),
    { numRuns: 2000 },
  );
});

test('every call is found by its route, and can be explained', () => {
  for (const call of CALLS) {
    expect(at(...splitRoute(call))).toBe(call);
    expect(JSON.parse(JSON.stringify(explain(call)))).toMatchObject({ route: call.route });
  }
  expect(explain(at('PATCH', '/tenants/maps'))).toMatchObject({ body: { required: ['quota'] } });
  expect(at('GET', '/later')).toBeUndefined();
  expect(() => at('GET', '/sign-in/oidc')).toThrow('is for a browser');
});

test.each([
  ['DELETE /tenants/maps', true],
  ['POST /imports', true],
  ['PATCH /namespaces/a/control-planes/b', true],
  ['PATCH /tenants/maps', false],
  // Its dry run starts a job.
  ['POST /namespaces/a/control-planes/b/restores', false],
])('%s has a plan to show first: %s', (line, expected) => expect(hasPlan(at(...line.split(' ')))).toBe(expected));

test.each([
  ['/findings?severity=critical', []],
  ['/findings?sevrity=critical&sevrity=info', ['sevrity']],
  ['/session?all=true', ['all']],
])('the stray parameters of %s are %j', (path, expected) =>
  expect(strayParameters(at('GET', path), urlOfPath(SERVER, path))).toEqual(expected),
);
