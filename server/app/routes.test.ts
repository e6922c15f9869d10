import { expect, test } from 'vitest';
import { CONTRACT, TOPICS } from '@/lib/contract/contract';
import { routeTemplate } from './routes';

test('no two calls share a route or an operation id', () => {
  const calls = Object.values(TOPICS).flatMap((topic) => Object.entries(topic));
  expect(calls.map(([id]) => id).sort()).toEqual(Object.keys(CONTRACT).sort());
  expect(new Set(calls.map(([, { route }]) => route)).size).toBe(calls.length);
});

test.each([
  ['/api/v1/namespaces/acme/control-planes/dev', '/api/v1/namespaces/{namespace}/control-planes/{name}'],
  ['/api/v1/migrations/inventory', '/api/v1/migrations/inventory'],
  ['/api/v1/migrations/20260101', '/api/v1/migrations/{id}'],
  ['/api/v1/anything/else', 'unknown'],
])('%s is counted under %s', (path, template) => {
  expect(routeTemplate(path)).toBe(template);
});
