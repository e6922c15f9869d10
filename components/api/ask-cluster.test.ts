import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { fleetResponseSchema } from '@/lib/fleet/api';
import { askForList } from './ask-cluster';

/* A linked origin may answer anything at all, which no real Planedeck could be made to do. */

const counts = { failing: 0, deleting: 0, pending: 0, ready: 0 };
const LIST = {
  items: [],
  total: 0,
  offset: 0,
  nextCursor: null,
  previousCursor: null,
  counts,
  stale: false,
  forbidden: false,
};
const LINK = { version: 1, isLinked: true, isSameSite: true };
/** What a page sees of a reply without CORS headers. */
const UNREADABLE = 'unreadable';

let answers;
const server = createServer((request, response) => {
  const answer = request.url === '/api/v1/link' ? answers.link : answers.list;
  if (answer === UNREADABLE) response.destroy();
  else if (answer)
    response.writeHead(answer[0]).end(typeof answer[1] === 'string' ? answer[1] : JSON.stringify(answer[1]));
});
beforeAll(async () => {
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  vi.stubGlobal(
    'Image',
    class {
      constructor() {
        queueMicrotask(() => (answers.hasIcon ? this.onload() : this.onerror()));
      }
    },
  );
});
afterAll(() => {
  vi.unstubAllGlobals();
  server.close().closeAllConnections();
});

function ask(given, more = {}) {
  answers = { link: [200, LINK], ...given };
  const origin = `http://127.0.0.1:${server.address().port}`;
  return askForList({ origin, url: '/list', ...more }, () => Promise.resolve(fleetResponseSchema));
}

it.each([
  ['ready', 'a list', { list: [200, LIST] }],
  ['stale', 'a stale list', { list: [200, { ...LIST, stale: true }] }],
  ['forbidden', 'a list that the user may not see', { list: [200, { ...LIST, forbidden: true }] }],
  ['signed-out', 'a 401', { list: [401, {}] }],
  ['other-site', 'a 401 across sites', { list: [401, {}], link: [200, { ...LINK, isSameSite: false }] }],
  ['invalid', 'a refused filter', { list: [422, {}] }],
  ['failing', 'a 503', { list: [503, 'Busy'] }],
  ['not-linked', 'a refused origin', { list: UNREADABLE, link: [200, { version: 1, isLinked: false }] }],
  ['older', 'only an icon', { list: UNREADABLE, link: UNREADABLE, hasIcon: true }],
  ['down', 'nothing', { list: UNREADABLE, link: UNREADABLE }],
  ['bad-reply', 'a page', { list: [200, '<html>'] }],
  ['bad-reply', 'another shape', { list: [200, { ...LIST, items: [{}] }] }],
  ['bad-reply', 'a negative total', { list: [200, { ...LIST, total: -5 }] }],
  ['bad-reply', 'half a character', { list: [200, { ...LIST, holdsSimilar: ['\ud800'] }] }],
  ['bad-reply', 'too much', { list: [200, { ...LIST, more: 'x'.repeat(2_000_000) }] }],
])('calls a cluster %s that gives %s', async (state, _, given) => {
  const answer = await ask(given);
  expect(answer.state).toBe(state);
  expect(answer.reply !== undefined).toBe(state === 'ready' || state === 'stale');
});

it('calls a cluster down that never answers', async () => {
  expect(await ask({}, { timeoutMs: 50 })).toEqual({ state: 'down' });
});

it("quotes only the start of a cluster's own message", async () => {
  const { said } = await ask({ list: [429, { error: { message: 'x'.repeat(9_000) } }] });
  expect(said).toBe('x'.repeat(300));
});
