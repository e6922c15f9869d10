import { expect, test } from 'vitest';
import { exportedCalls } from '@/test/support/routes';
import { SUMMARIES } from './summaries';
import { routeTemplate } from './templates';

test('every call has a summary, and every summary a call', () => {
  expect(Object.keys(SUMMARIES).sort()).toEqual(exportedCalls());
});

test.each([
  ['/api/v1/namespaces/acme/control-planes/dev', '/api/v1/namespaces/{namespace}/control-planes/{name}'],
  ['/api/v1/migrations/inventory', '/api/v1/migrations/inventory'],
  ['/api/v1/migrations/20260101', '/api/v1/migrations/{id}'],
  ['/api/v1/anything/else', 'unknown'],
])('%s is counted under %s', (path, template) => {
  expect(routeTemplate(path)).toBe(template);
});
