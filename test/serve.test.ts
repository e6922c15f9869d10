import { request } from 'node:http';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { claimRecord, claimRef } from '@/lib/claims/claim';
import { writeKubeconfig } from '@/lib/control-planes/kubeconfig';
import {
  CLASSES,
  CONFIG_MAPS,
  CONTROL_PLANES,
  CRDS,
  ENDPOINTS,
  GRANTS,
  HTTP_ROUTES,
  LEASES,
  NAMESPACES,
  REGISTRATIONS,
  ROLE_BINDINGS,
  SECRETS,
} from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { STATE_NAMESPACE } from '@/lib/state';
import { applyRoles, createCrds } from '@/server/install';
import { SANDBOX_GATEWAY_CRDS } from '@/server/sandbox/gateway-crds';
import { apiAs, cp, refusal } from './support/api';
import { SERVICE_ACCOUNT } from './support/chart';
import { startCluster } from './support/cluster';
import { gainsAccess } from './support/eventually';
import { addTenant, REFERENCE, referenceCrds } from './support/kube';

/* Two Planedeck processes with only the service roles, on kplane's own CRDs where those are at hand, and no operator. */

const BIG_TOKEN = 'x'.repeat(12_000);
let cluster, one, two, admin, alice;

const claim = (path) => cluster.admin.get(CONFIG_MAPS, claimRef(path));
const names = async (resource, namespace?) =>
  (await cluster.admin.list(resource, { namespace })).items.map(({ metadata }) => metadata.name);

beforeAll(async () => {
  cluster = await startCluster({ users: ['alice', 'viewer', 'owner', 'nobody'], tokens: { big: BIG_TOKEN } });
  const crds = REFERENCE ? referenceCrds('kplane-crds/namespaced') : kplaneCrds('Namespaced');
  // As a newer kplane would: a field that Planedeck has never heard of.
  for (const crd of crds)
    crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.future = { type: 'string' };
  const gatewayCrds = REFERENCE
    ? referenceCrds('gateway-crds').filter(({ spec }) => /httproutes|referencegrants/.test(spec.names.plural))
    : SANDBOX_GATEWAY_CRDS;
  await Promise.all([createCrds(cluster.admin, [...crds, ...gatewayCrds]), applyRoles(cluster.admin)]);

  const gateway = (hostnameTemplate) => ({
    gateway: { hostnameTemplate, parentRef: { namespace: 'edge', name: 'gw' } },
  });
  const classes = {
    starter: {},
    dedicated: { modesAllowed: ['Dedicated'] },
    routed: gateway('{{.Name}}.example.com'),
    fixed: gateway('one.example.com'),
    clever: gateway('{{if .Name}}x{{end}}.example.com'),
  };
  for (const [name, spec] of Object.entries(classes)) await cluster.admin.create(CLASSES, { metadata: { name }, spec });
  await addTenant(cluster.admin, 'team-a', { alice: 'editor', viewer: 'viewer', owner: 'owner' });
  for (const namespace of ['secret-team', 'a-b', 'a', 'kplane-apiserver']) await addTenant(cluster.admin, namespace);

  [one, two] = await Promise.all([cluster.serve(), cluster.serve()]);
  [admin, alice] = [one.as('admin'), one.as('alice')];
  await gainsAccess(alice, 'team-a');
});
afterAll(() => cluster?.stop());

describe('bad input', () => {
  it.each([
    ['capitals', { name: 'Dev' }, 422, 'name', '"D"'],
    ['a dot', { name: 'team.prod' }, 422, 'name', '"."'],
    ['64 characters', { name: 'a'.repeat(64) }, 422, 'name', '63'],
    ['a trailing dash', { name: 'dev-' }, 422, 'name', 'ends with'],
    ['no name', {}, 422, 'name', 'required'],
    ['a number', { name: 7 }, 422, 'name', 'string'],
    ['an unknown field', { name: 'dev', clasName: 'x' }, 422, 'clasName', 'not a known field'],
    ['an unknown class', { name: 'dev', className: 'gold' }, 422, 'className', '"gold"'],
    ['a class for another mode', { name: 'dev', className: 'dedicated' }, 422, 'className', 'only Dedicated'],
    ['a template that cannot be evaluated', { name: 'dev', className: 'clever' }, 422, 'className', 'cannot evaluate'],
    ['a policy in lower case', { name: 'dev', deletionPolicy: 'destroy' }, 422, 'deletionPolicy', 'Retain, Destroy'],
    ["Planedeck's own label", { name: 'dev', labels: { 'planedeck.dev/x': 'y' } }, 422, 'labels', 'reserved'],
    ["a tenant's own path", { name: 'dev', clusterPath: 'mine' }, 403, 'clusterPath', 'platform admin'],
    ['an array', '[]', 422, undefined, 'object'],
    ['malformed JSON', '{"name": "dev",', 400, undefined, 'not valid JSON'],
    ['no body', '', 400, undefined, 'not valid JSON'],
    ['2 MB', { name: 'a'.repeat(2_000_000) }, 413, undefined, '1 MB'],
  ])('refuses a create with %s', async (_, body, status, field, phrase) => {
    const reply = await alice.post(cp('team-a'), body);
    expect([reply.status, reply.body.error.field]).toEqual([status, field]);
    expect(reply.body.error.message).toContain(phrase);
  });

  it('refuses a large body that declares no length', async () => {
    const body = new Blob([`{"name":"${'a'.repeat(1_100_000)}"}`]).stream();
    const headers = { Authorization: `Bearer ${cluster.tokens.alice}` };
    expect(
      (await fetch(`${one.url}/api/v1${cp('team-a')}`, { method: 'POST', headers, body, duplex: 'half' })).status,
    ).toBe(413);
  });

  it('refuses reserved paths and missing namespaces, for admins too', async () => {
    for (const clusterPath of ['root', 'clusters']) {
      expect(refusal(await admin.post(cp('team-a'), { name: 'dev', clusterPath }))).toEqual([
        422,
        'ReservedClusterPath',
        'clusterPath',
      ]);
    }
    expect((await admin.post(cp('absent'), { name: 'dev' })).status).toBe(404);
  });

  it.each(['limit=0', 'limit=many', 'sort=colour', 'status=purple', 'cursor=zz', 'label=a%3D%3D%3Db', 'namespace=..'])(
    'refuses the query %s',
    async (query) => {
      expect(refusal(await alice.get(`/control-planes?${query}`))).toEqual([422, 'Invalid', query.split('=')[0]]);
    },
  );

  it("keeps a name in the URL from becoming part of the API server's path", async () => {
    expect(refusal(await alice.get(cp('team-a', '..%2F..%2Fsecret-team')))).toEqual([422, 'Invalid', 'name']);
    expect(refusal(await alice.get(cp('team-a', '%E0%A4%A')))).toEqual([400, 'MalformedRequest', undefined]);
    expect(refusal(await alice.get('/nothing'))).toEqual([404, 'NotFound', undefined]);
  });

  it('has left nothing behind', async () => {
    expect([await names(CONTROL_PLANES), await names(ENDPOINTS), await names(CONFIG_MAPS, STATE_NAMESPACE)]).toEqual([
      [],
      [],
      [],
    ]);
    expect((await names(LEASES, STATE_NAMESPACE)).filter((name) => name.startsWith('lock-'))).toEqual([]);
  });
});

describe('simultaneous creates through two processes', () => {
  const race = async (count, create) => {
    const replies = await Promise.all(
      Array.from({ length: count }, (_, index) => create([one, two][index % 2].as('admin'), index)),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([201, ...Array(count - 1).fill(409)]);
    return replies.find(({ status }) => status === 201).body;
  };

  it('give one path to exactly one of twenty', async () => {
    const winner = await race(20, (api, index) =>
      api.post(cp('secret-team'), { name: `racer-${index}`, clusterPath: 'contested' }),
    );
    expect(await names(CONTROL_PLANES, 'secret-team')).toEqual([winner.name]);
    expect((await claim('contested')).data).toMatchObject({
      namespace: 'secret-team',
      name: winner.name,
      seen: 'true',
    });
    expect(await names(CONFIG_MAPS, STATE_NAMESPACE)).toEqual([expect.stringMatching(/^activity-/), 'claim-contested']);
  });

  it('give one name to exactly one of twenty, who keeps the claim', async () => {
    const winner = await race(20, (api) => api.post(cp('secret-team'), { name: 'same' }));
    expect((await claim(winner.clusterPath)).data.name).toBe('same');
  });

  it('give one management namespace, and one hostname, to exactly one', async () => {
    await race(2, (api, index) => (index ? api.post(cp('a-b'), { name: 'x' }) : api.post(cp('a'), { name: 'b-x' })));
    await race(6, (api, index) => api.post(cp('secret-team'), { name: `host-${index}`, className: 'fixed' }));
  });

  it('refuse a/b-c after a-b/c, with a free name and no word of the holder', async () => {
    expect((await admin.post(cp('a-b'), { name: 'c' })).status).toBe(201);
    const refused = await two.as('admin').post(cp('a'), { name: 'b-c' });
    expect(refused.status).toBe(409);
    expect(refused.body.error).toEqual({
      code: 'ManagementNamespaceShared',
      field: 'name',
      message: 'The management namespace "kplane-cp-a-b-c" is already in use. The name "b-c-2" is free.',
      suggestedName: 'b-c-2',
    });
    expect((await admin.post(cp('a'), { name: 'b-c-2' })).status).toBe(201);
  });
});

describe('claims', () => {
  const unused = (path, claimedAt) =>
    claimRecord({
      path,
      holder: { namespace: 'team-a', namespaceUid: 'x', name: path },
      seen: false,
      claimedAt: claimedAt.toISOString(),
    });

  it('are released when their create never happened, but not while it still might', async () => {
    await cluster.admin.create(CONFIG_MAPS, unused('under-way', new Date(Date.now() + 600_000)));
    await cluster.admin.create(CONFIG_MAPS, unused('crashed', new Date(Date.now() - 600_000)));
    await expect.poll(() => claim('crashed')).toBeUndefined();
    expect(await claim('under-way')).toBeDefined();
  });

  it("stay when a Destroy was cut short by hand, and pass to another only on an admin's word", async () => {
    const ref = { namespace: 'secret-team', name: 'forced' };
    await admin.post(cp(ref.namespace), { name: ref.name, clusterPath: 'half-gone', deletionPolicy: 'Destroy' });
    const labels = { 'controlplane.kplane.dev/name': ref.name };
    await cluster.admin.create(NAMESPACES, { metadata: { name: 'kplane-cp-secret-team-forced', labels } });
    await cluster.admin.patch(CONTROL_PLANES, ref, { metadata: { finalizers: ['controlplane.kplane.dev/finalizer'] } });
    await cluster.admin.patch(
      CONTROL_PLANES,
      ref,
      { status: { kubeconfigSecretRef: { namespace: 'kplane-cp-secret-team-forced', name: 'x' } } },
      { subresource: 'status' },
    );
    await cluster.admin.delete(CONTROL_PLANES, ref);
    await cluster.admin.patch(CONTROL_PLANES, ref, { metadata: { finalizers: null } });
    // The same queue handles both, so by the time this one has gone the other has been judged.
    await cluster.admin.create(CONFIG_MAPS, unused('marker', new Date(0)));
    await expect.poll(() => claim('marker')).toBeUndefined();

    const heir = { name: 'heir', clusterPath: 'half-gone' };
    await expect
      .poll(async () => refusal(await admin.post(cp('a'), heir)))
      .toEqual([409, 'ClusterPathClaimed', 'clusterPath']);
    expect(refusal(await alice.post(cp('team-a'), { ...heir, reattach: true }))).toEqual([
      403,
      'CustomClusterPath',
      'clusterPath',
    ]);
    expect((await admin.post(cp('a'), { ...heir, reattach: true })).status).toBe(201);
    expect((await claim('half-gone')).data).toMatchObject({ namespace: 'a', name: 'heir', seen: 'true' });
  });
});

it('recreates a name on the path that it last used, after a stray edit was undone', async () => {
  const ref = { namespace: 'secret-team', name: 'wanderer' };
  const { clusterPath } = (await admin.post(cp(ref.namespace), { name: ref.name })).body;
  const point = (path) => cluster.admin.patch(CONTROL_PLANES, ref, { spec: { virtual: { clusterPath: path } } });
  await point('stray');
  await expect.poll(() => claim('stray')).toBeDefined();
  await point(clusterPath);
  await expect
    .poll(async () => (await claim(clusterPath)).data.claimedAt > (await claim('stray')).data.claimedAt)
    .toBe(true);
  await admin.delete(cp(ref.namespace, ref.name));
  await expect
    .poll(async () => (await admin.post('/name-previews', ref)).body)
    .toMatchObject({ clusterPath: { value: clusterPath }, problems: [{ code: 'RetainedData' }] });
});

describe('the endpoint reconciler', () => {
  const ref = (name) => ({ namespace: 'team-a', name });
  const grant = { namespace: 'kplane-apiserver', name: 'planedeck.team-a.kplane-apiserver' };

  it("serves the preview's YAML, applied as GitOps would, with an Endpoint, a route and a grant", async () => {
    const { body: preview } = await alice.post('/name-previews', {
      namespace: 'team-a',
      name: 'web',
      className: 'routed',
    });
    const path = `/clusters/${preview.clusterPath.value}/control-plane`;
    await cluster.clientOf('alice').create(CONTROL_PLANES, parse(preview.yaml));

    await expect
      .poll(() => cluster.admin.get(GRANTS, grant))
      .toMatchObject({ spec: { from: [{ namespace: 'team-a' }], to: [{ name: 'kplane-apiserver' }] } });
    expect((await cluster.admin.get(ENDPOINTS, ref('web-endpoint'))).spec).toEqual({
      endpoint: `https://kplane-apiserver.kplane-apiserver.svc.cluster.local:443${path}`,
      externalEndpoint: `https://${preview.hostname.value}`,
    });
    const { spec } = await cluster.admin.get(HTTP_ROUTES, ref('web-route'));
    expect(spec.hostnames).toEqual([`${preview.clusterPath.value}.example.com`]);
    expect(
      spec.rules.map((rule) => [rule.matches[0].path.value, rule.filters?.[0].urlRewrite.path.replacePrefixMatch]),
    ).toEqual([
      ['/', path],
      [path, undefined],
    ]);
  });

  it('repairs what is deleted or edited, and follows a change of class', async () => {
    await cluster.admin.delete(GRANTS, grant);
    await cluster.admin.patch(HTTP_ROUTES, ref('web-route'), { spec: { hostnames: ['wrong.example.com'] } });
    await expect.poll(() => cluster.admin.get(GRANTS, grant)).toBeDefined();
    await expect
      .poll(async () => (await cluster.admin.get(HTTP_ROUTES, ref('web-route'))).spec.hostnames[0])
      .toMatch(/^team-a-web-/);

    expect((await alice.patch(cp('team-a', 'web'), { className: 'starter' })).status).toBe(200);
    await expect.poll(() => cluster.admin.get(HTTP_ROUTES, ref('web-route'))).toBeUndefined();
    expect((await cluster.admin.get(ENDPOINTS, ref('web-endpoint'))).spec.externalEndpoint).toMatch(
      /^https:\/\/127\.0\.0\.1:8443\/clusters\/team-a-web-/,
    );
  });

  it("gives nothing to an object on another's path, and never overwrites an Endpoint that it did not make", async () => {
    const theirs = await cluster.admin.create(ENDPOINTS, {
      metadata: ref('theirs'),
      spec: { endpoint: 'https://api.example.com' },
    });
    const ask = (name, endpoint, clusterPath) =>
      cluster.clientOf('alice').create(CONTROL_PLANES, {
        metadata: { ...ref(name), annotations: { 'planedeck.dev/endpoint': 'managed' } },
        spec: { endpointRef: { name: endpoint }, virtual: { clusterPath } },
      });
    await ask('squatter', 'squatter-endpoint', 'contested');
    await ask('borrower', 'theirs', 'borrower');
    await expect.poll(() => claim('borrower')).toBeDefined();
    await ask('marker', 'marker-endpoint', 'marker');
    await expect.poll(() => names(ENDPOINTS, 'team-a')).toEqual(['marker-endpoint', 'theirs', 'web-endpoint']);
    expect(await cluster.admin.get(ENDPOINTS, theirs.metadata)).toEqual(theirs);
  });
});

describe('edits', () => {
  const ref = { namespace: 'team-a', name: 'edited' };
  const url = cp('team-a', 'edited');

  it('keep fields that Planedeck does not know', async () => {
    await cluster.admin.create(CONTROL_PLANES, {
      metadata: { ...ref, labels: { old: 'x', kept: 'y' }, annotations: { note: 'z' } },
      spec: { future: 'kept' },
    });
    expect(
      (await alice.patch(url, { className: 'starter', deletionPolicy: 'Destroy', labels: { old: null, new: 'on' } }))
        .status,
    ).toBe(200);
    expect((await alice.patch(url, { deletionPolicy: null })).body.manifest).toContain('new: "on"');
    const { metadata, spec } = await cluster.admin.get(CONTROL_PLANES, ref);
    expect([metadata.labels, metadata.annotations, spec]).toEqual([
      { kept: 'y', new: 'on' },
      { note: 'z' },
      { future: 'kept', mode: 'Virtual', classRef: { name: 'starter' } },
    ]);

    const registration = { namespace: 'team-a', name: 'services' };
    await cluster.admin.create(REGISTRATIONS, {
      metadata: registration,
      spec: { controlPlaneRef: { name: 'edited' }, future: 'kept', mode: 'Shared' },
    });
    expect((await alice.patch(`${url}/registrations/services`, { services: ['Scheduler'], mode: null })).status).toBe(
      200,
    );
    expect((await cluster.admin.get(REGISTRATIONS, registration)).spec).toEqual({
      controlPlaneRef: { name: 'edited' },
      future: 'kept',
      services: ['Scheduler'],
    });
  });

  it('write nothing on a conflict, a dry run or a refusal', async () => {
    const before = await cluster.admin.get(CONTROL_PLANES, ref);
    expect(refusal(await alice.patch(url, { resourceVersion: '1', labels: { a: 'b' } }))).toEqual([
      409,
      'Conflict',
      'resourceVersion',
    ]);
    expect((await alice.patch(`${url}?dryRun=true`, { labels: { a: 'b' } })).body.labels.a).toBe('b');
    expect(refusal(await admin.patch(url, { clusterPath: 'elsewhere' }))).toEqual([
      422,
      'ClusterPathImmutable',
      'clusterPath',
    ]);
    expect(refusal(await alice.patch(url, { className: 'gold' }))).toEqual([422, 'ClassNotFound', 'className']);
    expect(refusal(await alice.delete(`${url}?policy=Destroy`))).toEqual([409, 'Conflict', 'policy']);
    expect(refusal(await alice.delete(`${url}?dryRun=true`))).toEqual([422, 'Invalid', 'dryRun']);
    expect(refusal(await alice.delete(`${url}?uid=another`))).toEqual([409, 'Conflict', 'uid']);
    expect(await cluster.admin.get(CONTROL_PLANES, ref)).toEqual(before);
  });

  it("cannot turn a shared path to Destroy, or point a Registration at another's Secret", async () => {
    expect(refusal(await alice.patch(cp('team-a', 'squatter'), { deletionPolicy: 'Destroy' }))).toEqual([
      409,
      'DestroyOnSharedPath',
      'deletionPolicy',
    ]);
    expect((await alice.patch(cp('team-a', 'squatter'), { labels: { still: 'editable' } })).status).toBe(200);
    const kubeconfigSecretRef = { namespace: 'kplane-cp-secret-team-same', name: 'controlplane-same-kubeconfig' };
    for (const reply of [
      await alice.post(`${url}/registrations`, { name: 'thief', kubeconfigSecretRef }),
      await alice.patch(`${url}/registrations/services`, { kubeconfigSecretRef }),
    ]) {
      expect(refusal(reply)).toEqual([422, 'CrossNamespaceSecretRef', 'kubeconfigSecretRef']);
    }
  });
});

describe('a kubeconfig', () => {
  const url = `${cp('team-a', 'marker')}/kubeconfig`;
  const secret = { namespace: 'default', name: 'issued' };
  /** Writes the Secret as kplane's operator would for an Endpoint with these URLs. */
  const issue = async (internal, external) => {
    const file = (server) =>
      btoa(
        writeKubeconfig(
          { cluster: { server }, user: { token: 'credential', exec: { command: 'evil' } } },
          'controlplane',
          'admin',
        ),
      );
    await cluster.admin.apply(SECRETS, {
      metadata: secret,
      data: { kubeconfig: file(internal), 'kubeconfig-external': file(external) },
    });
  };

  it('comes from the Secret that status names, external unless asked otherwise', async () => {
    expect(refusal(await alice.get(url))).toEqual([409, 'KubeconfigUnavailable', undefined]);
    await cluster.admin.patch(
      CONTROL_PLANES,
      { namespace: 'team-a', name: 'marker' },
      { status: { kubeconfigSecretRef: secret } },
      { subresource: 'status' },
    );
    await issue('https://inside/clusters/marker/control-plane', 'https://outside');
    const { text, headers } = await alice.get(url);
    expect(text).toContain('server: https://outside\n');
    expect(text).not.toContain('evil');
    expect(headers.get('cache-control')).toContain('no-store');
    expect((await alice.get(`${url}?endpoint=internal`)).text).toContain('server: https://inside/');
    expect(refusal(await one.as('viewer').get(url))).toEqual([403, 'Forbidden', undefined]);
    expect(refusal(await one.as('viewer').get(`${url}/info`))).toEqual([403, 'Forbidden', undefined]);
  });

  it("is withheld from a tenant when it leads to another's path", async () => {
    await issue('https://inside/clusters/contested/control-plane', 'https://outside');
    expect(refusal(await alice.get(url))).toEqual([409, 'KubeconfigUnavailable', undefined]);
    expect((await admin.get(url)).status).toBe(200);
  });
});

describe('a user with one RoleBinding', () => {
  it('sees that namespace only, in every reply', async () => {
    const paths = [
      '/control-planes',
      '/control-planes?q=secret',
      '/control-planes?limit=1&sort=-namespace',
      '/namespaces',
      '/namespaces?q=secret',
      '/session',
      '/classes',
      cp('team-a', 'squatter'),
    ];
    for (const path of paths) {
      const { status, text } = await alice.get(path);
      expect([path, status]).toEqual([path, 200]);
      expect(text).not.toMatch(/secret-team|racer/);
    }
    const { items, total, counts } = (await alice.get('/control-planes')).body;
    expect(items.map(({ name }) => name)).toEqual(await names(CONTROL_PLANES, 'team-a'));
    expect([total, counts.pending]).toEqual([items.length, items.length]);
  });

  it("cannot tell another's control plane from one that does not exist", async () => {
    for (const suffix of ['', '/kubeconfig', '/kubeconfig/info', '/events', '/registrations']) {
      const [real, absent] = [
        await alice.get(cp('secret-team', 'same') + suffix),
        await alice.get(cp('secret-team', 'absent') + suffix),
      ];
      expect([real.status, real.text]).toEqual([403, absent.text]);
    }
    const writes = [
      alice.post(cp('secret-team'), { name: 'same' }),
      alice.patch(cp('secret-team', 'same'), {}),
      alice.delete(cp('secret-team', 'same')),
      alice.get(cp('secret-team')),
    ];
    expect((await Promise.all(writes)).map(({ status }) => status)).toEqual([403, 403, 403, 403]);

    const preview = { namespace: 'secret-team', name: 'same' };
    expect((await alice.post('/name-previews', preview)).body).toMatchObject({
      problems: [],
      collisionsChecked: false,
    });
    expect((await admin.post('/name-previews', preview)).body.problems).toMatchObject([{ code: 'AlreadyExists' }]);
  });

  it('is told apart from one with none', async () => {
    expect((await one.as('nobody').get('/control-planes')).body).toMatchObject({
      items: [],
      total: 0,
      forbidden: true,
    });
    expect((await one.as('nobody').get('/classes')).body.items).toEqual([]);
    expect((await one.as('viewer').get('/control-planes?q=nothing')).body).toMatchObject({
      items: [],
      forbidden: false,
    });
  });

  it('hears of that namespace only, and of nothing once the binding is revoked', async () => {
    const touch = (namespace, name, value) =>
      cluster.admin.patch(CONTROL_PLANES, { namespace, name }, { metadata: { labels: { touched: value } } });
    const viewer = one.as('viewer');
    const [stream, witness] = [await viewer.notices(), await admin.notices()];
    await touch('secret-team', 'same', '1');
    await touch('team-a', 'web', '1');
    await expect.poll(stream.received).toContainEqual({ topic: 'control-plane', namespace: 'team-a', name: 'web' });
    expect(stream.text).not.toContain('secret-team');

    await cluster.admin.delete(ROLE_BINDINGS, { namespace: 'team-a', name: 'planedeck-viewer:viewer' });
    // Well short of the minute for which an answer could otherwise be kept.
    await expect.poll(async () => (await viewer.get(cp('team-a', 'web'))).status, { timeout: 10_000 }).toBe(403);
    await expect.poll(stream.received, { timeout: 10_000 }).toContainEqual({ topic: 'session' });
    await touch('team-a', 'edited', '1');
    await expect.poll(() => witness.text).toContain('edited');
    await addTenant(cluster.admin, 'a', { viewer: 'viewer' });
    await expect.poll(async () => (await touch('a', 'heir', String(Date.now()))) && stream.text).toContain('heir');
    expect(stream.text).not.toContain('edited');
    for (const each of [stream, witness]) each.close();
  });

  it.each(['alice', 'owner'])('as %s cannot write Endpoints, routes, status or claims with kubectl', async (user) => {
    const client = cluster.clientOf(user);
    const metadata = { namespace: 'team-a', name: 'web' };
    const attempts = [
      client.create(ENDPOINTS, { metadata, spec: {} }),
      client.create(HTTP_ROUTES, { metadata, spec: {} }),
      client.patch(CONTROL_PLANES, metadata, { status: {} }, { subresource: 'status' }),
      client.patch(REGISTRATIONS, { ...metadata, name: 'services' }, { status: {} }, { subresource: 'status' }),
      client.delete(CONFIG_MAPS, claimRef('contested')),
    ];
    expect((await Promise.allSettled(attempts)).map(({ reason }) => reason?.status)).toEqual([403, 403, 403, 403, 403]);
  });
});

describe('signing in', () => {
  it('is needed for everything but the health checks', async () => {
    for (const token of [undefined, 'wrong']) {
      for (const path of ['/control-planes', '/events', '/classes', '/session'])
        expect(refusal(await apiAs(one.url, token).get(path))).toEqual([401, 'Unauthenticated', undefined]);
    }
    expect((await fetch(`${one.url}/names?name=x`, { redirect: 'manual' })).headers.get('location')).toBe(
      '/sign-in?next=%2Fnames%3Fname%3Dx',
    );
    for (const path of ['/healthz', '/readyz']) expect((await fetch(one.url + path)).status).toBe(200);
    expect((await apiAs(one.url).get('/sign-in')).body.users).toEqual([]);
    expect((await apiAs(one.url).post('/sign-in', { user: 'admin' })).status).toBe(401);
  });

  it('gives a small cookie for a large token, good on both processes until sign-out', async () => {
    const { headers } = await apiAs(one.url).post('/sign-in', { token: BIG_TOKEN });
    expect(headers.get('set-cookie')).toMatch(/^\w+=[\w-]{43};.*HttpOnly/);
    const value = /=([\w-]+)/.exec(headers.get('set-cookie'))[1];
    const session = (method, { url }) =>
      apiAs(url).call(method, '/session', undefined, { Cookie: `planedeck_login_${new URL(url).port}=${value}` });
    expect((await session('GET', two)).body.user).toBe('big');
    const [stored] = (await cluster.admin.list(SECRETS, { namespace: STATE_NAMESPACE })).items;
    expect(Object.values(stored.data).map(atob).join()).not.toContain('xxxxxxxx');

    await session('DELETE', one);
    expect((await session('GET', one)).status).toBe(401);
    await expect.poll(async () => (await session('GET', two)).status).toBe(401);
  });

  it('works once by the printed link', async () => {
    const [link] = await one.printed(/http:\S+code=\S+/);
    const follow = async () => (await fetch(link, { redirect: 'manual' })).headers.get('set-cookie');
    const cookie = (await follow()).split(';')[0];
    expect((await apiAs(one.url).call('GET', '/session', undefined, { Cookie: cookie })).body.user).toBe(
      SERVICE_ACCOUNT,
    );
    expect(await follow()).toBeNull();
  });

  it('is refused from other sites and under other host names', async () => {
    const reply = await alice.call('POST', cp('team-a'), { name: 'forged' }, { Origin: 'http://127.0.0.1:1' });
    expect(refusal(reply)).toEqual([403, 'CrossOrigin', undefined]);
    const status = await new Promise((resolve) =>
      request(`${one.url}/sign-in`, { headers: { Host: 'rebound.example' } }, ({ statusCode }) =>
        resolve(statusCode),
      ).end(),
    );
    expect(status).toBe(403);
    expect((await fetch(`${one.url}/sign-in`)).headers.get('content-security-policy')).toMatch(
      /script-src 'self' 'nonce-[^']+';/,
    );
  });

  it('puts no token in the log', () => {
    for (const token of Object.values(cluster.tokens))
      expect(one.stdout + one.stderr + two.stdout + two.stderr).not.toContain(token);
  });
});

describe('when things go away', () => {
  it('removes a grant that no route needs', async () => {
    await expect.poll(() => names(GRANTS)).not.toContain('planedeck.team-a.kplane-apiserver');
  });

  it('says that its data is stale while the API server is down, then catches up', async () => {
    const { total } = (await alice.get('/control-planes')).body;
    await cluster.kubernetes.apiServer.process.stop();
    await expect.poll(async () => (await alice.get('/control-planes')).body).toMatchObject({ stale: true, total });
    expect(refusal(await alice.post(cp('team-a'), { name: 'meanwhile' }))).toEqual([503, 'Unavailable', undefined]);

    await cluster.kubernetes.restartApiServer();
    await cluster.admin.delete(CONTROL_PLANES, { namespace: 'team-a', name: 'squatter' });
    await expect
      .poll(async () => (await alice.get('/control-planes')).body)
      .toMatchObject({ stale: false, total: total - 1 });
    expect((await alice.post(cp('team-a'), { name: 'afterwards' })).status).toBe(201);
    await expect.poll(() => names(ENDPOINTS, 'team-a')).toContain('afterwards-endpoint');
  });

  it('hands back its Lease on the way out, and claims what appeared meanwhile', async () => {
    const holder = async () =>
      (await cluster.admin.get(LEASES, { namespace: STATE_NAMESPACE, name: 'planedeck-leader' })).spec.holderIdentity;
    const before = await holder();
    expect(await Promise.all([one.stop(), two.stop()])).toEqual([0, 0]);
    expect([before === '', await holder()]).toEqual([false, '']);

    // While nobody is watching, two take one path. The older gets it.
    const add = (name) =>
      cluster.admin.create(CONTROL_PLANES, {
        metadata: { namespace: 'a', name },
        spec: { virtual: { clusterPath: 'unwatched' } },
      });
    const { metadata } = await add('z-older');
    await expect.poll(() => Date.now() - Date.parse(metadata.creationTimestamp)).toBeGreaterThan(1100);
    await add('a-newer');
    one = await cluster.serve();
    await expect.poll(async () => (await claim('unwatched'))?.data.name).toBe('z-older');
  });

  it('follows the CRDs to cluster scope without a restart, and turns read-only', async () => {
    admin = one.as('admin');
    const swapped = kplaneCrds('Cluster').slice(1);
    for (const { metadata } of swapped) await cluster.admin.delete(CRDS, metadata);
    await expect.poll(async () => (await admin.get('/session')).body.scope).toBeNull();
    for (const { metadata } of swapped) await expect.poll(() => cluster.admin.get(CRDS, metadata)).toBeUndefined();
    await createCrds(cluster.admin, swapped);
    await cluster.admin.create(CONTROL_PLANES, { metadata: { name: 'legacy' }, spec: {} });

    await expect
      .poll(async () => (await admin.get('/control-planes')).body.items)
      .toMatchObject([{ namespace: '', name: 'legacy', managementNamespace: 'kplane-cp-legacy' }]);
    expect((await admin.get(cp('_', 'legacy'))).body.denied.delete).toContain('cluster-scoped');
    expect(refusal(await admin.delete(cp('_', 'legacy')))).toEqual([409, 'MigrationRequired', undefined]);
    expect((await one.as('alice').get('/control-planes')).body.total).toBe(0);
  });
});
