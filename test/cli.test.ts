import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { claimRef } from '@/lib/claims/claim';
import { controllersPolicy, NETWORK_POLICIES, pipelinesNamespace } from '@/lib/install/confinement';
import { CLUSTER_ROLES, CONFIG_MAPS, CRDS, EVENTS, LEASES, NAMESPACES, SECRETS } from '@/lib/kube/resources';
import { ownerReferenceTo } from '@/lib/schemas/control-plane';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CLASSES, CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { version } from '@/package.json';
import { listen } from '@/server/http/listen';
import { createCrds } from '@/server/installation/install';
import { createWithNamespace } from '@/server/kube/create';
import { scanDependents } from '@/server/migration/scan';
import { freePort } from '@/server/sandbox/ports';
import { describeKubeconfigs } from './kubeconfigs/cases';
import { describeThrottling } from './kubeconfigs/throttling';
import { apiAs, cp, refusal } from './support/api';
import { runCli } from './support/cli';
import { kubernetesRelease } from './support/conda';
import { addCrd } from './support/inside';
import { addTenant, REFERENCE } from './support/kube';
import { borrowCluster } from './support/shared';

/* On Kubernetes 1.29 with no Gateway API, as the kplane CLI installs it, wherever that release can be had. */

const older = await kubernetesRelease('1.29');
let cluster;

const setConfig = (name, data) =>
  cluster.admin.apply(CONFIG_MAPS, { metadata: { namespace: 'kplane-system', name }, data });

function kubeconfigWith(name, change) {
  const file = join(cluster.directory, name);
  writeFileSync(file, change(readFileSync(cluster.kubeconfigs.admin, 'utf8')));
  return file;
}

async function expectOneMessage(args, ...phrases) {
  const { code, stderr } = await runCli(args);
  expect([code, stderr.trim().split('\n').length], stderr).toEqual([1, 1]);
  for (const phrase of phrases) expect(stderr).toContain(phrase);
}

beforeAll(async () => {
  cluster = await borrowCluster(undefined, older);
});
afterAll(() => cluster?.stop());

describe('the command line', () => {
  const serve = (kubeconfig, ...args) => ['serve', '--port', '0', '--kubeconfig', kubeconfig, ...args];

  it.skipIf(!older)('is being tried on Kubernetes 1.29 (needs micromamba, mamba or conda)', async () => {
    expect(await cluster.admin.request({ method: 'GET', path: '/version' })).toMatchObject({
      gitVersion: expect.stringMatching(/^v1\.29\./),
    });
  });

  it('has --version, and --help that names each variable', async () => {
    expect((await runCli(['--version'])).stdout).toBe(`${version}\n`);
    expect((await runCli(['serve', '--help'])).stdout).toMatch(/--namespace-prefix[^]*PLANEDECK_NAMESPACE_PREFIX/);
    expect(await runCli(['serve'], { PLANEDECK_PORT: 'eighty' })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('PLANEDECK_PORT'),
    });
  });

  it('says what to do about a kubeconfig that is missing, broken or wrong', async () => {
    await expectOneMessage(['serve', '--port', '0'], 'no kubeconfig at', '--kubeconfig', 'planedeck sandbox');
    await expectOneMessage(serve(kubeconfigWith('broken', (text) => `${text}\n\t: [`)), 'not a readable kubeconfig');
    await expectOneMessage(
      serve(cluster.kubeconfigs.admin, '--context', 'other'),
      'no context "other"',
      'planedeck-sandbox',
    );
    await expectOneMessage(
      serve(kubeconfigWith('expired', (text) => text.replace(cluster.tokens.admin, 'old'))),
      'does not accept',
    );
    const closed = await freePort();
    await expectOneMessage(
      serve(kubeconfigWith('down', (text) => text.replace(/127\.0\.0\.1:\d+/, `127.0.0.1:${closed}`))),
      'Cannot reach',
    );
    const tenant = kubeconfigWith('tenant', (text) => text.replace(/server: \S+/, '$&/clusters/dev/control-plane'));
    await expectOneMessage(['install', '--kubeconfig', tenant], 'virtual control plane', '--allow-tenant-context');
  });

  it('says what to do about a busy port, and about absent CRDs', async () => {
    const squatter = createServer();
    const port = String(await listen(squatter, '127.0.0.1', 0));
    await expectOneMessage(
      ['sandbox', '--port', port, '--data-dir', join(cluster.directory, 'unused')],
      `Port ${port}`,
      '--port',
    );
    squatter.close();
    await expectOneMessage(serve(cluster.kubeconfigs.admin), "lacks kplane's CRDs", 'planedeck install');
  });

  it('installs roles and missing CRDs, and never alters a CRD that is there', async () => {
    const [classes] = kplaneCrds('Namespaced');
    classes.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.future = { type: 'string' };
    await createCrds(cluster.admin, [classes]);
    const before = await cluster.admin.get(CRDS, classes.metadata);

    const printed = await runCli(['install', '--print', '--kubeconfig', cluster.kubeconfigs.admin]);
    const names = parseAllDocuments(printed.stdout).map((document) => document.toJS().metadata.name);
    expect(names).toEqual(
      expect.arrayContaining([
        'controlplanes.controlplane.kplane.dev',
        'planedeck-admin',
        'planedeck-owner',
        'planedeck-editor',
        'planedeck-viewer',
        'planedeck-controllers',
      ]),
    );
    expect(names).not.toContain(classes.metadata.name);
    await expectOneMessage(['install', '--kubeconfig', cluster.kubeconfigs.nobody], 'cluster admin');
    expect(await cluster.admin.get(CLUSTER_ROLES, { name: 'planedeck-admin' })).toBeUndefined();

    for (const expected of ['controlplanes.controlplane.kplane.dev created', 'left as they are']) {
      const { code, stdout } = await runCli(['install', '--kubeconfig', cluster.kubeconfigs.admin], {
        PLANEDECK_PRINT: 'false',
      });
      expect([code, stdout]).toEqual([
        0,
        expect.stringMatching(new RegExp(`^Cluster: .*${cluster.kubernetes.apiServer.url}[^]*${expected}`)),
      ]);
    }
    expect((await cluster.admin.get(CRDS, classes.metadata)).spec).toEqual(before.spec);
    expect(await cluster.admin.scopeOf(CONTROL_PLANES)).toBe('Namespaced');
    expect(await cluster.admin.get(NETWORK_POLICIES, controllersPolicy.metadata)).toMatchObject(controllersPolicy);
    expect(await cluster.admin.get(NAMESPACES, pipelinesNamespace.metadata)).toMatchObject(pipelinesNamespace);
  });

  it("a migration searches a CRD named events for dependents, and not Kubernetes' own", async () => {
    const ownerReferences = [ownerReferenceTo({ metadata: { name: 'dev', uid: 'any' } })];
    const metadata = { namespace: 'default', name: 'owned', ownerReferences };
    await cluster.admin.create(await addCrd(cluster.admin, 'Event', 'a.example'), { metadata });
    await cluster.admin.create(EVENTS, { metadata, involvedObject: { namespace: 'default' } });
    expect((await scanDependents(cluster.admin)).found).toMatchObject([{ resource: { group: 'a.example' } }]);
  });

  it('says what to do about missing permissions', async () => {
    await expectOneMessage(serve(cluster.kubeconfigs.nobody), 'may not list and watch', 'planedeck-service');
  });
});

it("keeps the Kubernetes client library out of kubectl's credential plugin and out of the browser", () => {
  const root = join(import.meta.dirname, '..');
  const scripts = readdirSync(join(root, '.next/static'), { recursive: true }).filter((name) => name.endsWith('.js'));
  const bundles = [
    ...['', '-client', '-full'].map((name) => `dist/planedeck${name}.js`),
    ...scripts.map((name) => `.next/static/${name}`),
  ];
  const holdsLibrary = (file) => readFileSync(join(root, file), 'utf8').includes('inClusterUser');
  expect(bundles.filter(holdsLibrary)).toEqual(['dist/planedeck-full.js']);
});

describeKubeconfigs(() => cluster);
describeThrottling(() => cluster);

describe('serve, beside what the kplane CLI made', () => {
  const cliUrl = (host) => `https://${host}/clusters/dev/control-plane`;

  beforeAll(async () => {
    const operatorConfig = { 'operatorconfig.yaml': 'managementNamespacePrefix: vcp-\netcdPrefix: /registry\n' };
    await createWithNamespace(cluster.admin, CONFIG_MAPS, {
      metadata: { namespace: 'kplane-system', name: 'operator-config' },
      data: operatorConfig,
    });
    await setConfig('kplane-management', { ingressPort: '9443' });
    await cluster.admin.create(CLASSES, { metadata: { name: 'starter' }, spec: {} });
    await cluster.admin.create(CLASSES, {
      metadata: { name: 'routed' },
      spec: { gateway: { hostnameTemplate: '{{.Name}}.example.com', parentRef: { namespace: 'a', name: 'b' } } },
    });
    const spec = {
      endpoint: cliUrl('kplane-apiserver.kplane-system.svc.cluster.local:6443'),
      externalEndpoint: cliUrl('127.0.0.1:9443'),
    };
    await cluster.admin.create(ENDPOINTS, { metadata: { namespace: 'default', name: 'dev-endpoint' }, spec });
    await cluster.admin.create(CONTROL_PLANES, {
      metadata: { namespace: 'default', name: 'dev' },
      spec: { classRef: { name: 'starter' }, endpointRef: { name: 'dev-endpoint' } },
    });
    await addTenant(cluster.admin, 'team-a', { alice: 'editor' });
  });

  it('writes nothing at all with --read-only', async () => {
    const dashboard = await cluster.serve([], {
      kubeconfig: cluster.kubeconfigs.admin,
      env: { PLANEDECK_READ_ONLY: 'true' },
    });
    const admin = dashboard.as('admin');
    expect((await admin.get('/control-planes')).body.items).toMatchObject([
      { name: 'dev', clusterPath: 'dev', managementNamespace: 'vcp-dev', ready: false },
    ]);
    const writes = [
      admin.post(cp('team-a'), { name: 'x' }),
      admin.patch(cp('default', 'dev'), {}),
      admin.delete(cp('default', 'dev')),
      admin.post(`${cp('default', 'dev')}/registrations`, { name: 'x' }),
    ];
    for (const reply of await Promise.all(writes)) expect(refusal(reply)).toEqual([403, 'ReadOnly', undefined]);
    expect((await apiAs(dashboard.url).post('/sign-in', { token: cluster.tokens.alice })).status).toBe(200);
    expect(await dashboard.stop()).toBe(0);
    for (const resource of [CONFIG_MAPS, SECRETS, LEASES])
      expect((await cluster.admin.list(resource, { namespace: STATE_NAMESPACE })).items).toEqual([]);
  });

  it("claims the CLI's path, and takes the prefix and URLs from its ConfigMaps", async () => {
    // This kubeconfig holds an admin's client certificate, which must never stand in for a user's token.
    const { certFile, keyFile } = cluster.kubernetes.pki.admin;
    const user = {
      'client-certificate-data': readFileSync(certFile, 'base64'),
      'client-key-data': readFileSync(keyFile, 'base64'),
    };
    const dashboard = await cluster.serve([], {
      kubeconfig: await cluster.kubernetes.saveKubeconfig('certificate', 'admin', user),
    });
    const [alice, admin] = [dashboard.as('alice'), dashboard.as('admin')];
    expect((await alice.get('/session')).body).toMatchObject({ user: 'alice', platformAdmin: false });
    expect((await apiAs(dashboard.url, 'wrong').get('/session')).status).toBe(401);
    await expect
      .poll(async () => (await cluster.admin.get(CONFIG_MAPS, claimRef('dev')))?.data)
      .toMatchObject({ namespace: 'default', name: 'dev' });

    expect((await alice.post(cp('team-a'), { name: 'dev', className: 'starter' })).body).toMatchObject({
      managementNamespace: 'vcp-team-a-dev',
      clusterPath: 'team-a-dev-c553f163',
    });
    await expect
      .poll(async () => (await cluster.admin.get(ENDPOINTS, { namespace: 'team-a', name: 'dev-endpoint' }))?.spec)
      .toEqual({
        endpoint:
          'https://kplane-apiserver.kplane-system.svc.cluster.local:6443/clusters/team-a-dev-c553f163/control-plane',
        externalEndpoint: 'https://127.0.0.1:9443/clusters/team-a-dev-c553f163/control-plane',
      });
    expect((await alice.post(cp('team-a'), { name: 'web', className: 'routed' })).body.error.message).toContain(
      'Gateway API is not installed',
    );
    expect(refusal(await alice.patch(cp('team-a', 'dev'), { className: 'routed' }))).toEqual([
      422,
      'Invalid',
      'className',
    ]);
    expect((await admin.get(cp('default', 'dev'))).body).toMatchObject({
      problems: [],
      endpoints: { join: { url: cliUrl('127.0.0.1:9443') } },
    });
    await dashboard.stop();
  });

  it.skipIf(!REFERENCE).each(['cluster', 'namespaced', 'qualified'])(
    'previews every reference name under the %s profile (needs PLANEDECK_REFERENCE_DIR)',
    async (profile) => {
      const dashboard = await cluster.app(['--read-only', '--naming', profile]);
      const preview = async (namespace, name) =>
        (await dashboard.as('nobody').post('/name-previews', { namespace, name })).body;
      const isLabel = (text) => /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text);
      for (const vector of JSON.parse(readFileSync(join(REFERENCE, 'naming-vectors.json'), 'utf8')).names) {
        await setConfig('operator-config', { 'operatorconfig.yaml': `managementNamespacePrefix: ${vector.prefix}` });
        await expect.poll(async () => (await preview('a', 'b')).naming.prefix).toBe(vector.prefix);
        const { managementNamespace, kubeconfigSecret, clusterPath, problems } = await preview(
          vector.namespace,
          vector.name,
        );
        expect([managementNamespace.value, kubeconfigSecret.value, clusterPath.value]).toEqual([
          vector.managementNamespace[profile],
          vector.kubeconfigSecret,
          vector.clusterPath,
        ]);
        for (const { value } of [managementNamespace, clusterPath]) {
          expect(
            problems.some(({ code, message }) => code === 'InvalidGeneratedName' && message.includes(`"${value}"`)),
            value,
          ).toBe(!isLabel(value));
        }
      }
      await dashboard.stop();
    },
  );
});
