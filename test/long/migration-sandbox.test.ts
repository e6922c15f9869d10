import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { HTTP_ROUTES } from '@/lib/gateway/kinds';
import { quotaKey, QUOTAS } from '@/lib/kube/quota';
import * as kinds from '@/lib/kube/resources';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { EXPIRY_ANNOTATION, expiryAfter, expiryOf } from '@/lib/schemas/lifetime';
import { memberBinding } from '@/lib/tenants/subjects';
import { sleep } from '@/server/process/timing';
import { cp, refusal } from '../support/api';
import { clientFor } from '../support/kube';
import { ASSIGNMENTS, list, NEW_IMAGE, watchForFinalizing } from '../support/legacy';
import { startSandbox } from '../support/sandbox';

let sandbox, api, watch, tenant, legacySpecs;

/** Reads a tenant's data over and over, with a kubeconfig from before anything moved. */
function keepReading(kubeconfig) {
  const client = clientFor(kubeconfig);
  const reader = { reads: 0, failures: [], reading: true };
  void (async () => {
    for (; reader.reading; await sleep(100)) {
      const owner = await client
        .get(kinds.CONFIG_MAPS, { namespace: 'default', name: 'ledger' })
        .then((found) => found?.data.owner, String);
      if (owner === 'payments') reader.reads++;
      else if (reader.reading) reader.failures.push(owner);
    }
  })();
  return reader;
}

const specs = async () =>
  (await list(sandbox.admin, CONTROL_PLANES)).map(({ metadata, spec }) => [metadata.namespace, metadata.name, spec]);

async function endsAs(phase, reply) {
  expect(reply.status, reply.text).toBe(202);
  const status = async () => (await api.get(`/migrations/${reply.body.id}`)).body;
  await expect
    .poll(status, { timeout: 150_000, interval: 500 })
    .toMatchObject({ phase: expect.stringMatching(/Succeeded|Interrupted|RolledBack/) });
  const end = await status();
  expect(end.phase, end.error).toBe(phase);
}

const annotate = (ref, annotations) => sandbox.admin.patch(CONTROL_PLANES, ref, { metadata: { annotations } });
const hoursLeft = async (ref) =>
  Math.round((expiryOf(await sandbox.admin.get(CONTROL_PLANES, ref)) - Date.now()) / 3_600_000);

beforeAll(async () => {
  sandbox = await startSandbox('legacy');
  api = sandbox.as('platform-admin');
  watch = watchForFinalizing(sandbox.admin);
});
afterAll(() => {
  watch?.stop();
  if (tenant) tenant.reading = false;
  return sandbox?.stop();
});

test('the legacy sandbox migrates under its operator, and its tenant is served throughout', async () => {
  await expect.poll(async () => (await api.get('/control-planes?status=ready')).body.total).toBe(4);
  legacySpecs = await specs();
  tenant = keepReading((await api.get(`${cp('_', 'payments')}/kubeconfig`)).text);
  await annotate({ name: 'search' }, { [EXPIRY_ANNOTATION]: expiryAfter(-60) });
  const body = { assignments: ASSIGNMENTS, operatorImage: NEW_IMAGE };
  const { plan } = (await api.post('/migrations?dryRun=true', body)).body;
  expect(plan.effects).toContainEqual(expect.objectContaining({ type: 'expires', names: ['search'] }));
  await endsAs('Succeeded', await api.post(`/migrations?confirm=${plan.confirmation}`, body));
  expect(await hoursLeft({ namespace: 'acme', name: 'search' })).toBe(24);
  for (const { metadata, status } of await list(sandbox.admin, CONTROL_PLANES)) {
    expect(metadata.namespace).toBe(ASSIGNMENTS[metadata.name]);
    expect(await sandbox.admin.get(kinds.SECRETS, status.kubeconfigSecretRef)).toBeDefined();
  }
  const owned = async () => (await sandbox.as('acme-owner').get('/control-planes')).body.items;
  await expect.poll(owned).toMatchObject([
    { name: 'payments', clusterPath: 'payments', managementNamespace: 'kplane-cp-acme-payments', ready: true },
    { name: 'search', clusterPath: 'search-v2', ready: true },
  ]);
  expect(tenant.reads).toBeGreaterThan(10);
  expect(tenant.failures).toEqual([]);
});

test('a move is for platform admins, and is refused to the tenant that it is in', async () => {
  const path = `${cp('acme', 'payments')}/move`;
  expect(refusal(await sandbox.as('acme-owner').post(path, { namespace: 'globex' }))[0]).toBe(403);
  expect((await api.post(path, { namespace: 'acme' })).body.blockers).toMatchObject([
    { code: 'AlreadyExists', message: expect.stringContaining('already in acme'), subjects: ['acme/payments'] },
  ]);
  expect((await api.post(`${cp('acme', 'nothing')}/move`, { namespace: 'globex' })).status).toBe(404);
  expect((await api.post(path, { namespace: 'kube-system' })).body.blockers[0].code).toBe('ReservedNamespace');
  const {
    status,
    body: { warnings },
  } = await api.post(path, { namespace: 'globex', dryRun: true });
  expect(status).toBe(202);
  expect(warnings.map(({ code }) => code)).toContain('CredentialsKeepWorking');
});

test('control planes move with the operator running, keeping path, URL, policy and data', async () => {
  const controlPlanes = [
    { namespace: 'acme', name: 'payments' },
    { namespace: 'default', name: 'storefront' },
  ];
  const read = (refs) => Promise.all(refs.map((ref) => sandbox.admin.get(CONTROL_PLANES, ref)));
  const essence = ({ spec, status }) => ({ spec, endpoint: status.endpoint });
  const before = (await read(controlPlanes)).map(essence);
  const readsBefore = tenant.reads;

  await endsAs('Succeeded', await api.post('/moves', { controlPlanes, namespace: 'initech' }));
  expect((await read(controlPlanes.map(({ name }) => ({ namespace: 'initech', name })))).map(essence)).toEqual(before);
  expect(await read(controlPlanes)).toEqual([undefined, undefined]);
  const places = async (resource) =>
    (await list(sandbox.admin, resource)).map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  expect(await places(HTTP_ROUTES)).toEqual(['initech/storefront-route']);
  expect(await places(ENDPOINTS)).toEqual([
    'acme/shared',
    'default/retired-endpoint',
    'globex/shared',
    'initech/payments-endpoint',
    'initech/storefront-endpoint',
  ]);

  const fresh = clientFor((await api.get(`${cp('initech', 'payments')}/kubeconfig`)).text);
  expect((await fresh.get(kinds.CONFIG_MAPS, { namespace: 'default', name: 'ledger' })).data.owner).toBe('payments');
  expect((await sandbox.as('acme-owner').get(`${cp('initech', 'payments')}/kubeconfig`)).status).toBe(403);
  await expect.poll(() => tenant.reads).toBeGreaterThan(readsBefore);
  expect(tenant.failures).toEqual([]);
  expect(watch.finalizing).toEqual([]);
});

describe('a control plane that goes from one tenant to another', () => {
  const [home, away] = ['home', 'away'].map((namespace) => ({ namespace, name: 'dev' }));
  const bind = (namespace, name) =>
    sandbox.admin.create(kinds.ROLE_BINDINGS, memberBinding(namespace, { kind: 'User', name }, 'owner'));
  const move = (query = '') => api.post(`${cp('home', 'dev')}/move${query}`, { namespace: 'away' });
  const people = ({ effects }) => effects.map(({ type, who, names }) => `${type} ${who?.name} ${names}`);
  const places = async () => (await specs()).flatMap(([namespace, name]) => (name === 'dev' ? namespace : []));
  let id;
  const act = (verb, query = '') => api.post(`/migrations/${id}/${verb}${query}`);
  const blockers = async () => (await act('rollback', '?dryRun=true')).body.blockers.map(({ code }) => code);

  /** Has the API server refuse an operation on control planes in `home`, until the function that it returns is called. */
  async function forbid(operation, isInForce) {
    const metadata = { name: `no-${operation.toLowerCase()}` };
    const [policies, bindings] = ['Policy', 'PolicyBinding'].map((kind, index) =>
      kinds.resource(
        'admissionregistration.k8s.io/v1',
        `ValidatingAdmission${kind}`,
        index ? 'validatingadmissionpolicybindings' : 'validatingadmissionpolicies',
      ),
    );
    const rule = { apiGroups: [CONTROL_PLANES.group], apiVersions: ['*'], resources: [CONTROL_PLANES.plural] };
    const matchConstraints = { resourceRules: [{ ...rule, operations: [operation] }] };
    const validations = [{ expression: "request.namespace != 'home'" }];
    await sandbox.admin.create(policies, { metadata, spec: { matchConstraints, validations } });
    await sandbox.admin.create(bindings, {
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    });
    await expect.poll(isInForce).toBe(true);
    return async () => {
      await sandbox.admin.delete(bindings, metadata);
      await expect.poll(isInForce).toBe(false);
    };
  }

  test('has a plan of who gains and loses access, and stays if that has grown', async () => {
    for (const name of ['home', 'away']) {
      await sandbox.admin.create(kinds.NAMESPACES, { metadata: { name } });
      await bind(name, `${name}-owner`);
    }
    await expect
      .poll(async () => (await api.post(cp('home'), { name: 'dev', deletionPolicy: 'Destroy' })).status)
      .toBe(201);
    await expect.poll(async () => (await api.get(cp('home', 'dev'))).body.ready).toBe(true);

    const { plan } = (await move('?dryRun=true')).body;
    expect(people(plan)).toEqual(['access-gained away-owner home/dev', 'access-lost home-owner home/dev']);
    await bind('away', 'newcomer');
    const { error } = (await move(`?confirm=${plan.confirmation}`)).body;
    expect([error.code, await places()]).toEqual(['PlanChanged', ['home']]);
    const started = await move(`?confirm=${error.plan.confirmation}`);
    await endsAs('Succeeded', started);
    id = started.body.id;
  });

  test('another move is checked against the tenants that it does not touch', async () => {
    const codes = async (namespace) =>
      (await api.post(`${cp('acme', 'search')}/move?dryRun=true`, { namespace })).body.blockers.map(({ code }) => code);
    expect(await codes('away-x')).toEqual([]);
    // Both would have the management namespace kplane-cp-away-x-search.
    expect((await api.post(cp('away'), { name: 'x-search' })).status).toBe(201);
    expect(await codes('away-x')).toEqual(['ManagementNamespaceShared']);
    await api.delete(cp('away', 'x-search'));
    await expect.poll(() => codes('away-x')).toEqual([]);
  });

  test('does not begin to go back to a full quota, or against an admission policy', async () => {
    const quota = {
      metadata: { namespace: 'home', name: 'full' },
      spec: { hard: { [quotaKey(CONTROL_PLANES)]: '0' } },
    };
    await sandbox.admin.create(QUOTAS, quota);
    expect(await blockers()).toEqual(['QuotaExceeded']);
    expect(refusal(await act('rollback'))).toEqual([409, 'MigrationBlocked', undefined]);
    await sandbox.admin.delete(QUOTAS, quota.metadata);

    const allow = await forbid('CREATE', async () => (await blockers()).includes('CreateRefused'));
    expect((await act('rollback')).status).toBe(409);
    await allow();
    expect([(await api.get(`/migrations/${id}`)).body.phase, await places()]).toEqual(['Succeeded', ['away']]);
  });

  test('goes back with the expiry that it was given since, and only as its plan showed', async () => {
    expect((await api.patch(cp('away', 'dev'), { expiresIn: 7200 })).status).toBe(200);
    const { plan } = (await act('rollback', '?dryRun=true')).body;
    expect(people(plan)).toContain('access-gained home-owner away/dev');
    await bind('home', 'newcomer-too');
    expect((await act('rollback', `?confirm=${plan.confirmation}`)).body.error.code).toBe('PlanChanged');
    await endsAs('RolledBack', await act('rollback'));
    expect([await places(), await hoursLeft(home)]).toEqual([['home'], 2]);
  });

  test('can be abandoned halfway, which erases and blocks nothing, and can still be finished with its edits', async () => {
    const isForbidden = () =>
      sandbox.admin.delete(CONTROL_PLANES, home, { dryRun: true }).then(
        () => false,
        ({ message }) => message.includes('no-delete'),
      );
    const allow = await forbid('DELETE', isForbidden);
    const started = await move();
    await endsAs('Interrupted', started);
    id = started.body.id;
    const other = () => api.post(`${cp('acme', 'search')}/move`, { namespace: 'acme' });
    expect((await other()).body.error.code).toBe('MigrationInProgress');
    await annotate(away, { [EXPIRY_ANNOTATION]: expiryAfter(-60), note: 'edited halfway' });

    const { plan, phase } = (await act('abandon', '?dryRun=true')).body;
    expect([phase, plan.effects]).toMatchObject([
      'Interrupted',
      [
        { type: 'expires', names: ['away/dev'], fate: 'kept' },
        { type: 'kept', what: 'backup' },
      ],
    ]);
    expect((await act('abandon', `?confirm=${plan.confirmation}`)).status).toBe(200);
    expect((await api.get(`/migrations/${id}`)).body).toMatchObject({
      phase: 'Abandoned',
      hasBackup: true,
      whereabouts: [{ places: ['away/dev', 'home/dev'], advice: expect.stringContaining('belongs to away/dev') }],
    });
    expect([(await other()).body.error.code, await hoursLeft(away)]).toEqual(['MigrationBlocked', 24]);
    await expect.poll(async () => (await api.get('/session')).body.migration).toBeNull();

    await allow();
    await endsAs('Succeeded', await act('resume'));
    expect(await places()).toEqual(['away']);
    expect(await sandbox.admin.get(CONTROL_PLANES, away)).toMatchObject({
      metadata: { annotations: { note: 'edited halfway' } },
      spec: { deletionPolicy: 'Destroy' },
    });
  });

  test('does not go back to a tenant that was deleted, nor to another of its name', async () => {
    await sandbox.admin.delete(kinds.NAMESPACES, { name: 'home' });
    await expect.poll(() => sandbox.admin.get(kinds.NAMESPACES, { name: 'home' }), { timeout: 60_000 }).toBeUndefined();
    expect(await blockers()).toEqual(['TenantGone']);
    await sandbox.admin.create(kinds.NAMESPACES, { metadata: { name: 'home' } });
    expect((await act('rollback')).body.error.message).toContain('does not count as the same tenant');
    expect(await places()).toEqual(['away']);
  });
});

test('the move and then the migration roll back, even once their advice has been followed', async () => {
  const [move, migration] = (await api.get('/migrations')).body.items.slice(-2);
  expect(move).toMatchObject({ from: ['acme', 'default'], to: 'initech' });
  expect((await api.post(`${cp('initech', 'storefront')}/rotate`)).status).toBe(200);
  const codes = async () => Object.keys((await api.get('/findings?q=kplane-cp-search')).body.codes);
  expect(await codes()).toEqual(['CrossNamespaceSecretRef']);
  const cleared = await api.patch(`${cp('acme', 'search')}/registrations/search-services`, {
    kubeconfigSecretRef: null,
  });
  expect(cleared.status).toBe(200);
  const route = await sandbox.admin.get(HTTP_ROUTES, { namespace: 'initech', name: 'storefront-route' });
  const { backendRefs } = route.spec.rules[0];
  const join = {
    matches: [{ path: { type: 'PathPrefix', value: '/clusters/storefront/control-plane' } }],
    backendRefs,
  };
  await sandbox.admin.patch(HTTP_ROUTES, route.metadata, { spec: { rules: [...route.spec.rules, join] } });
  for (const { id } of [move, migration]) {
    await endsAs('RolledBack', await api.post(`/migrations/${id}/rollback`));
  }
  await expect.poll(async () => (await api.get('/control-planes?status=ready')).body.total).toBe(5);
  // The one that was made after the migration has come along.
  expect(await specs()).toEqual([[undefined, 'dev', expect.anything()], ...legacySpecs]);
  expect(await list(sandbox.admin, HTTP_ROUTES)).toMatchObject([
    { metadata: { namespace: 'kplane-apiserver' }, spec: { rules: [...route.spec.rules, join] } },
  ]);
  expect(tenant.failures).toEqual([]);
  // A test above deleted that one on purpose.
  expect(watch.finalizing.filter((name) => name !== 'x-search')).toEqual([]);
});
