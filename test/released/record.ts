import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import * as kinds from '@/lib/kube/resources';
import { waitUntil } from '@/server/process/timing';
import { ensurePki } from '@/server/sandbox/pki';
import { freePort } from '@/server/sandbox/ports';
import { apiAs, cp } from '../support/api';
import { removeDirectory, runCli, scratchDirectory, startDashboard } from '../support/cli';
import { CLIENT_SECRET, signInAt, startProvider } from '../support/provider';
import { startSandbox } from '../support/sandbox';
import { packEtcd, unpackSandbox, withoutPorts } from './folder';
import { commandLines, metricLines } from './surface';

/* Has a released build write one of everything that it stores. See README.md. */

const [checkout, name] = process.argv.slice(2);
if (!name) throw new Error('Usage: node scripts/record-release.js <built checkout> <name of the release>');
const program = resolve(checkout, 'dist/planedeck.js');
const release = join('test/released', name);
const LONG_NAME = 'research-protein-folding-simulation-europe-west-gpu-batch-01';
const CENTURY_SECONDS = 100 * 365 * 24 * 3600;

removeDirectory(release);
mkdirSync(join(release, 'sandbox'), { recursive: true });
const save = (file: string, value) => writeFileSync(join(release, file), `${JSON.stringify(value, null, 2)}\n`);
const saveLines = (file: string, lines: string[]) => writeFileSync(join(release, file), `${lines.join('\n')}\n`);
const until = (what: string, isSo) => waitUntil(what, isSo, { timeoutMs: 120_000 });
const cookieOf = (response) => /planedeck_login\w*=([^;]+)/.exec(response.headers.get('set-cookie'))[1];

// The sandbox keeps tokens that it finds, so these are plainly good for nothing else.
const directory = scratchDirectory();
const users = ['planedeck', 'platform-admin', 'acme-owner', 'auditor'];
const tokens = Object.fromEntries(users.map((user) => [user, `throwaway-token-of-${user}`]));
const ports = { apiServer: await freePort(), router: await freePort() };
writeFileSync(
  join(directory, 'state.json'),
  JSON.stringify({ version: 1, scenario: 'legacy', seeded: false, ports, tokens }),
);

const sandbox = await startSandbox('legacy', { directory, program });
const running = [sandbox.cli];
process.on('exit', () => running.forEach(({ child }) => child.kill()));
const api = sandbox.as('platform-admin');
async function ask(method: string, path: string, body?) {
  let reply;
  // A refusal may come from a cache that has yet to see the call before.
  await waitUntil(path, async () => (reply = await api.call(method, path, body)).status < 300, {
    timeoutMs: 10_000,
  }).catch(() => {
    throw new Error(`${method} ${path}: ${reply.text}`);
  });
  return reply.body;
}
const records = async (resource) =>
  (await sandbox.admin.list(resource, { labelSelector: 'planedeck.dev/record' })).items.map(
    ({ metadata: { namespace, name, labels, annotations }, data, spec, webhooks }) => ({
      kind: resource.kind,
      metadata: { namespace, name, labels, annotations },
      data,
      spec,
      webhooks,
    }),
  );

/** A journal as it was first seen at each step of each kind of run. */
const journals = new Map();
let freeze;
async function follow(id: string, isFarEnough) {
  await until(`the migration ${id}`, async () => {
    const record = (await records(kinds.CONFIG_MAPS)).find(({ metadata }) => metadata.name === `migration-${id}`);
    const { kind, phase, direction, steps } = JSON.parse(record.data.journal);
    const step = steps.find(({ state }) => state === 'running')?.name;
    const key = [kind, direction, phase, step].join();
    if (!journals.has(key)) journals.set(key, record);
    if (step === 'await-collector') [freeze] = await records(VALIDATING_WEBHOOKS);
    // Asking is what ends the wait for the operator.
    if (phase === 'AwaitingOperator') await api.get(`/migrations/${id}`);
    return isFarEnough(phase, step);
  });
  return id;
}
const succeeded = (phase) => phase === 'Succeeded';

console.log('A change of scope.');
await until('the legacy fleet', async () => (await ask('GET', '/control-planes?status=ready')).total === 4);
const assignments = { payments: 'acme', search: 'acme', [LONG_NAME]: 'globex', storefront: 'default' };
const scope = await follow(
  (await ask('POST', '/migrations', { assignments, operatorImage: 'example.com/operator:v0.0.15' })).id,
  succeeded,
);
const backup = await runCli(
  ['migrate', 'backup', join(release, 'backup.json'), '--kubeconfig', sandbox.kubeconfig],
  {},
  program,
);
if (backup.code !== 0) throw new Error(backup.stderr);

console.log('Destroyed and retained data, tenants and blueprints.');
for (const gone of ['payments', LONG_NAME, 'storefront']) {
  await ask('DELETE', cp(assignments[gone], gone));
  await until(`${gone} to go`, async () => (await api.get(cp(assignments[gone], gone))).status === 404);
}
const { fingerprint } = await ask('POST', '/tenants/acme/adopt', { quota: 10, dryRun: true });
await ask('POST', '/tenants/acme/adopt', { quota: 10, fingerprint });
await ask('POST', '/tenants', { name: 'shop', parent: 'acme', quota: 3 });
await ask('POST', '/tenants', { name: 'initech', owner: { kind: 'Group', name: 'initech-owners' } });
await ask('POST', '/tenants/shop/members', { kind: 'User', name: 'auditor', role: 'editor' });
const spec = {
  description: 'Two sizes.',
  controlPlane: { className: 'starter', labels: { team: 'shop' } },
  variants: [
    { name: 'small' },
    { name: 'staging', labels: { env: 'staging' }, registration: { mode: 'Shared', services: ['Controllers'] } },
  ],
  patches: [
    {
      name: 'keep-data',
      selector: { kind: 'ControlPlane', variants: ['stag*'] },
      jsonPatches: [{ op: 'add', path: '/spec/deletionPolicy', value: 'Retain' }],
    },
  ],
};
await ask('POST', '/cluster-blueprints', {
  name: 'standard',
  spec: { ...spec, namespaceSelector: { matchLabels: { tier: 'gold' } } },
});
await ask('POST', '/namespaces/acme/blueprints', { name: 'house', spec: { ...spec, shareWithDescendants: true } });
await ask('POST', cp('shop'), { name: 'till', blueprint: { kind: 'Blueprint', name: 'house', variant: 'staging' } });
await until('till', async () => (await api.get(cp('shop', 'till'))).body.ready);
for (let times = 0; times < 2; times++) await ask('GET', `${cp('shop', 'till')}/kubeconfig`);

console.log('Two logins.');
const cookies = { token: cookieOf(await apiAs(sandbox.url).post('/sign-in', { token: tokens['acme-owner'] })) };
const [pki, port] = [await ensurePki(join(directory, 'pki')), await freePort()];
const provider = await startProvider(pki, {
  groups: { ada: ['engineering'] },
  clients: { planedeck: `http://127.0.0.1:${port}` },
});
provider.tokenSeconds = CENTURY_SECONDS;
const oidc = [
  '--oidc-issuer',
  provider.url,
  '--oidc-client-id=planedeck',
  '--oidc-ca',
  pki.caFile,
  '--oidc-impersonate',
];
const serve = await startDashboard(
  ['serve', '--kubeconfig', sandbox.kubeconfig, '--port', String(port), ...oidc],
  { PLANEDECK_OIDC_CLIENT_SECRET: CLIENT_SECRET },
  program,
);
running.push(serve);
const begun = await apiAs(serve.url).get('/sign-in/oidc');
const callback = await signInAt(pki, new URL(begun.headers.get('location')), 'ada');
const challenge = begun.headers.get('set-cookie').split(';')[0];
cookies.singleSignOn = cookieOf(await fetch(callback, { headers: { cookie: challenge }, redirect: 'manual' }));
await serve.stop();
provider.stop();

console.log('A move that ends, and one that is killed.');
const moved = await follow((await ask('POST', `${cp('acme', 'search')}/move`, { namespace: 'globex' })).id, succeeded);
const kept = [...(await records(kinds.LEASES)), ...(await records(kinds.SECRETS))];
const killed = (await ask('POST', `${cp('shop', 'till')}/move`, { namespace: 'initech' })).id;
const lock = (await records(kinds.LEASES)).find(({ metadata }) => metadata.name === 'planedeck-migration');
await follow(killed, (_, step) =>
  ['recreate', 'claim', 'route', 'detach', 'remove', 'reattach', 'unpin'].includes(step),
);
await sandbox.cli.stop('SIGKILL');

const stored = [...kept.filter(({ metadata }) => metadata.name !== lock.metadata.name), lock, freeze].filter(
  ({ metadata }) => metadata.labels['planedeck.dev/record'] !== 'migration-chunk',
);
save('short-lived.json', JSON.parse(JSON.stringify(stored).replaceAll(`"${hostname()}_`, '"host_')));
saveLines(
  'journals.jsonl',
  [...journals.values()].map((record) => JSON.stringify(record)),
);
save('names.json', { cookies, migrations: { scope, moved, killed } });
save('sandbox/state.json', JSON.parse(readFileSync(join(directory, 'state.json'), 'utf8')));
save('sandbox/pki.json', readdirSync(join(directory, 'pki')));
writeFileSync(join(release, 'sandbox/etcd.json.br'), await packEtcd(directory));
removeDirectory(directory);

console.log('What the release itself makes of all that.');
const reopened = await startSandbox('legacy', { directory: await unpackSandbox(release), program });
running.push(reopened.cli);
const paths = [
  '/tenants',
  '/tenants/shop/members',
  '/activity',
  '/retained-data',
  '/blueprints',
  '/cluster-blueprints/standard',
  '/namespaces/acme/blueprints/house',
  `${cp('shop', 'till')}/blueprint`,
  ...[scope, moved].flatMap((id) => [`/migrations/${id}`, `/migrations/${id}/report`]),
];
const replies = {};
for (const path of paths) {
  const { status, text } = await reopened.as('platform-admin').get(path);
  if (status !== 200) throw new Error(`${path}: ${text}`);
  replies[path] = withoutPorts(text);
}
save('replies.json', replies);
save('openapi.json', (await reopened.as('platform-admin').get('/openapi.json')).body);
saveLines('metrics.txt', await metricLines(reopened));
await reopened.stop();
saveLines('commands.txt', await commandLines(program));
save('values.schema.json', JSON.parse(readFileSync(join(checkout, 'deploy/chart/values.schema.json'), 'utf8')));
process.exit();
