import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { CONFIG_MAPS, SECRETS } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { LOGIN_PREFIX } from '@/lib/sign-in/cli';
import { ORGANISATIONS } from '@/lib/tenants/organisation';
import { writeKubeconfig } from '@/server/kube/kubeconfig-file';
import { cp, refusal } from '../support/api';
import { CLI, removeDirectory, runCli, scratchDirectory } from '../support/cli';
import { clientFor, kubectl } from '../support/kube';

const VAULT = cp('acme', 'vault');
const DAY_MS = 86_400_000;

/** Puts a release's tokens, snapshots, jobs, deletions, Organisation and saved login to use in today's sandbox. */
export function testContents(release: string, sandboxOf, { renew, loginOf }) {
  const text = (...file: string[]) => readFileSync(join(release, ...file), 'utf8');
  const { jobs, namedToken, dashboard } = JSON.parse(text('names.json'));
  const records = text('records.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const api = () => sandboxOf().as('platform-admin');
  const get = async (path: string) => (await api().get(path)).body;
  /** The record as it last stood, or as it last stood in some state. */
  const recorded = (name: string, isWanted: (record) => boolean = () => true) =>
    structuredClone(records.findLast((each) => each.metadata.name.startsWith(name) && isWanted(each)));
  const journalOf = (record) => JSON.parse(record.data.journal);
  const here = (old: string) => old.replaceAll(new URL(dashboard).host, new URL(sandboxOf().url).host);
  const withDate = (json: string, field: string, time: number) =>
    json.replace(new RegExp(`(?<="${field}": ?")[^"]+`), new Date(time).toISOString());

  async function put({ kind, metadata, data }) {
    const resource = kind === 'Secret' ? SECRETS : CONFIG_MAPS;
    await sandboxOf().admin.delete(resource, metadata);
    await sandboxOf().admin.create(resource, { metadata, data });
  }

  /** Puts a token's record back, with a day left. */
  function putGrant(id: string) {
    const record = recorded(`access-${id}`);
    const grant = withDate(decodeURIComponent(atob(record.data.grant)), 'expiresAt', Date.now() + DAY_MS);
    return put({ ...record, data: { grant: btoa(encodeURIComponent(grant)) } });
  }

  /** Through the proxy, trusting only the certificate that the release made. */
  function inVault() {
    const cluster = { ...namedToken.cluster, server: here(namedToken.cluster.server) };
    return clientFor(writeKubeconfig({ cluster, user: { token: namedToken.token } }, 'vault', 'pipeline'));
  }
  const inBooks = (resource, name: string) => inVault().get(resource, { namespace: 'books', name });

  test("a control plane's protection, expiry and schedule", async () => {
    const { metadata } = await sandboxOf().admin.get(CONTROL_PLANES, { namespace: 'acme', name: 'vault' });
    const detail = await get(VAULT);
    expect(detail).toMatchObject({ protected: true, snapshotSchedule: { every: 7 * 86_400, keep: 3 } });
    expect(Date.parse(detail.expiresAt)).toBe(Date.parse(metadata.annotations['planedeck.dev/expires-at']));
  });

  test("a named token, and the proxy's certificate", async () => {
    await putGrant(namedToken.id);
    await expect.poll(() => inBooks(CONFIG_MAPS, 'ledger').catch(String)).toBeUndefined();
    const usage = recorded('usage-acme-vault');
    await put({ ...usage, data: { usage: withDate(usage.data.usage, 'until', Date.now() + DAY_MS) } });
    await expect.poll(async () => (await get(`${VAULT}/access`)).downloads).toHaveLength(1);
    const { items, downloads, credentials } = await get(`${VAULT}/access`);
    expect(items).toMatchObject([{ id: namedToken.id, name: 'pipeline', level: 'admin', user: 'platform-admin' }]);
    expect(credentials).toMatchObject([{ user: 'token:pipeline', namespace: 'books', name: 'clerk' }]);
    expect(downloads).toMatchObject([{ user: 'platform-admin' }]);
  });

  test('what was done through the proxy', async () => {
    const stored = JSON.parse(recorded('kubectl-activity-').data.entries);
    expect(stored.length).toBeGreaterThan(3);
    expect((await get('/activity?namespace=acme&source=kubectl&limit=200')).items.slice(-stored.length)).toMatchObject(
      stored,
    );
  });

  test('a restore that was killed, which is finished once its lock has run out', async () => {
    const killed = recorded(`restore-${jobs.restore}`, (each) =>
      journalOf(each).steps.some(({ name, state }) => name === 'restore' && state === 'running'),
    );
    const { metadata, spec } = recorded('contents-', (each) => each.spec?.holderIdentity);
    const clusterLock = { ...metadata, name: `contents-${journalOf(killed).clusterPath}` };
    await expect
      .poll(async () => (await get('/namespaces/acme/snapshots')).items.map(({ phase }) => phase))
      .not.toContain('Running');
    await renew({ metadata: clusterLock, spec }, Date.now() - DAY_MS);
    await put(killed);
    await expect.poll(async () => (await inBooks(CONFIG_MAPS, 'ledger'))?.data).toEqual({ balance: '42' });
    await expect.poll(() => get(`${VAULT}/restores/${jobs.restore}`)).toMatchObject({ phase: 'Succeeded' });
  });

  test('a snapshot, which is restored from its file with its key', async () => {
    await inVault().delete(SECRETS, { namespace: 'books', name: 'safe' });
    const { body } = await api().post(`${VAULT}/restores`, { snapshot: jobs.manual });
    await expect.poll(() => get(`${VAULT}/restores/${body.id}`)).toMatchObject({ phase: 'Succeeded', complete: true });
    expect((await inBooks(SECRETS, 'safe')).data).toEqual({ combination: btoa('1234') });
  });

  test('the last snapshot of a destroyed control plane, and the record of its deletion', async () => {
    const now = new Date().setMilliseconds(0);
    const snapshot = recorded(`snapshot-${jobs.lastSnapshot}`);
    await put({ ...snapshot, data: { journal: withDate(snapshot.data.journal, 'destroyedAt', now) } });
    await expect
      .poll(() => get(`/namespaces/acme/snapshots/${jobs.lastSnapshot}`))
      .toMatchObject({
        controlPlane: 'payments',
        complete: true,
        keptUntil: new Date(now + 30 * DAY_MS).toISOString().replace('.000', ''),
      });

    const deletion = recorded('deletion-', ({ data }) => JSON.parse(data.deletion).holder.name === 'payments');
    await put({ ...deletion, data: { deletion: withDate(deletion.data.deletion, 'deletedAt', now) } });
    await expect
      .poll(async () => (await get('/deleted-control-planes?name=payments')).items)
      .toMatchObject([{ namespace: 'acme', data: 'erased', deletedBy: 'platform-admin' }]);
    const preview = await api().post('/name-previews', { namespace: 'acme', name: 'other', clusterPath: 'payments' });
    expect(preview.body.problems).toMatchObject([{ blocking: true, message: expect.stringMatching(/never reused/) }]);
  });

  test('a deleted control plane, which is brought back with its labels and its data', async () => {
    const [{ id }] = (await get('/deleted-control-planes?name=storefront')).items;
    const { body } = await api().post(`/namespaces/default/deleted-control-planes/${id}/bring-back`);
    expect(body).toMatchObject({ clusterPath: 'storefront', labels: { env: 'prod' } });
    const download = () => api().get(`${cp('default', 'storefront')}/kubeconfig?endpoint=internal`);
    await expect.poll(async () => (await download()).status).toBe(200);
    const ledger = await clientFor((await download()).text).get(CONFIG_MAPS, { namespace: 'default', name: 'ledger' });
    expect(ledger.data).toEqual({ owner: 'storefront' });
  });

  test('a bulk change that was killed, which counts as running while its lock is renewed', async () => {
    const path = `/bulk-changes/${jobs.bulk}`;
    await put(recorded('bulk-change-'));
    expect(await get(path)).toMatchObject({ phase: 'Finished', items: [{ name: 'vault', outcome: 'done' }] });

    const vault = { namespace: 'acme', name: 'vault' };
    await sandboxOf().admin.patch(CONTROL_PLANES, vault, { metadata: { labels: { tier: null } } });
    await put(recorded('bulk-change-', (each) => journalOf(each).rows[0].outcome === 'pending'));
    const lock = recorded('bulk-lock-', ({ spec }) => spec?.holderIdentity);
    await renew(lock);
    expect(await get(path)).toMatchObject({ phase: 'Running' });
    await renew(lock, Date.now() - DAY_MS);
    expect(await get(path)).toMatchObject({ phase: 'Interrupted' });
    expect((await api().post(`${path}/resume`)).status).toBe(202);
    await expect.poll(() => get(path)).toMatchObject({ phase: 'Finished', items: [{ outcome: 'done' }] });
    expect((await sandboxOf().admin.get(CONTROL_PLANES, vault)).metadata.labels.tier).toBe('gold');
  });

  test('an Organisation, which still owns its tenants and the members that it declared', async () => {
    const { admin } = sandboxOf();
    const { spec } = await admin.get(ORGANISATIONS, { name: 'umbrella' });
    const members = async () => (await get('/tenants/umbrella-web/members')).items.map(({ name }) => name);
    expect(await members()).toContain('grace');
    Object.assign(spec.projects[0], { quota: 5, members: [] });
    await admin.patch(ORGANISATIONS, { name: 'umbrella' }, { spec });
    await expect.poll(members).toEqual(['umbrella-leads']);
    await expect.poll(() => get('/tenants/umbrella-web')).toMatchObject({ quota: 5 });
  });

  test('a founder, who gets no second organisation', async () => {
    const reply = await sandboxOf().as('auditor').post('/tenants', { name: 'second-lab' });
    expect([refusal(reply)[1], reply.body.error.message]).toEqual([
      'QuotaExceeded',
      expect.stringContaining('audit-lab'),
    ]);
  });

  test("the client's saved login, kubeconfig entry and token, until logout ends them", async () => {
    // The folder is named after the dashboard's URL, whose port is another today.
    const home = scratchDirectory();
    onTestFinished(() => removeDirectory(home));
    const folderOf = (url: string) => createHash('sha256').update(url).digest('hex').slice(0, 16);
    const [from, to] = [
      join('client/planedeck', folderOf(dashboard)),
      join(home, 'planedeck', folderOf(here(dashboard))),
    ];
    mkdirSync(to, { recursive: true });
    writeFileSync(join(home, 'planedeck/current.json'), here(text('client/planedeck/current.json')));
    for (const file of readdirSync(join(release, from)))
      writeFileSync(join(to, file), withDate(here(text(from, file)), 'expiresAt', Date.now() + DAY_MS));
    const kept = JSON.parse(text(from, 'acme+vault+admin.json'));
    await put(loginOf(JSON.parse(text(from, 'login.json')).token.slice(LOGIN_PREFIX.length)));
    await putGrant(kept.params.id);
    const tokens = async () => (await get(`${VAULT}/access`)).items.filter(({ user }) => user === 'acme-owner');
    await expect.poll(tokens).toMatchObject([{ id: kept.params.id }]);

    const env = { XDG_CONFIG_HOME: home };
    expect((await runCli(['list'], env)).stdout).toMatch(/acme +vault/);
    const kubeconfig = parse(here(text('client/kubeconfig')));
    const { exec } = kubeconfig.users[0].user;
    Object.assign(exec, { command: process.execPath, env: [{ name: 'XDG_CONFIG_HOME', value: home }] });
    exec.args[0] = CLI;
    expect(await kubectl(stringify(kubeconfig), ['get', 'namespace/books', '-oname'])).toEqual({
      ok: true,
      output: 'namespace/books\n',
    });
    expect((await tokens()).map(({ id }) => id)).toContain(kept.params.id);
    expect(await runCli(['logout'], env)).toMatchObject({ code: 0, stderr: '' });
    expect(await tokens()).toEqual([]);
  });
}
