import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import * as kinds from '@/lib/kube/resources';
import { ORGANISATIONS } from '@/lib/tenants/organisation';
import { waitUntil } from '@/server/process/timing';
import { ensurePki } from '@/server/sandbox/pki';
import { freePort } from '@/server/sandbox/ports';
import { apiAs, cp } from '../support/api';
import { removeDirectory, runCli, scratchDirectory, spawnCli, startDashboard } from '../support/cli';
import { kubectl } from '../support/kube';
import { CLIENT_SECRET, signInAt, startProvider } from '../support/provider';
import { startSandbox } from '../support/sandbox';
import { packEtcd, SANDBOX_FLAGS, unpackSandbox, withoutPorts } from './folder';
import { kindOf, kindsDefinedIn, portable, watchRecords } from './records';
import { commandLines, helpOfBuild, metricLines } from './surface';

/* Has a released build write one of everything that it stores. See README.md. */

const [checkout, name] = process.argv.slice(2);
if (!name) throw new Error('Usage: node scripts/record-release.js <built checkout> <name of the release>');
const program = resolve(checkout, 'dist/planedeck.js');
const release = join('test/released', name);
const LONG_NAME = 'research-protein-folding-simulation-europe-west-gpu-batch-01';
const DAY_SECONDS = 24 * 3600;
const CENTURY_SECONDS = 100 * 365 * DAY_SECONDS;

removeDirectory(release);
mkdirSync(join(release, 'sandbox'), { recursive: true });
const save = (file: string, value) => writeFileSync(join(release, file), `${JSON.stringify(value, null, 2)}\n`);
const saveLines = (file: string, lines: string[]) => writeFileSync(join(release, file), `${lines.join('\n')}\n`);
const withoutHost = (value) => JSON.parse(JSON.stringify(value).replaceAll(`"${hostname()}_`, '"host_'));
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

const sandbox = await startSandbox('legacy', { directory, program, args: SANDBOX_FLAGS });
const running = [sandbox.cli];
process.on('exit', () => running.forEach(({ child }) => child.kill()));
const api = sandbox.as('platform-admin');
const watching = new AbortController();
const states = watchRecords(sandbox.admin, watching.signal);
async function ask(method: string, path: string, body?, as = api) {
  let reply;
  // A refusal may come from a cache that has yet to see the call before.
  await waitUntil(path, async () => (reply = await as.call(method, path, body)).status < 300, {
    timeoutMs: 10_000,
  }).catch(() => {
    throw new Error(`${method} ${path}: ${reply.text}`);
  });
  return reply.body;
}
const records = async (resource) =>
  (await sandbox.admin.list(resource, { labelSelector: 'planedeck.dev/record' })).items.map((record) =>
    portable(resource, record),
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

/** Starts a snapshot, a restore or a bulk change, and resolves to its id once it has ended well. */
async function job(path: string, body, list = path) {
  const { id } = await ask('POST', path, body);
  await until(path, async () => ['Succeeded', 'Finished'].includes((await ask('GET', `${list}/${id}`)).phase));
  return id;
}
const snapshot = (namespace: string, name: string, purpose: string) =>
  job(`${cp(namespace, name)}/snapshots`, { purpose }, `/namespaces/${namespace}/snapshots`);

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
const lastSnapshot = await snapshot('acme', 'payments', 'last');
for (const gone of ['payments', LONG_NAME, 'storefront']) {
  await ask('DELETE', cp(assignments[gone], gone) + (gone === LONG_NAME ? '?eraseSnapshots=true' : ''));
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

console.log('An Organisation, and one made by self-service.');
const organisation = {
  quota: 6,
  displayName: 'Umbrella',
  contact: 'umbrella@example.com',
  costCentre: 'CC-7',
  members: [{ kind: 'Group', name: 'umbrella-leads', role: 'owner' }],
  projects: [
    { name: 'umbrella-web', quota: 4, members: [{ kind: 'User', name: 'grace', role: 'editor' }] },
    { name: 'umbrella-docs', parent: 'umbrella-web', quota: 1 },
  ],
};
await sandbox.admin.create(ORGANISATIONS, { metadata: { name: 'umbrella' }, spec: organisation });
await until('the Organisation', async () =>
  (await sandbox.admin.get(ORGANISATIONS, { name: 'umbrella' })).status?.conditions.some(
    ({ type, status }) => type === 'Ready' && status === 'True',
  ),
);
await ask('POST', '/tenants', { name: 'audit-lab' }, sandbox.as('auditor'));
// A project that changes its organisation takes a proposal in two records, and a deleted one is remembered.
for (const name of ['wanderer', 'closed']) await ask('POST', '/tenants', { name, parent: 'acme' });
const reparenting = await ask('POST', '/tenants/wanderer/adopt', { parent: 'initech', dryRun: true });
await ask('POST', '/tenants/wanderer/adopt', { parent: 'initech', fingerprint: reparenting.fingerprint });
await ask('DELETE', '/tenants/closed');

console.log('Tokens, snapshots, restores and a bulk change.');
const vault = cp('acme', 'vault');
await ask('POST', cp('acme'), { name: 'vault', className: 'starter', expiresIn: 30 * DAY_SECONDS });
await until('vault', async () => (await api.get(vault)).body.ready);
await ask('PUT', `${vault}/protection`);
await ask('GET', `${vault}/kubeconfig`);
const named = await ask('POST', `${vault}/access`, { level: 'admin', name: 'pipeline' });
async function inVault(line: string) {
  const { ok, output } = await kubectl(named.kubeconfig, line.split(' '));
  if (!ok) throw new Error(output);
}
await inVault('create namespace books');
await inVault('create configmap ledger -n books --from-literal=balance=42');
await inVault('create secret generic safe -n books --from-literal=combination=1234');
await inVault('create serviceaccount clerk -n books');
await inVault('create token clerk -n books');
const manual = await snapshot('acme', 'vault', 'manual');
await inVault('delete configmap ledger -n books');
const preview = await job(`${vault}/restores`, { snapshot: manual, dryRun: true });
const restore = await job(`${vault}/restores`, { snapshot: manual, namespaces: ['books'], prune: true });
// So that only the snapshot's file holds them.
await inVault('delete configmap/ledger secret/safe -n books');
await ask('PATCH', vault, { snapshotSchedule: { every: 7 * DAY_SECONDS, keep: 3 } });
await until('the scheduled snapshot', async () =>
  (await ask('GET', '/namespaces/acme/snapshots')).items.some(
    ({ purpose, phase }) => purpose === 'scheduled' && succeeded(phase),
  ),
);
const action = { type: 'label', labels: { tier: 'gold' } };
const { targets } = await ask('POST', '/bulk-previews', {
  action,
  controlPlanes: [{ namespace: 'acme', name: 'vault' }],
});
const bulk = await job('/bulk-changes', { action, targets });

console.log("The client's saved login.");
const home = scratchDirectory();
const env = { XDG_CONFIG_HOME: home, KUBECONFIG: join(home, 'kubeconfig') };
const login = spawnCli(['login', sandbox.url], env, program);
await until("the client's link", () => /cli=\S+\n/.test(login.stderr));
const browser = await apiAs(sandbox.url).post('/sign-in', { token: tokens['acme-owner'] });
const Cookie = browser.headers.get('set-cookie').split(';')[0];
const link = { cli: /cli=(\S+)/.exec(login.stderr)[1] };
await fetch((await apiAs(sandbox.url).call('POST', '/sign-in/cli', link, { Cookie })).body.next, {
  redirect: 'manual',
});
await login.exited;
const added = await runCli(['kubeconfig', 'acme/vault'], env, program);
if (added.code !== 0) throw new Error(login.stderr + added.stderr);
cpSync(join(home, 'planedeck'), join(release, 'client/planedeck'), { recursive: true });
// The entry names Node and the program by their paths on this machine.
const entry = readFileSync(env.KUBECONFIG, 'utf8');
writeFileSync(
  join(release, 'client/kubeconfig'),
  entry.replace(process.execPath, '/usr/bin/node').replace(program, '/opt/planedeck.js'),
);
removeDirectory(home);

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
  // Without consent, the provider gives no refresh token.
  '--oidc-auth-param=prompt=consent',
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
const kept = [...(await records(kinds.LEASES)), ...(await records(kinds.SECRETS))].filter(
  (record) =>
    ['leader', 'login'].includes(kindOf(record)) ||
    (kindOf(record) === 'lock' && record.spec.holderIdentity === 'shop/till'),
);
await until('the use of the proxy to be stored', async () =>
  (await records(kinds.CONFIG_MAPS)).some(({ data }) => data.usage?.includes('clerk')),
);
const latest = [...(await records(kinds.CONFIG_MAPS)), ...(await records(kinds.SECRETS))].filter(
  (record) => !['migration', 'migration-chunk', 'login'].includes(kindOf(record)),
);
// Time would remove these from the sandbox, sooner or later. The test puts them back with new dates.
const isAgeing = (record) =>
  ['access', 'bulk-change'].includes(kindOf(record)) ||
  [`snapshot-${lastSnapshot}`, `restore-${preview}`].includes(record.metadata.name) ||
  JSON.parse(record.data.deletion ?? '{}').deletionPolicy === 'Destroy';
for (const { kind, metadata } of latest.filter(isAgeing))
  await sandbox.admin.delete(kind === 'Secret' ? kinds.SECRETS : kinds.CONFIG_MAPS, metadata);
const killed = (await ask('POST', `${cp('shop', 'till')}/move`, { namespace: 'initech' })).id;
const lock = (await records(kinds.LEASES)).find(({ metadata }) => metadata.name === 'planedeck-migration');
await follow(killed, (_, step) =>
  ['recreate', 'claim', 'route', 'detach', 'remove', 'reattach', 'unpin'].includes(step),
);
await sandbox.cli.stop('SIGKILL');
watching.abort();

save('short-lived.json', withoutHost([...kept, lock, freeze]));
const everyRecord = withoutHost([...states.values(), freeze, ...latest]);
const missing = kindsDefinedIn(checkout).filter((kind) => !everyRecord.some((record) => kindOf(record) === kind));
if (missing.length > 0) throw new Error(`Nothing here makes the release write these records: ${missing.join(', ')}.`);
saveLines(
  'records.jsonl',
  everyRecord.map((record) => JSON.stringify(record)),
);
saveLines(
  'journals.jsonl',
  [...journals.values()].map((record) => JSON.stringify(record)),
);
save('names.json', {
  cookies,
  migrations: { scope, moved, killed },
  jobs: { manual, lastSnapshot, preview, restore, bulk },
  dashboard: sandbox.url,
  namedToken: { id: named.id, token: named.token, cluster: named.cluster },
});
cpSync(join(directory, 'snapshots'), join(release, 'sandbox/snapshots'), { recursive: true });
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
  ...['acme', 'shop', 'umbrella'].map((namespace) => `/activity?namespace=${namespace}&source=planedeck&limit=200`),
  '/retained-data',
  '/blueprints',
  '/cluster-blueprints/standard',
  '/namespaces/acme/blueprints/house',
  `${cp('shop', 'till')}/blueprint`,
  '/tenants/umbrella-web/members',
  '/deleted-control-planes?name=storefront',
  `/namespaces/acme/snapshots/${manual}`,
  `${vault}/restores/${restore}`,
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
saveLines('commands.txt', await commandLines(helpOfBuild(program)));
save('values.schema.json', JSON.parse(readFileSync(join(checkout, 'deploy/chart/values.schema.json'), 'utf8')));
process.exit();
