import { afterEach, expect, test, vi } from 'vitest';
import { FIRST_PAGE_HEADER } from '@/lib/fleet/first-page';
import { withFirstPage } from './first-page';

const LIST = { items: [{ name: 'dev', createdBy: 'Zoë 🙂' }], stale: false };
const answering = (list, status = 200) =>
  vi.fn(async ({ url }) =>
    url.endsWith('/session') ? Response.json({ denied: { create: null } }) : Response.json(list, { status }),
  );

async function toldToPages(api, url = '/control-planes', headers = {}) {
  let told;
  const handle = withFirstPage(api, async (request) => void (told = request.headers[FIRST_PAGE_HEADER]));
  await handle({ method: 'GET', url, headers: { host: 'localhost', [FIRST_PAGE_HEADER]: '{}', ...headers } }, {});
  return told;
}

afterEach(() => vi.useRealTimers());

test("the page gets what the API answers to the request's own query and sign-in", async () => {
  const api = answering(LIST);
  const told = await toldToPages(api, '/control-planes?q=dev', { cookie: 'session=mine' });
  expect(JSON.parse(new Headers({ told }).get('told'))).toEqual({ list: LIST, maySelect: true });
  const [request] = api.mock.calls[0];
  expect([request.url, request.headers.get('cookie')]).toEqual([
    'http://localhost/api/v1/control-planes?q=dev',
    'session=mine',
  ]);
});

test.each([
  ['another page', answering(LIST), '/control-planes/new'],
  ['a navigation', answering(LIST), '/control-planes', { rsc: '1' }],
  ['a refusal', answering(LIST, 403)],
  ['a stale list', answering({ ...LIST, stale: true })],
  ['a failure', () => Promise.reject(new Error('broken'))],
])('%s gets no rows, whatever the client claims', async (_, api, url?, headers?) => {
  expect(await toldToPages(api, url, headers)).toBe('');
});

test('an API that hangs does not hold the page up', async () => {
  vi.useFakeTimers();
  const told = toldToPages(() => new Promise(() => undefined));
  await vi.runAllTimersAsync();
  expect(await told).toBe('');
});
