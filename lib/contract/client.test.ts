import { expect, it } from 'vitest';
import { CP } from './call';
import { urlOf } from './client';

it.each([
  ['GET /session', {}, '/session'],
  [`GET ${CP}/{name}`, { params: { namespace: 'a', name: 'dev', uid: '1' } }, '/namespaces/a/control-planes/dev'],
  [`GET ${CP}/{name}`, { params: { name: 'dev' } }, '/namespaces/_/control-planes/dev'],
  ['GET /tenants/{name}', { params: { name: 'a/b?c' } }, '/tenants/a%2Fb%3Fc'],
  ['GET /findings', { query: { q: 'a&b', offset: 0, name: '', code: undefined } }, '/findings?q=a%26b&offset=0'],
  ['GET /findings', { query: new URLSearchParams('q=&severity=info') }, '/findings?severity=info'],
  ['GET /search', { query: { kinds: ['page', 'class'] } }, '/search?kinds=page%2Cclass'],
])('builds the URL of %s with %j', (route, input, path) => expect(urlOf(route, input)).toBe(`/api/v1${path}`));
