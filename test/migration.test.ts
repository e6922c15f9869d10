import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ActivityRecords } from '@/server/cluster/activity-log';
import { claimRef, readClaim } from '@/lib/claims/claim';
import { NAME_LABEL, OPERATOR_LEASE } from '@/lib/kplane';
import * as kinds from '@/lib/kube/resources';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { runAsLeader } from '@/server/kube/lease';
import { FREEZE_NAME } from '@/server/migration/freeze';
import { start } from '@/server/migration/launch';
import { backupPrefix, readBlob, writeBlob } from '@/server/migration/storage';
import { propose, refusalToCreate } from '@/server/migration/propose';
import { operatorDeployment } from '@/server/sandbox/operator/operator';
import { refusal } from './support/api';
import { kubectl, REFERENCE, referenceCrds } from './support/kube';
import * as legacy from './support/legacy';
import { readyStatus, TOKEN_EXPIRY } from './support/legacy-fleet';

const { ASSIGNMENTS, NEW_IMAGE, OLD_IMAGE, expectSuccess, list } = legacy;
const operator = operatorDeployment.metadata;

// The tests run in order, and follow one cluster through its migration and back.
describe(`a legacy cluster on ${REFERENCE ? "kplane's own" : "Planedeck's"} CRDs, with an extra field`, () => {
  let cluster, admin, api, dashboard, before, id, backupFile, backupText;
  const run = (...args) => cluster.migrate(['run', '--yes', '--mapping', cluster.mapping, ...args]);
  const deleteBackup = () => api.call('DELETE', `/migrations/${id}/backup`);
  const records = async () => {
    const all = await Promise.all(
      [kinds.CONFIG_MAPS, kinds.SECRETS, kinds.LEASES].map((kind) => list(admin, kind, { namespace: STATE_NAMESPACE })),
    );
    // The leader writes the history of access in its own time.
    return all.flat().flatMap(({ metadata: { name } }) => (name.startsWith('access-history-') ? [] : name));
  };

  beforeAll(async () => {
    cluster = await legacy.startLegacyCluster(
      REFERENCE
        ? {
            crds: legacy.crdsWithExtraField(referenceCrds('kplane-crds/cluster')),
            gatewayCrds: referenceCrds('gateway-crds').filter(({ spec }) =>
              /^(gateway|httproute|referencegrant|backendtlspolic)/.test(spec.names.plural),
            ),
          }
        : {},
    );
    admin = cluster.admin;
    before = await cluster.state();
  });
  afterAll(() => cluster?.stop());

  test('plan writes nothing, and nothing runs without a destination or a yes', async () => {
    const plan = await cluster.migrate(['plan', '--json', '--mapping', cluster.mapping]);
    expectSuccess(plan);
    expect(JSON.parse(plan.stdout).warnings.map(({ code }) => code)).toEqual(
      expect.arrayContaining([
        'HiddenFromCli',
        'Unreferenced',
        'OperatorLeftStopped',
        'SecretNoLongerRenewed',
        'OwnerDropped',
      ]),
    );
    expect(await cluster.migrate(['run', '--yes'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--mapping'),
    });
    expect(await cluster.migrate(['run', '--default-namespace', 'acme'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--yes'),
    });
    const qualified = await cluster.migrate(['plan', '--naming', 'qualified', '--mapping', cluster.mapping]);
    expect([plan.stdout, qualified.stdout]).toEqual([
      expect.stringContaining('kplane-cp-research-protein'),
      expect.stringContaining('kplane-cp-globex-research-protein'),
    ]);
    expect(await run('--operator-image', OLD_IMAGE)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('OldOperatorImage'),
    });

    const file = join(cluster.directory, 'typo.csv');
    writeFileSync(file, 'name,namespace\npayments,acme\nserch,acme\n');
    expect((await cluster.migrate(['plan', '--mapping', file])).stderr).toMatch(/Line 3: .*"serch"/);
    expect(await records()).toEqual([]);
    expect(await cluster.state()).toEqual(before);
  });

  test("Secrets that would outgrow the operator's memory block the plan, and the remedy lifts that", async () => {
    const kubeconfig = readFileSync(cluster.kubeconfigs.admin, 'utf8');
    const blockers = async () =>
      (await propose({ client: admin, naming: {} }, { kind: 'scope', assignments: ASSIGNMENTS })).plan.blockers;
    const { spec } = await admin.get(kinds.DEPLOYMENTS, operator);
    const limited = structuredClone(spec);
    limited.template.spec.containers[0].resources = { limits: { memory: '72Mi' } };
    await admin.patch(kinds.DEPLOYMENTS, operator, { spec: limited });
    expect(await blockers()).toEqual([]);

    const data = { value: randomBytes(1_000_000).toString('base64') };
    const large = ['a', 'b', 'c'].map((name) => ({ metadata: { namespace: 'acme', name }, data }));
    for (const secret of large) await admin.create(kinds.SECRETS, secret);
    const [{ code, remedy }] = await blockers();
    expect(code).toBe('OperatorMemory');
    expect(await kubectl(kubeconfig, /"kubectl (.*)"/.exec(remedy)[1].split(' '))).toMatchObject({ ok: true });
    expect(await blockers()).toEqual([]);

    for (const { metadata } of large) await admin.delete(kinds.SECRETS, metadata);
    await admin.patch(kinds.DEPLOYMENTS, operator, { spec });
  });

  test('an operator that goes on renewing its Lease stops the run, and everything is put back', async () => {
    const life = new AbortController();
    const lease = { namespace: operator.namespace, name: OPERATOR_LEASE };
    const leading = runAsLeader(admin, lease, life.signal, () => undefined);
    const result = await run().finally(() => life.abort());
    await leading;
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('still being renewed') });
    expect((await cluster.journal()).phase).toBe('RolledBack');
    expect(await new ActivityRecords(admin, 'planedeck').read(undefined)).toMatchObject([
      { user: 'admin', action: 'started a migration', request: 'planedeck migrate run' },
    ]);
    expect(await cluster.state()).toEqual(before);
  });

  test('an object that the schema would now refuse stops the run before anything is deleted', async () => {
    const crd = { name: kinds.qualifiedName(ENDPOINTS) };
    const { versions } = (await admin.get(kinds.CRDS, crd)).spec;
    const stricter = structuredClone(versions);
    stricter[0].schema.openAPIV3Schema.properties.spec.properties.endpoint.pattern = '^https://(shared|kplane|probe)';
    await admin.patch(kinds.CRDS, crd, { spec: { versions: stricter } });
    const result = await run();
    await admin.patch(kinds.CRDS, crd, { spec: { versions } });
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('retired could not be created again') });
    expect(await cluster.state()).toEqual(before);
  });

  test('what changes between the dry runs and the freeze is checked again, before anything is deleted', async () => {
    /** Migrates, and makes the change just before the freeze. `tried` has the dry runs that came after it. */
    async function runAcross(change) {
      const client = cluster.clientOf('admin');
      const send = client.request.bind(client);
      let tried;
      client.request = async (call) => {
        if (!tried && call.method === 'PATCH' && call.path.endsWith(FREEZE_NAME)) tried = await change().then(() => []);
        if (call.query?.dryRun && call.body.kind !== 'ConfigMap') tried?.push(call.body.metadata.name);
        return send(call);
      };
      const driver = { client, username: 'admin', naming: {}, record() {}, signal: new AbortController().signal };
      const request = { kind: 'scope', assignments: ASSIGNMENTS };
      const { phase, error } = await (await start(driver, request, await propose(driver, request))).ended;
      expect(phase).toBe('RolledBack');
      return { error, tried };
    }
    const edit = (metadata) => admin.patch(ENDPOINTS, { name: 'retired' }, { metadata });
    const finalizers = ['example.com/forbidden'];
    const metadata = { name: 'no-finalizers' };
    const [policies, bindings] = [
      ['ValidatingAdmissionPolicy', 'validatingadmissionpolicies'],
      ['ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings'],
    ].map(([kind, plural]) => kinds.resource('admissionregistration.k8s.io/v1', kind, plural));
    const refusalOfFinalizer = () =>
      refusalToCreate(admin, { kind: ENDPOINTS.kind, metadata: { name: 'trial', finalizers }, spec: {} });
    const refused = expect.stringMatching(/retired could not be created again.*no-finalizers/);

    await edit({ finalizers });
    const acrossPolicy = await runAcross(async () => {
      const rule = { apiGroups: ['*'], apiVersions: ['*'], resources: [ENDPOINTS.plural], operations: ['CREATE'] };
      const validations = [{ expression: '!has(object.metadata.finalizers)' }];
      await admin.create(policies, { metadata, spec: { matchConstraints: { resourceRules: [rule] }, validations } });
      await admin.create(bindings, { metadata, spec: { policyName: metadata.name, validationActions: ['Deny'] } });
      await expect.poll(refusalOfFinalizer).toContain(metadata.name);
    });
    expect(acrossPolicy).toEqual({ error: refused, tried: expect.arrayContaining(['retired', 'payments']) });

    await edit({ finalizers: null });
    expect(await runAcross(() => edit({ finalizers }))).toEqual({ error: refused, tried: ['retired'] });
    await edit({ finalizers: null });
    for (const kind of [bindings, policies]) await admin.delete(kind, metadata);

    expect((await runAcross(() => edit({ labels: { late: 'edit' } }))).error).toContain('changed since the plan');
    await edit({ labels: null });
    expect(await cluster.state()).toEqual(before);
  });

  test('a document larger than an object is stored in chunks, and damage to one is noticed', async () => {
    const text = Array.from({ length: 100_000 }, () => crypto.randomUUID()).join();
    const ref = await writeBlob(admin, 'large', text);
    expect(ref.chunks).toBeGreaterThan(2);
    expect(await readBlob(admin, ref)).toBe(text);
    await admin.patch(
      kinds.SECRETS,
      { namespace: STATE_NAMESPACE, name: `${ref.name}-1` },
      { data: { chunk: 'AAAA' } },
    );
    await expect(readBlob(admin, ref)).rejects.toThrow('altered');
  });

  test('the API is for platform admins, and names what blocks a run', async () => {
    dashboard = await cluster.serve();
    api = dashboard.as('admin');
    const body = { assignments: ASSIGNMENTS };
    for (const path of ['/migrations', '/migrations/inventory', '/migrations/x', '/migrations/x/backup']) {
      expect((await dashboard.as('alice').get(path)).status, path).toBe(403);
    }
    expect((await dashboard.as('alice').post('/migrations', { ...body, dryRun: true })).status).toBe(403);
    expect(refusal(await api.post('/migrations', { defaultNamespace: 'Not_valid' }))).toEqual([
      422,
      'Invalid',
      'defaultNamespace',
    ]);
    expect(refusal(await api.post('/migrations', { ...body, fingerprint: 'stale' }))).toEqual([
      409,
      'MigrationBlocked',
      undefined,
    ]);

    await admin.patch(kinds.DEPLOYMENTS, operator, {
      metadata: { annotations: { 'argocd.argoproj.io/tracking-id': 'x' } },
    });
    before = await cluster.state();
    const blocked = await api.post('/migrations', { assignments: { payments: 'acme' } });
    expect([blocked.status, blocked.body.phase]).toEqual([409, 'Planned']);
    expect(blocked.body.blockers.map(({ code }) => code)).toEqual(['Unassigned', 'GitOpsManaged']);
    expect(await cluster.state()).toEqual(before);
  });

  test('while it runs, others cannot write or start another, and everyone is told', async () => {
    const started = await api.post('/migrations', { assignments: ASSIGNMENTS, acknowledge: ['GitOpsManaged'] });
    expect(started.status, started.text).toBe(202);
    id = started.body.id;
    const step = async (name) =>
      (await api.get(`/migrations/${id}`)).body.steps.find((each) => each.name === name).state;
    await expect.poll(() => step('recreate')).toBe('done');

    const intruder = { metadata: { namespace: 'acme', name: 'intruder' }, spec: {} };
    // Together, since the migration goes on meanwhile.
    const [created, second, session] = await Promise.all([
      api.post('/namespaces/acme/control-planes', { name: 'intruder' }),
      api.post('/migrations', { defaultNamespace: 'acme' }),
      dashboard.as('alice').get('/session'),
      expect(cluster.clientOf('second').create(CONTROL_PLANES, intruder)).rejects.toThrow('frozen.migration'),
    ]);
    expect([created.body.error.code, second.body.error.code]).toEqual(['MigrationInProgress', 'MigrationInProgress']);
    expect(session.body.migration).toMatchObject({ id, phase: 'Running' });
  });

  test('it ends with everything intact, and awaits an operator that does not come', async () => {
    await expect
      .poll(async () => (await api.get(`/migrations/${id}`)).body, { timeout: 120_000, interval: 500 })
      .toMatchObject({
        phase: 'AwaitingOperator',
        awaiting: { count: 4, earliestTokenExpiry: TOKEN_EXPIRY },
        history: [
          { by: 'admin', action: 'started' },
          { by: 'admin', action: 'acknowledged GitOpsManaged' },
        ],
        notes: [expect.stringContaining('kubectl api-resources'), expect.stringContaining('left stopped')],
      });
    expect(await cluster.state()).toEqual(legacy.migratedState(before));
    expect(readClaim(await admin.get(kinds.CONFIG_MAPS, claimRef('search-v2'))).holder).toMatchObject({
      namespace: 'acme',
      name: 'search',
    });

    const { comparisons } = (await api.get(`/migrations/${id}/report`)).body;
    expect(comparisons.filter(({ kind }) => kind === 'ControlPlane')).toHaveLength(4);
    expect(comparisons.flatMap(({ problems }) => problems)).toEqual([]);
    expect((await api.get(`/migrations/${id}/cleanup`)).status).toBe(409);
    expect((await deleteBackup()).body.error.message).toContain('still needed');
    const stored = JSON.stringify(await list(admin, kinds.CONFIG_MAPS, { namespace: STATE_NAMESPACE }));
    expect(stored).not.toContain(cluster.tokens.admin);
  });

  test('the dashboard has followed the swap without a restart', async () => {
    await expect
      .poll(async () => (await api.get('/control-planes?namespace=acme')).body.items.map(({ name }) => name))
      .toEqual(['payments', 'search']);
    expect((await api.get('/namespaces/acme/control-planes/search/kubeconfig')).text).toContain('/clusters/search-v2/');
  });

  test('the operator can be started later, but never with the old image', async () => {
    expect((await cluster.migrate(['run', '--yes', '--operator-image', OLD_IMAGE])).code).toBe(1);
    const started = await cluster.migrate(['run', '--yes', '--operator-image', NEW_IMAGE, '-o', 'json'], 'second');
    expectSuccess(started);
    expect(JSON.parse(started.stdout)).toMatchObject({ phase: 'AwaitingOperator' });
    expect(await cluster.state()).toEqual(legacy.migratedState(before, { image: NEW_IMAGE }));
  });

  test('it succeeds only when an operator, with names of its own, has reconciled every control plane', async () => {
    for (const controlPlane of await list(admin, CONTROL_PLANES)) {
      expect((await api.get(`/migrations/${id}`)).body.phase).toBe('AwaitingOperator');
      const { name } = controlPlane.metadata;
      const secret = { namespace: `other-${name.slice(0, 20)}`, name: 'kubeconfig' };
      await admin.create(kinds.NAMESPACES, { metadata: { name: secret.namespace, labels: { [NAME_LABEL]: name } } });
      await admin.create(kinds.SECRETS, { metadata: secret });
      const status = readyStatus({ kubeconfigSecretRef: secret });
      await admin.update(CONTROL_PLANES, { ...controlPlane, status }, { subresource: 'status' });
    }
    await expect.poll(async () => (await cluster.journal()).phase).toBe('Succeeded');
    await expect.poll(async () => (await api.get('/session')).body.migration).toBeNull();
  });

  test('clean-up removes only the old namespaces that nothing refers to', async () => {
    const { items } = (await api.get(`/migrations/${id}/cleanup`)).body;
    expect(items).toEqual([
      { name: 'kplane-cp-payments' },
      { name: expect.stringMatching(/^kplane-cp-research/) },
      { name: 'kplane-cp-search', keptBecause: expect.stringContaining('search-services') },
    ]);
    for (const name of ['kplane-cp-search', 'other-payments', 'acme']) {
      expect((await api.post(`/migrations/${id}/cleanup`, { namespaces: [name] })).status, name).toBe(409);
    }
    const cleanUp = (query) => api.post(`/migrations/${id}/cleanup?${query}`, { namespaces: ['kplane-cp-payments'] });
    const { plan } = (await cleanUp('dryRun=true')).body;
    expect(plan).toMatchObject({
      effects: [{ type: 'erased', names: ['kplane-cp-payments'] }],
      typeToConfirm: 'clean up',
    });
    expect((await cleanUp('confirm=each-')).body.error.code).toBe('PlanChanged');
    expect((await cleanUp(`confirm=${plan.confirmation}`)).status).toBe(200);
    await expect.poll(() => admin.get(kinds.NAMESPACES, { name: 'kplane-cp-payments' })).toBeUndefined();
  });

  test('a rollback is checked first, and is not blocked by what was made, changed or deleted since', async () => {
    const check = async () => (await api.post(`/migrations/${id}/rollback?dryRun=true`)).body;
    const namesake = { metadata: { namespace: 'acme', name: 'retired' }, spec: {} };
    await admin.create(ENDPOINTS, namesake);
    expect((await check()).blockers).toMatchObject([
      {
        code: 'AlreadyExists',
        subjects: ['ControlPlaneEndpoint acme/retired', 'ControlPlaneEndpoint default/retired'],
      },
    ]);
    expect((await api.post(`/migrations/${id}/rollback`)).status).toBe(409);

    await admin.delete(ENDPOINTS, { namespace: 'default', name: 'retired' });
    expect((await check()).blockers).toEqual([]);
    await admin.delete(ENDPOINTS, namesake.metadata);
    expect(await check()).toMatchObject({ phase: 'Succeeded', blockers: [] });
  });

  test('the backup can be deleted after the old namespaces, and a rollback then asks for the file', async () => {
    backupText = (await api.get(`/migrations/${id}/backup`)).text;
    expect((await deleteBackup()).body.error.message).toContain('kplane-cp-research');
    const { items } = (await api.get(`/migrations/${id}/cleanup`)).body;
    const namespaces = items.filter(({ keptBecause }) => !keptBecause).map(({ name }) => name);
    await api.post(`/migrations/${id}/cleanup`, { namespaces });
    await writeBlob(admin, backupPrefix(id), 'from a write that was cut short');

    expect((await api.delete(`/migrations/${id}/backup?dryRun=true`)).body).toMatchObject({
      hasBackup: true,
      plan: { effects: [{ type: 'erased', what: 'backup' }], typeToConfirm: id },
    });
    const others = (await records()).filter((name) => !name.startsWith(backupPrefix(id)));
    expect((await deleteBackup()).body).toMatchObject({ phase: 'Succeeded', hasBackup: false, hasReport: true });
    expect(await records()).toEqual(others);
    expect((await deleteBackup()).body.history.filter(({ action }) => action === 'deleted the backup')).toHaveLength(1);
    for (const reply of [await api.post(`/migrations/${id}/rollback`), await api.get(`/migrations/${id}/backup`)])
      expect(reply.body.error.message).toContain('--backup FILE');
    await expect.poll(() => admin.get(kinds.NAMESPACES, { name: namespaces[0] })).toBeUndefined();
  });

  test('a downloaded backup brings back the start, even with all of the state in the cluster gone', async () => {
    backupFile = join(cluster.directory, 'backup.json');
    await dashboard.stop();
    for (const kind of [kinds.CONFIG_MAPS, kinds.SECRETS]) {
      for (const { metadata } of await list(admin, kind, { namespace: STATE_NAMESPACE }))
        await admin.delete(kind, metadata);
    }
    writeFileSync(backupFile, backupText.replace('search-v2', 'search-v3'));
    expect((await cluster.migrate(['rollback', '--yes', '--backup', backupFile])).stderr).toContain('checksum');

    writeFileSync(backupFile, backupText);
    expectSuccess(await cluster.migrate(['rollback', '--yes', '--backup', backupFile], 'second'));
    const ours = Object.entries(await cluster.state()).filter(([key]) => !/ other-/.test(key));
    expect(Object.fromEntries(ours)).toEqual(before);
    expect(cluster.watch.events).toBeGreaterThan(8);
    expect(cluster.watch.finalizing).toEqual([]);
  });
});
