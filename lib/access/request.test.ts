import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SEEDED } from '@/test/support/fleet';
import { credentialChange, describeAudited, isDryRun, objectNameIn } from './audit';
import { headersToClient, headersToServer } from './headers';
import { levelNeeded, readProxyRequest } from './request';
import { UNUSED, withCredential, withDownload } from './usage';
import { viewRules } from './view-role';

const read = (line: string) => readProxyRequest(line.split(' ')[0], `/k8s/team/dev${line.split(' ')[1]}`);
const IN = '/api/v1/namespaces/default';

test.each([
  ['GET /apis/apps/v1?timeout=32s', 'view', 'read /apis/apps/v1'],
  ['GET /api/v1/namespaces', 'view', 'listed namespaces'],
  ['GET /api/v1/namespaces/secrets', 'view', 'read namespaces/secrets'],
  ['PUT /api/v1/namespaces/a/finalize', 'admin', 'replaced namespaces/a/finalize'],
  [`GET ${IN}/configmaps?watch=true`, 'view', 'watched configmaps in default'],
  [`GET ${IN}/pods/web/log?follow=true`, 'view', 'read pods/web/log in default'],
  [`GET ${IN}/pods/web/exec?command=cat+password`, 'admin', 'connected to pods/web/exec in default'],
  [`GET ${IN}/services/web/proxy/admin`, 'admin', 'connected to services/web/proxy in default'],
  ['GET /apis/vm.example/v1/namespaces/a/machines/b/console', 'admin', 'read machines.vm.example/b/console in a'],
  [`GET ${IN}/secrets/db`, 'admin', 'read secrets/db in default'],
  [`HEAD ${IN}/%73ecrets/`, 'admin', 'listed secrets in default'],
  ['GET /api/v1/secrets?watch=1', 'admin', 'watched secrets'],
  ['GET /api/v1/watch/namespaces/default/secrets/db', 'admin', 'watched secrets/db in default'],
  ['GET /apis/vault.example/v1/secrets', 'view', 'listed secrets.vault.example'],
  [`DELETE ${IN}/configmaps`, 'admin', 'deleted all matching configmaps in default'],
  [
    'PATCH /apis/rbac.authorization.k8s.io/v1/clusterroles/a%3Ab',
    'admin',
    'patched clusterroles.rbac.authorization.k8s.io/a:b',
  ],
  [`POST ${IN}/serviceaccounts/ci/token`, 'admin', 'created serviceaccounts/ci/token in default'],
  [
    'POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    'view',
    'created selfsubjectaccessreviews.authorization.k8s.io',
  ],
  ['POST /version', 'admin', 'created /version'],
])('%s takes %s', (line, level, words) => {
  expect([levelNeeded(read(line)), describeAudited({ ...read(line), status: 200, isDryRun: false })]).toEqual([
    level,
    words,
  ]);
});

test.each([
  ...[
    '..',
    '.',
    '%2e%2E',
    '.%2e',
    '%252e%252e',
    '..;',
    '',
    '..%2f..',
    'a%2Fb',
    'a%5Cb',
    'a\\b',
    '%',
    '%c0%ae',
    'a%00',
    'a#b',
    'é',
  ].map((segment) => `/api/${segment}/v1`),
  '/api?a#b',
  '/metrics',
  '/debug/pprof',
  '/clusters/other/control-plane/api',
])('%s is refused', (path) => {
  expect(() => read(`GET ${path}`)).toThrow(/plain form|only these paths|%23/);
});

test('whatever is let through stays under the control plane, however often it is decoded and tidied', () => {
  const piece = fc.constantFrom(
    '/',
    '/',
    '.',
    '..',
    '%2e',
    '%2f',
    '%25',
    '2e',
    '2f',
    '%5c',
    '\\',
    ';',
    'a',
    '?',
    '#',
    '%',
    '\t',
  );
  let passed = 0;
  const property = fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
    let rest;
    try {
      ({ rest } = read(`GET /api/${pieces.join('')}`));
    } catch {
      return;
    }
    passed++;
    const decoded = decodeURIComponent(decodeURIComponent(rest.split('?')[0]));
    expect(new URL(`https://shared/clusters/own/control-plane${decoded}`).pathname).toBe(
      `/clusters/own/control-plane${decoded}`,
    );
    expect(decoded).not.toContain('//');
  });
  fc.assert(property, { ...SEEDED, numRuns: 3000 });
  expect(passed).toBeGreaterThan(300);
});

test.each([
  [`POST ${IN}/configmaps?dryRun=All`, undefined, true],
  [`DELETE ${IN}/configmaps/a?dryRun=All`, undefined, true],
  [`DELETE ${IN}/configmaps/a`, '{"dryRun":["All"]}', true],
  [`DELETE ${IN}/configmaps/a?dryRun=All`, '{}', false],
  [`GET ${IN}/secrets/a?dryRun=All`, undefined, false],
  [`POST ${IN}/serviceaccounts/a/token?dryRun=All`, undefined, false],
])('%s with the body %s is a dry run: %s', (line, body, expected) => {
  expect(isDryRun(read(line), body)).toBe(expected);
});

test('a refusal and a broken connection are not told as done', () => {
  const asked = { ...read(`DELETE ${IN}/configmaps/a`), isDryRun: false };
  expect([403, undefined].map((status) => describeAudited({ ...asked, status }))).toEqual([
    'tried to delete configmaps/a in default, and got 403',
    'asked to delete configmaps/a in default, and got no answer',
  ]);
});

test('only listed headers pass, and the credential is always ours', () => {
  const sent = {
    accept: '*/*',
    authorization: 'theirs',
    cookie: 'a',
    connection: 'authorization',
    'x-remote-user': 'a',
  };
  expect(headersToServer(sent, 'ours')).toEqual({ accept: '*/*', authorization: 'Bearer ours' });
  const answered = {
    etag: 'a',
    'set-cookie': ['a'],
    location: '/',
    'x-accel-redirect': '/',
    'content-security-policy': '',
  };
  expect(headersToClient(answered)).toEqual({ ...headersToClient({}), etag: 'a' });
});

test("the view role names neither Secrets nor a wildcard, whatever a tenant's server lists", () => {
  const types = [
    ['', 'secrets'],
    ['', 'pods'],
    ['', '*'],
    ['', 'pods/exec'],
    ['*', 'secrets'],
  ].map(([group, plural]) => ({ group, plural }));
  expect(viewRules(types)).toEqual([
    { apiGroups: [''], resources: ['pods', 'pods/status', 'pods/scale', 'pods/log'], verbs: ['get', 'list', 'watch'] },
  ]);
});

test("a created object's name is found in JSON and in protobuf, and in nothing else", () => {
  const field = (number, bytes) => [
    number * 8 + 2,
    ...(bytes.length > 127 ? [(bytes.length % 128) + 128, bytes.length >> 7] : [bytes.length]),
    ...bytes,
  ];
  const object = [...field(1, field(1, [...Buffer.from('web')])), ...field(2, Array(300).fill(0))];
  const protobuf = Buffer.from([...Buffer.from('k8s\0'), ...field(1, [1, 2, 3]), ...field(2, object)]);
  const bodies = [
    protobuf,
    '{"data":{"name":"no"},"metadata":{"name":"web"}}',
    'k8s\0\xff\xff',
    '{"metadata":{"name":1}}',
    'null',
  ];
  expect(bodies.map((body) => objectNameIn(Buffer.from(body)))).toEqual([
    'web',
    'web',
    undefined,
    undefined,
    undefined,
  ]);
});

test('what was made inside is listed until it is deleted, and a download until it expires', () => {
  const after = (usage, line) =>
    withCredential(usage, {
      ...credentialChange({ ...read(line), status: 200, isDryRun: false }),
      user: 'ada',
      at: '',
    });
  const made = [1, 2].reduce((usage) => after(usage, `POST ${IN}/serviceaccounts/ci/token`), UNUSED);
  expect(made.credentials).toMatchObject([{ via: 'a token of', name: 'ci', namespace: 'default' }]);
  expect(after(made, `DELETE ${IN}/serviceaccounts/ci`).credentials).toEqual([]);
  expect(credentialChange({ ...read(`DELETE ${IN}/serviceaccounts/ci`), status: 200, isDryRun: true })).toBeUndefined();

  const downloads = [
    ['old', 1],
    ['ada', 3],
    ['ada', 3],
    ['bob', 3],
  ].map(([user, day]) => ({ user, at: `2026-01-0${day}`, until: `2026-01-0${day + 1}` }));
  expect(downloads.reduce(withDownload, UNUSED).downloads.map(({ user }) => user)).toEqual(['bob', 'ada']);
});
