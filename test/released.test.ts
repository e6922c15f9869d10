import { CONFIG_MAPS, LEASES, NAMESPACES, SECRETS } from '@/lib/kube/resources';
import { readBackup } from '@/lib/migration/backup';
import { readJournal } from '@/lib/migration/journal';
import { readRecord, recordsOf, STATE_NAMESPACE } from '@/lib/state';
import { recordOfOrganisation, StoredTree, TENANTS_FORMAT, VERSION_1_RECORD } from '@/lib/tenants/record';
import { LOGIN_FORMAT, loginId, unseal } from '@/server/sign-in/logins';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { testContents } from './released/contents';
import { SANDBOX_FLAGS, unpackSandbox, withoutPorts } from './released/folder';
import { callLosses, commandLines, helpOfSource, linesLost, metricLines, schemaLosses } from './released/surface';
import { apiAs, cp } from './support/api';
import { CHART } from './support/chart';
import { runCli, spawnCli } from './support/cli';
import { clientFor } from './support/kube';
import { startSandbox } from './support/sandbox';

/* Today's build opens what each release wrote, and still offers all that it did. See released/README.md. */

const RELEASES = join(import.meta.dirname, 'released');
const releases = readdirSync(RELEASES, { withFileTypes: true }).filter((entry) => entry.isDirectory());
/** Fields of a reply that come from etcd, the operator or today's wording, and not from a record. */
const UNSTORED = ['resourceVersion', 'health', 'title'];

describe.each(releases.map(({ name }) => name))('what %s', (release) => {
  const path = (file: string) => join(RELEASES, release, file);
  const text = (file: string) => readFileSync(path(file), 'utf8');
  const json = (file: string) => JSON.parse(text(file));
  const lines = (file: string) => text(file).trim().split('\n');
  const { cookies, migrations } = json('names.json');
  let sandbox, api;

  const shortLived = (name: string) => json('short-lived.json').find(({ metadata }) => metadata.name.startsWith(name));
  const migration = async (id: string) => (await api.get(`/migrations/${id}`)).body;

  /** Puts a recorded Lease in place, as if its holder had renewed it just now, or at that time. */
  async function renew({ metadata, spec }, at = Date.now()) {
    const lease = { metadata, spec: { ...spec, renewTime: new Date(at).toISOString().replace('Z', '000Z') } };
    return (await sandbox.admin.get(LEASES, metadata))
      ? sandbox.admin.patch(LEASES, metadata, lease)
      : sandbox.admin.create(LEASES, lease);
  }

  /** A recorded login, with an hour left. */
  function loginOf(cookie: string) {
    const secret = shortLived(`login-${loginId(cookie)}`);
    secret.metadata.annotations['planedeck.dev/expires-at'] = new Date(Date.now() + 3_600_000).toISOString();
    return secret;
  }

  beforeAll(async () => {
    const directory = await unpackSandbox(join(RELEASES, release));
    sandbox = await startSandbox('legacy', { directory, args: [...SANDBOX_FLAGS, '--activity-retention=3650d'] });
    api = sandbox.as('platform-admin');
  });
  afterAll(() => sandbox?.stop());

  describe('offered is still there:', () => {
    test('calls and their parameters', async () => {
      expect(callLosses(json('openapi.json'), (await api.get('/openapi.json')).body)).toEqual([]);
    });

    test('commands, flags and variables', async () => {
      expect(linesLost(lines('commands.txt'), await commandLines(helpOfSource))).toEqual([]);
    });

    test('metrics and their labels', async () => {
      expect(linesLost(lines('metrics.txt'), await metricLines(sandbox))).toEqual([]);
    });

    test('chart values', () => {
      const today = JSON.parse(readFileSync(join(CHART, 'values.schema.json'), 'utf8'));
      expect(schemaLosses(json('values.schema.json'), today)).toEqual([]);
    });
  });

  describe('stored is read whole:', () => {
    test("a sandbox's users, certificates and data", async () => {
      expect(json('sandbox/state.json').tokens).toMatchObject(sandbox.tokens);
      expect(readdirSync(join(sandbox.directory, 'pki'))).toEqual(expect.arrayContaining(json('sandbox/pki.json')));
      const download = () => api.get(`${cp('globex', 'search')}/kubeconfig`);
      await expect.poll(async () => (await download()).status).toBe(200);
      const ledger = await clientFor((await download()).text).get(CONFIG_MAPS, {
        namespace: 'default',
        name: 'ledger',
      });
      expect(ledger.data).toEqual({ owner: 'search' });
    });

    test.each(Object.entries(json('replies.json')))('GET %s says what it said', async (call, reply) => {
      const stored = JSON.parse(JSON.stringify(reply, (key, value) => (UNSTORED.includes(key) ? undefined : value)));
      const today = withoutPorts((await api.get(call)).text);
      if (call.startsWith('/activity')) {
        // Other tests add to the activity, which is newest first.
        today.items = today.items.slice(-stored.items.length);
        // No record stores an order between two tenants' entries of the same millisecond.
        for (const { items } of [today, stored])
          items.sort((a, b) => (a.at === b.at ? a.namespace.localeCompare(b.namespace) : 0));
      }
      expect(today).toMatchObject(stored);
    });

    test('the records of tenants, which end up as one for each organisation', async () => {
      const root = () => sandbox.admin.get(CONFIG_MAPS, { namespace: STATE_NAMESPACE, name: VERSION_1_RECORD });
      await expect.poll(async () => JSON.parse((await root())?.data.tenants ?? '[]')).toEqual([]);
      const tree = new StoredTree();
      for (const record of (await sandbox.admin.list(CONFIG_MAPS, recordsOf(TENANTS_FORMAT))).items)
        tree.records.set(record);
      const stored = json('replies.json')['/tenants'].items;
      expect(stored.length).toBeGreaterThan(1);
      for (const { name, parent, quota } of stored) {
        expect([tree.get(name).parent, tree.get(name).quota ?? null]).toEqual([parent, quota]);
        expect(tree.recordsNaming(name)).toEqual([recordOfOrganisation(tree.organisationOf(name))]);
      }
    });

    test('claims, which keep held and retained paths closed', async () => {
      expect((await api.get(cp('globex', 'search'))).body).toMatchObject({
        clusterPath: 'search-v2',
        holdsClaim: true,
      });
      const codeFor = async (clusterPath) =>
        (await api.post('/name-previews', { namespace: 'acme', name: 'other', clusterPath })).body.problems[0]?.code;
      expect([await codeFor('storefront'), await codeFor('unclaimed')]).toEqual(['ClusterPathClaimed', undefined]);
    });

    // The first release had none of these.
    if (existsSync(path('records.jsonl'))) testContents(path(''), () => sandbox, { renew, loginOf });

    test("a token's login", async () => {
      const { metadata, data } = loginOf(cookies.token);
      await sandbox.admin.delete(SECRETS, metadata);
      await sandbox.admin.create(SECRETS, { metadata, data });
      const Cookie = `planedeck_login_${new URL(sandbox.url).port}=${cookies.token}`;
      expect((await apiAs(sandbox.url).call('GET', '/session', undefined, { Cookie })).body.user).toBe('acme-owner');
    });

    test('a login of single sign-on', () => {
      const secret = loginOf(cookies.singleSignOn);
      expect(unseal(cookies.singleSignOn, { ...secret, content: readRecord(LOGIN_FORMAT, secret) })).toMatchObject({
        grant: {
          subject: 'ada',
          expiresAt: expect.any(Number),
          renewAt: expect.any(Number),
          refreshToken: expect.any(String),
          identity: { username: 'ada@example.com', groups: ['engineering'] },
        },
      });
    });

    test('a journal at each step', () => {
      for (const record of lines('journals.jsonl').map((line) => JSON.parse(line)))
        expect(readJournal(record)).toMatchObject(JSON.parse(record.data.journal));
    });

    test('a backup, in chunks and as a file', async () => {
      expect((await api.get(`/migrations/${migrations.scope}/backup`)).text).toBe(text('backup.json'));
      expect(readBackup(text('backup.json'))).toEqual(json('backup.json').backup);
    });

    test('a move that was killed, which is left alone while its lock is renewed, and is then finished', async () => {
      await expect.poll(() => migration(migrations.killed)).toMatchObject({ kind: 'move', phase: 'Interrupted' });
      const resume = ['migrate', 'run', '--yes', '--kubeconfig', sandbox.kubeconfig];
      const lock = shortLived('planedeck-migration');
      await renew(lock);
      const refused = spawnCli(resume);
      await expect.poll(async () => (await renew(lock)) && refused.stderr).toContain('Another migration is running');
      await sandbox.admin.delete(LEASES, lock.metadata);

      const resumed = await runCli(resume);
      expect(resumed.code, resumed.stdout + resumed.stderr).toBe(0);
      await expect.poll(() => migration(migrations.killed)).toMatchObject({ phase: 'Succeeded' });
      expect((await api.get(cp('initech', 'till'))).body).toMatchObject({ ready: true, holdsClaim: true });
      expect((await api.get(cp('shop', 'till'))).status).toBe(404);
    });

    test('a move that had ended, which can be rolled back', async () => {
      const reply = await api.post(`/migrations/${migrations.moved}/rollback`);
      expect(reply.status, reply.text).toBe(202);
      await expect
        .poll(() => migration(migrations.moved).then(({ phase, error }) => error ?? phase))
        .toBe('RolledBack');
      await expect
        .poll(async () => (await api.get(cp('acme', 'search'))).body)
        .toMatchObject({ clusterPath: 'search-v2', holdsClaim: true });
    });

    // The killed move has freed the name, and left the management namespace.
    test('the lock of a create that is under way', async () => {
      const lock = shortLived('lock-');
      delete lock.metadata.annotations['planedeck.dev/settled'];
      await sandbox.admin.delete(NAMESPACES, { name: 'kplane-cp-shop-till' });
      const create = async () => (await renew(lock)) && (await api.post(cp('shop'), { name: 'till' })).text;
      await expect.poll(create).toMatch(/Another create of .*till.* is under way/);
    });

    test("the leader's Lease, which is waited out", async () => {
      const { spec } = await renew(shortLived('planedeck-leader'));
      const now = async () =>
        (await sandbox.admin.get(LEASES, { namespace: STATE_NAMESPACE, name: 'planedeck-leader' })).spec;
      await expect.poll(async () => (await now()).holderIdentity).not.toBe(spec.holderIdentity);
      expect(Date.parse((await now()).renewTime) - Date.parse(spec.renewTime)).toBeGreaterThan(
        spec.leaseDurationSeconds * 1000,
      );
    });
  });
});
