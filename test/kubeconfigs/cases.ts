import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { startProxies } from '../support/proxies';
import { answer, configFor, homeWith, script, V1, V1BETA1, whoIs } from './home';
import { describeLifetimes } from './lifetimes';

const CERTIFIED = 'sandbox-system';
const ROBOT = 'system:serviceaccount:default:robot';

let cluster, proxies, tokens, pems, url, robotToken;

const config = (changes?) => configFor(cluster, changes);
const yaml = (changes?) => stringify(config(changes), { lineWidth: 0 });
const only = (content, env?) => [{ config: content }, { env }];
const withUser = (user, files = {}, env?) => [{ config: config({ user }), ...files }, { env }];
const withCluster = (settings, env?) => only(config({ cluster: settings }), env);
const withPlugin = (lines, exec = {}, user = {}) =>
  withUser({ exec: { apiVersion: V1BETA1, command: './plugin', ...exec }, ...user }, { plugin: script(...lines) });
const listed = (files, KUBECONFIG) => [files, { env: { KUBECONFIG } }];
const noCa = { 'certificate-authority': undefined };
const certificateData = () => ({ 'client-certificate-data': btoa(pems.cert), 'client-key-data': btoa(pems.key) });
/** Go sends no request for "localhost" to a proxy, but compares the name with its case. */
const hidden = () => ({ server: `https://LocalHost:${proxies.ports.hidden}` });
const oidc = (token) => ({ name: 'oidc', config: { 'idp-issuer-url': url, 'client-id': 'any', 'id-token': token } });

/** What it is, whom it signs in, and its files and variables. */
const ACCEPTED = [
  ['JSON with tabs', 'alice', () => only(JSON.stringify(config(), null, '\t'))],
  ['a byte order mark and CRLF', 'alice', () => only(`\uFEFF${yaml().replaceAll('\n', '\r\n')}`)],
  ['UTF-16, as PowerShell saves it', 'alice', () => only(Buffer.from(`\uFEFF${yaml()}`, 'utf16le'))],
  ['a second document', 'alice', () => only(`---\n${yaml()}---\n${yaml({ user: { token: tokens.admin } })}`)],
  ['a key given twice', 'alice', () => only(`current-context: other\n${yaml()}`)],
  ['no kind, and unknown fields', 'alice', () => only(config({ kind: undefined, apiVersion: undefined, other: 1 }))],
  [
    'names like a number and a date',
    'alice',
    () => only(yaml().replace(/main/g, 'e2').replace(/: me/g, ': 2024-01-01')),
  ],
  [
    'anchors and merges',
    'alice',
    () => only(`x: &x {token: ${tokens.alice}}\n${yaml({ user: 'MERGE' }).replace('MERGE', '{<<: *x}')}`),
  ],
  [
    'half-made entries that are not used',
    'alice',
    () => {
      const made = config();
      made.contexts.push({ name: 'later', context: { cluster: '', user: '' } }, { name: 'bare' });
      made.clusters.push({ name: 'bare', cluster: null }, { name: 'gone', cluster: { 'certificate-authority': 'x' } });
      made.users.push({ name: 'bare' }, { name: 'old', user: { 'auth-provider': { name: 'gcp' } } });
      return only(made);
    },
  ],
  ['--context', 'alice', () => [{ config: config({ 'current-context': 'gone' }) }, { context: 'main' }]],
  [
    'a list with empty, missing and repeated files',
    'alice',
    () =>
      listed(
        { empty: '', remark: '# nothing yet\n', nulls: 'clusters: null\nusers:\n', real: config() },
        '~/empty::~/missing:~/remark:~/nulls:~/real:~/real',
      ),
  ],
  [
    'a list, where the first entry wins whole',
    'admin',
    () =>
      listed(
        {
          first: { 'current-context': '', users: [{ name: 'me', user: { token: tokens.admin } }] },
          second: config({ user: { token: tokens.alice, as: 'nobody' } }),
          third: config({ 'current-context': 'other', cluster: hidden() }),
        },
        '~/first:~/second:~/third',
      ),
  ],
  [
    'a list, where each path is relative to its own file',
    'nobody',
    () =>
      listed(
        {
          'a/config': { users: [{ name: 'me', user: { tokenFile: 'token' } }] },
          'a/token': `${tokens.nobody}\r\n`,
          config: config(),
          token: tokens.admin,
        },
        '~/a/config:~/config',
      ),
  ],

  ['tokenFile over token', 'admin', () => withUser({ token: tokens.alice, tokenFile: 't' }, { t: tokens.admin })],
  ['token, where tokenFile is missing', 'alice', () => withUser({ token: tokens.alice, tokenFile: 'missing' })],
  ['certificate files', CERTIFIED, () => withUser({ 'client-certificate': 'cert', 'client-key': 'key' }, pems)],
  ['certificate data over a token', CERTIFIED, () => withUser({ ...certificateData(), token: tokens.alice })],
  [
    'as, with uid, groups and extras',
    'zoë',
    () =>
      withUser({
        token: tokens.admin,
        as: 'zoë',
        'as-uid': '42',
        'as-groups': ['a, b', 'équipe'],
        'as-user-extra': { 'example.com/why (50%)': ['one', 'two'], Team: ['x'] },
      }),
  ],
  ['the oidc auth-provider', ROBOT, () => withUser({ 'auth-provider': oidc(robotToken) })],
  [
    'a token over an auth-provider',
    'alice',
    () => withUser({ 'auth-provider': oidc(robotToken), token: tokens.alice }),
  ],

  [
    'CA data in lines',
    'alice',
    () => withCluster({ ...noCa, 'certificate-authority-data': btoa(pems.ca).replace(/.{76}/g, '$&\n') }),
  ],
  ["the server's own certificate as the CA", 'alice', () => [{ config: config(), 'ca.crt': pems.serving }]],
  ["the machine's CAs", 'alice', () => withCluster(noCa, { SSL_CERT_FILE: '~/ca.crt' })],
  [
    'insecure-skip-tls-verify: yes',
    'alice',
    () => only(yaml().replace('certificate-authority: ca.crt', 'insecure-skip-tls-verify: yes')),
  ],
  ['tls-server-name', 'alice', () => withCluster({ 'tls-server-name': 'localhost' })],
  [
    'a server in capitals, with slashes and a query',
    'alice',
    () => withCluster({ server: `${url.toUpperCase()}//?a` }),
  ],
  ...['http', 'https', 'socks5'].map((scheme) => [
    `proxy-url with ${scheme}`,
    'alice',
    () => withCluster({ ...hidden(), 'proxy-url': proxies.urlOf(scheme) }, { NO_PROXY: '*' }),
  ]),
  [
    'HTTPS_PROXY, with a client certificate',
    CERTIFIED,
    () => only(config({ cluster: hidden(), user: certificateData() }), { HTTPS_PROXY: proxies.urlOf('http') }),
  ],
  ['https_proxy with no scheme', 'alice', () => withCluster(hidden(), { https_proxy: proxies.urlOf('http').slice(7) })],
  ['HTTPS_PROXY and loopback', 'alice', () => withCluster({}, { HTTPS_PROXY: proxies.urlOf('http') })],
  [
    'NO_PROXY',
    'alice',
    () =>
      withCluster(
        { server: url.replace('127.0.0.1', 'LocalHost') },
        { HTTPS_PROXY: proxies.urlOf('http'), NO_PROXY: 'a.test, localhost' },
      ),
  ],

  [
    'a v1 plugin with arguments and variables',
    'alice',
    () =>
      withPlugin([`[ "$1|$2|$3|$WHO" = 'a b||$HOME|me' ] || exit 1`, answer({ token: tokens.alice }, V1)], {
        apiVersion: V1,
        interactiveMode: 'Never',
        args: ['a b', '', '$HOME'],
        env: [{ name: 'WHO', value: 'me' }],
      }),
  ],
  [
    "a plugin on the user's PATH, not on its own",
    'alice',
    () =>
      withUser(
        { exec: { apiVersion: V1BETA1, command: 'plugin', env: [{ name: 'PATH', value: '/nonexistent' }] } },
        { 'bin/plugin': script(answer({ token: tokens.alice })), plugin: script(answer({ token: tokens.admin })) },
      ),
  ],
  [
    "a plugin's certificate",
    CERTIFIED,
    () => withPlugin([answer({ clientCertificateData: pems.cert, clientKeyData: pems.key })]),
  ],
  ['a plugin with as', 'bob', () => withPlugin([answer({ token: tokens.admin })], {}, { as: 'bob' })],
  ['a token over a plugin', 'alice', () => withPlugin(['exit 1'], {}, { token: tokens.alice })],
  ['a certificate over a plugin', CERTIFIED, () => withPlugin(['exit 1'], {}, certificateData())],
];

/** What Planedeck says, and the files and variables. */
const REFUSED = [
  ['line 2 is not valid YAML', () => only(`a: b\n\ttoken: ${tokens.alice}\n`)],
  ['kind must be Config', () => only(config({ kind: 'Secret' }))],
  ['no current context', () => only('')],
  ['token must be text', () => withUser({ token: 12 })],
  ['two entries have this name', () => only(config({ users: [...config().users, { name: 'me' }] }))],
  ['names the user "me"', () => only(config({ users: [] }))],
  ['missing cannot be read (ENOENT)', () => withUser({ tokenFile: 'missing' })],
  ['token and username are both set', () => withUser({ token: tokens.alice, username: 'a', password: 'b' })],
  ['need a user name in "as"', () => withUser({ token: tokens.admin, 'as-groups': ['few'] })],
  ['has no client-key', () => withUser({ 'client-certificate': 'cert' }, pems)],
  ['are not a pair', () => withUser({ 'client-certificate': 'serving', 'client-key': 'key' }, pems)],
  ['gke-gcloud-auth-plugin', () => withUser({ 'auth-provider': { name: 'gcp' } })],
  ['no refresh-token', () => withUser({ 'auth-provider': oidc(`e30.${btoa('{"exp":1234}')}.e30`) })],
  ['must start with https://', () => withCluster({ server: url.slice(8) })],
  ['is not an https URL', () => withCluster({ server: url.replace('https', 'http') })],
  ['insecure-skip-tls-verify are both set', () => withCluster({ 'insecure-skip-tls-verify': true })],
  ['holds no certificate', () => [{ config: config(), 'ca.crt': 'nothing' }]],
  ['issuer certificate', () => withCluster(noCa)],
  ["does not match certificate's altnames", () => withCluster({ 'tls-server-name': 'other.test' })],
  ['proxy-url must be', () => withCluster({ 'proxy-url': proxies.urlOf('http').replace('http', 'ftp') })],
  ['it answered 407', () => withCluster({ ...hidden(), 'proxy-url': proxies.urlOf('http').replace('me:', 'you:') })],
  ['plugin failed with exit code 3', () => withPlugin([answer({ token: tokens.alice }), 'exit 3'])],
  ['run. Ask for it.', () => withPlugin([], { command: 'no-such-plugin', installHint: 'Ask for it.\n' })],
  ['plugin needs a terminal', () => withPlugin([answer({ token: tokens.alice })], { interactiveMode: 'Always' })],
  ['plugin printed no usable credential', () => withPlugin([`echo ${tokens.alice}`])],
  ["apiVersion must be the kubeconfig's", () => withPlugin([answer({ token: tokens.alice }, V1)])],
  ['must come together', () => withPlugin([answer({ clientCertificateData: pems.cert })])],
];

/** The cases above that are the reason for code of our own. When the library fixes one, that code can go. */
const LIBRARY_DIFFERS = [
  'UTF-16, as PowerShell saves it',
  'a second document',
  'a key given twice',
  'names like a number and a date',
  'a list with empty, missing and repeated files',
  'a list, where the first entry wins whole',
  'a list, where each path is relative to its own file',
  'tokenFile over token',
  'as, with uid, groups and extras',
  "the server's own certificate as the CA",
  "the machine's CAs",
  'insecure-skip-tls-verify: yes',
  'a server in capitals, with slashes and a query',
  'proxy-url with https',
  'proxy-url with socks5',
  'HTTPS_PROXY, with a client certificate',
  'https_proxy with no scheme',
  'a v1 plugin with arguments and variables',
  "a plugin on the user's PATH, not on its own",
  "a plugin's certificate",
  'a plugin with as',
  'a token over a plugin',
  'a certificate over a plugin',
  'kind must be Config',
  'two entries have this name',
  'token and username are both set',
  'need a user name in "as"',
  'insecure-skip-tls-verify are both set',
];

export function describeKubeconfigs(running) {
  describe('a kubeconfig', () => {
    beforeAll(async () => {
      cluster = running();
      const { pki, apiServer } = cluster.kubernetes;
      const files = { ca: pki.caFile, cert: pki.admin.certFile, key: pki.admin.keyFile, serving: pki.serving.certFile };
      pems = Object.fromEntries(Object.entries(files).map(([name, file]) => [name, readFileSync(file, 'utf8')]));
      [tokens, url, proxies] = [cluster.tokens, apiServer.url, await startProxies(pki, apiServer.port)];
      const post = (path, body) =>
        cluster.admin.request({ method: 'POST', path: `/api/v1/namespaces/default/serviceaccounts${path}`, body });
      await post('', { metadata: { name: 'robot' } });
      robotToken = (await post('/robot/token', { spec: {} })).status.token;
    });
    afterAll(() => proxies?.stop());

    it.concurrent.for(ACCEPTED)("with %s is %s's, as for kubectl", async ([, username, make], { expect }) => {
      const home = homeWith(cluster, ...make());
      const { user, stderr } = await home.kubectl();
      expect(user?.username, stderr).toBe(username);
      expect(await whoIs(home.load().self)).toEqual(user);
    });

    it.concurrent.for(REFUSED)('that kubectl refuses gets "%s"', async ([phrase, make], { expect }) => {
      const home = homeWith(cluster, ...make());
      expect((await home.kubectl()).user).toBeUndefined();
      const message = await (async () => whoIs(home.load().self))().catch((error) => error.message);
      expect(message).toContain(phrase);
      expect(message).not.toMatch(new RegExp(`${tokens.alice}|p%40ss|Cannot reach.*plugin`));
    });

    it('is read differently by the client library alone in the listed cases, and in no others', async () => {
      const differing = [];
      for (const [name, ...rest] of [...ACCEPTED, ...REFUSED]) {
        const home = homeWith(cluster, ...rest.at(-1)());
        // The two tests above hold Planedeck to kubectl, so its answer stands for kubectl's.
        const [ours, theirs] = await Promise.allSettled([(async () => whoIs(home.load().self))(), home.library()]);
        if (!isDeepStrictEqual(ours.value, theirs.value)) differing.push(name);
      }
      expect(differing).toEqual(LIBRARY_DIFFERS);
    });

    describeLifetimes(() => ({ cluster, proxies, pems }));
  });
}
