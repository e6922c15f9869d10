import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ListObjectsV2Command } from '@aws-sdk/client-s3';
import { generateX25519Identity } from 'age-encryption';
import { afterAll, expect, test, vi } from 'vitest';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { CLONING_ANNOTATION, EXPIRY_ANNOTATION } from '@/lib/schemas/lifetime';
import { newJournal, RESTORE_FORMAT } from '@/lib/snapshots/journal';
import { noChanges } from '@/lib/snapshots/report';
import { ClaimRecords } from '@/server/claims/records';
import { Records } from '@/server/cluster/records';
import { readHeads, readVersion } from '@/server/recovery/saved-states';
import { Documents } from '@/server/snapshots/storage/documents';
import { s3Store } from '@/server/snapshots/storage/s3';
import { apiAs, cp } from '../support/api';
import { findHelm, helm } from '../support/chart';
import { JOB, startCiIssuer } from '../support/ci-issuer';
import { removeDirectory, runCli, scratchDirectory, spawnCli } from '../support/cli';
import { startForeignControllers } from '../support/foreign-controllers';
import { addControlPlane } from '../support/inside';
import { clientFor, kubectl } from '../support/kube';
import { findS3Server, startS3 } from '../support/s3';
import { startSandbox } from '../support/sandbox';

/* The drill of docs/guides/recover-management-cluster.md. A sandbox's etcd also holds its control planes' data. */

const STORE = 's3://backups/planedeck';

const PLATFORM = `
apiVersion: controlplane.kplane.dev/v1alpha1
kind: ControlPlaneClass
metadata: {name: gold, annotations: {planedeck.dev/sleep-after: 2h}}
spec: {deletionPolicy: Retain, modesAllowed: [Virtual]}
---
apiVersion: planedeck.dev/v1alpha1
kind: Organisation
metadata: {name: globex}
spec: {quota: 3, members: [{kind: Group, name: globex-staff, role: editor}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: policies, namespace: planedeck-system}
data: {all.yaml: '{apiVersion: v1, kind: ConfigMap, metadata: {name: policy, namespace: default}}'}
---
apiVersion: planedeck.dev/v1alpha1
kind: Addon
metadata: {name: policies}
spec: {configMaps: [policies], selector: {matchLabels: {tier: gold}}}
---
apiVersion: controlplane.kplane.dev/v1alpha1
kind: ControlPlaneEndpoint
metadata: {name: by-hand, namespace: acme}
spec: {endpoint: 'https://api.example.com'}
`;

const RELEASE = `
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {type: NodePort, ports: [{port: 80}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {colour: {{ .Values.colour }}}
`;

const CONTENTS = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.shop.example.com}
spec:
  group: shop.example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: people, namespace: shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: User, name: ada}]
`;

const VOLUME = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], persistentVolumeReclaimPolicy: Delete, csi: {driver: disks.example.com, volumeHandle: one}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: orders, namespace: shop}
spec: {accessModes: [ReadWriteOnce], storageClassName: '', resources: {requests: {storage: 1Gi}}}
`;

const directory = scratchDirectory();
const cleanUps: (() => unknown)[] = [() => removeDirectory(directory), () => vi.unstubAllEnvs()];
afterAll(async () => {
  for (const cleanUp of cleanUps) await cleanUp();
});

async function run(kubeconfig: string, line: string, input = '') {
  const { ok, output } = await kubectl(kubeconfig, line.split(' '), input);
  expect(ok, output).toBe(true);
  return output;
}

function release(kubeconfig: string, colour: string) {
  const [chart, file] = [join(directory, 'web'), join(directory, `${crypto.randomUUID()}.kubeconfig`)];
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: web\nversion: 1.0.0\n');
  writeFileSync(join(chart, 'templates', 'all.yaml'), RELEASE);
  writeFileSync(file, kubeconfig, { mode: 0o600 });
  return helm(['upgrade', '--install', 'web', chart, '-n', 'shop', '--create-namespace'], { colour }, file);
}

const SERVERS_OWN = /^(uid|resourceVersion|creationTimestamp|generation|managedFields|last(Phase)?TransitionTime)$/;

/** What kubectl lists, without what differs between any two servers. */
async function listed(kubeconfig: string, line: string, ignored = SERVERS_OWN) {
  const output = await run(kubeconfig, `get ${line} -o json`);
  const reviver = (key, value) => (SERVERS_OWN.test(key) || ignored.test(key) ? undefined : value);
  const { items } = JSON.parse(output.slice(output.indexOf('{'), output.lastIndexOf('}') + 1), reviver);
  return Object.fromEntries(
    items.map(({ metadata: { annotations = {}, ...metadata }, ...item }) => [
      `${item.kind} ${metadata.namespace ?? ''}/${metadata.name}`,
      { ...item, metadata: { ...metadata, annotations } },
    ]),
  );
}

async function contentsOf(kubeconfig: string) {
  const all = await listed(kubeconfig, 'services,configmaps,secrets,rolebindings,pvc,pv,widgets,crds -n shop');
  delete all['ConfigMap shop/kube-root-ca.crt'];
  return all;
}

async function platformOf({ adminKubeconfig }) {
  const types =
    'controlplanes,controlplaneregistrations,controlplaneclasses,organisations,addons,blueprints,resourcequotas,rolebindings';
  const all = await listed(adminKubeconfig, `${types} -A`, /^(status|planedeck.dev\/(wake|expires-at))$/);
  return { ...all, ...(await listed(adminKubeconfig, 'controlplaneendpoints -n acme')) };
}

test('a lost management cluster comes back from the bucket and the key', { timeout: 400_000 }, async ({ skip }) => {
  skip(!(await findS3Server()) || !(await findHelm()));
  const s3 = await startS3('backups');
  cleanUps.unshift(() => s3.stop());
  const [key, keyFile] = [await generateX25519Identity(), join(directory, 'snapshot.key')];
  writeFileSync(keyFile, key);
  const storeFlags = ['--snapshot-store', STORE, '--snapshot-key', keyFile];
  for (const [name, value] of Object.entries(s3.env)) vi.stubEnv(name, value);
  const documents = new Documents(await s3Store(new URL(STORE)), async () => [key]);
  const issuer = await startCiIssuer();
  cleanUps.unshift(() => issuer.stop());
  async function start() {
    const sandbox = await startSandbox('empty', {
      args: [...storeFlags, '--pipeline-issuer', issuer.url],
      env: s3.env,
    });
    cleanUps.unshift(() => sandbox.stop());
    return { ...sandbox, api: sandbox.as('platform-admin') };
  }
  const savedStates = async () => {
    const { heads } = await readHeads(documents);
    return Promise.all([...heads].map(([id, { latest }]) => readVersion(documents, id, latest)));
  };

  // The fleet. One control plane has Planedeck's controllers, and the other has somebody else's.
  const old = await start();
  await old.api.post('/tenants', { name: 'acme', quota: 5, costCentre: 'CC-7', owner: { kind: 'User', name: 'ada' } });
  await old.api.post('/tenants', { name: 'acme-shop', parent: 'acme', quota: 2, owner: { kind: 'User', name: 'bo' } });
  await old.api.post('/tenants', { name: 'initech', owner: { kind: 'User', name: 'peter' } });
  const pipeline = { name: 'ci', role: 'reader', issuer: issuer.url, claims: { repository_id: JOB.repository_id } };
  await old.api.post('/tenants/acme/pipelines', pipeline);
  await run(old.adminKubeconfig, 'apply -f -', PLATFORM);
  await run(
    old.adminKubeconfig,
    'apply -f -',
    '{apiVersion: planedeck.dev/v1alpha1, kind: Blueprint, metadata: {name: usual, namespace: acme}, spec: {controlPlane: {className: gold}}}',
  );
  await run(old.adminKubeconfig, 'wait --for=condition=Ready organisation/globex --timeout=120s');
  const [prod, data] = await Promise.all([
    addControlPlane(old.api, 'acme-shop', 'prod', { className: 'gold', controllers: true, labels: { tier: 'gold' } }),
    addControlPlane(old.api, 'globex', 'data', { deletionPolicy: 'Destroy' }),
  ]);
  await run(old.adminKubeconfig, 'annotate controlplane prod -n acme-shop planedeck.dev/protected=true');
  const foreign = await startForeignControllers(data.kubeconfig);
  cleanUps.unshift(() => foreign.stop());
  const before = await Promise.all(
    [prod, data].map(async ({ kubeconfig, path }) => {
      expect(await release(kubeconfig, 'blue')).toMatchObject({ ok: true });
      await run(kubeconfig, 'apply -f -', CONTENTS);
      await run(kubeconfig, 'wait --for=condition=Established crd/widgets.shop.example.com');
      await run(
        kubeconfig,
        'create -f -',
        `{apiVersion: shop.example.com/v1, kind: Widget, metadata: {name: gear, namespace: shop}, spec: {of: '${path}'}}`,
      );
      // Planedeck's own controllers bind no volumes.
      if (path === data.path) {
        await run(kubeconfig, 'apply -f -', VOLUME);
        await run(kubeconfig, 'wait --for=jsonpath={.status.phase}=Bound pvc/orders -n shop --timeout=60s');
      }
      const { id } = (await old.api.post(`${path}/snapshots`, {})).body;
      const snapshot = `/namespaces/${path.split('/')[2]}/snapshots/${id}`;
      await expect.poll(async () => (await old.api.get(snapshot)).body.complete).toBe(true);
      return contentsOf(kubeconfig);
    }),
  );
  const claims = new ClaimRecords(old.admin);
  const { uid } = (await old.admin.get(NAMESPACES, { name: 'acme' })).metadata;
  await claims.recordDestroyed('erased');
  await claims.give({ path: 'retained', holder: { namespace: 'acme', namespaceUid: uid, name: 'gone' }, seen: true });
  // Flux's mark keeps it past its expiry, so that it is saved with one that has passed.
  const overdue = {
    labels: { 'kustomize.toolkit.fluxcd.io/name': 'fleet' },
    annotations: { [EXPIRY_ANNOTATION]: '2020-01-01T00:00:00Z' },
  };
  await old.admin.patch(CONTROL_PLANES, { namespace: 'globex', name: 'data' }, { metadata: overdue });
  await expect.poll(async () => JSON.stringify(await savedStates().catch(() => []))).toMatch(/held-expiry/);
  const described = async () =>
    (await s3.client.send(new ListObjectsV2Command({ Bucket: 'backups', Prefix: 'planedeck/_snapshots/' }))).KeyCount;
  await expect.poll(described).toBe(2);
  const platform = await platformOf(old);
  const founding = async ({ api }, name) => (await api.get(`/activity?namespace=${name}&action=created`)).body.items;
  const founded = await Promise.all(['acme', 'acme-shop'].map((name) => founding(old, name)));
  expect(founded.map(({ length }) => length)).not.toContain(0);
  const keys = { Bucket: 'backups', Prefix: 'planedeck/_activity/' };
  const shopUid = (await old.admin.get(NAMESPACES, { name: 'acme-shop' })).metadata.uid;
  await expect
    .poll(async () => JSON.stringify((await s3.client.send(new ListObjectsV2Command(keys))).Contents))
    .toSatisfy((listed) => [uid, shopUid].every((each) => listed?.includes(each)));

  // The disaster begins with the deletion of a namespace, which must not reach the saved state.
  await old.admin.delete(NAMESPACES, { name: 'initech' });
  await expect.poll(() => old.admin.get(NAMESPACES, { name: 'initech' })).toBeUndefined();
  await claims.recordDestroyed('last');
  await expect.poll(async () => (await savedStates().catch(() => []))[0]?.destroyed).toContain('last');
  await foreign.stop();
  await old.stop();

  const fresh = await start();
  const { api } = fresh;
  const plan = (await api.post('/recovery?dryRun=true', {})).body;
  expect(plan.controlPlanes).toMatchObject([
    { namespace: 'acme-shop', state: 'Missing', snapshot: { isComplete: true } },
    { namespace: 'globex', state: 'Missing', snapshot: { isComplete: true } },
  ]);
  expect(plan.plan.effects).toContainEqual(
    expect.objectContaining({ who: { kind: 'User', name: 'ada' }, names: ['acme', 'acme-shop'] }),
  );
  expect(await fresh.admin.get(NAMESPACES, { name: 'acme' })).toBeUndefined();

  const command = ['recover', '--kubeconfig', fresh.kubeconfig, ...storeFlags, '--yes'];
  const killed = spawnCli(command, s3.env);
  await expect
    .poll(async () => (await fresh.admin.list(CONTROL_PLANES)).items.length || killed.child.exitCode !== null, {
      interval: 10,
    })
    .toBeTruthy();
  await killed.stop('SIGKILL');
  const repeated = await runCli(command, s3.env);
  expect(repeated, repeated.stdout).toMatchObject({ code: 0 });
  expect(repeated.stdout).toMatch(/acme-shop\/prod +Filled[^]*globex\/data +Filled[^]*Tokens and logins are not saved/);

  await expect.poll(() => platformOf(fresh), { interval: 1000 }).toEqual(platform);
  expect((await api.get('/tenants/acme')).body).toMatchObject({ quota: 5, costCentre: 'CC-7' });
  expect((await api.get('/relink')).body.items).toEqual([]);
  const signedIn = await api.post('/sign-in/pipeline', {
    tenant: 'acme',
    name: 'ci',
    idToken: await issuer.sign(fresh.url),
  });
  expect((await apiAs(fresh.url, signedIn.body.token).get(prod.path)).status).toBe(200);
  for (const [index, name] of ['acme', 'acme-shop'].entries())
    await expect.poll(async () => (await founding(fresh, name)).at(-1)).toEqual(founded[index].at(-1));
  const [erased, retained] = await Promise.all(
    ['erased', 'retained'].map((path) => new ClaimRecords(fresh.admin).claimOn(path)),
  );
  const acme = await fresh.admin.get(NAMESPACES, { name: 'acme' });
  expect([erased.destroyed, retained.holder.namespaceUid]).toEqual([true, acme.metadata.uid]);
  expect(Date.parse((await api.get(data.path)).body.expiresAt)).toBeGreaterThan(Date.now() + 6 * 86_400_000);

  const kubeconfigs = await Promise.all(
    [prod, data].map(async ({ path }) => (await api.get(`${path}/kubeconfig`)).text),
  );
  const again = await startForeignControllers(kubeconfigs[1]);
  cleanUps.unshift(() => again.stop());
  await expect
    .poll(async () => (await api.get(prod.path)).body, { timeout: 120_000 })
    .toMatchObject({
      ready: true,
      controllers: { state: 'Running' },
      addons: [{ name: 'policies', state: 'Applied' }],
    });
  for (const [index, kubeconfig] of kubeconfigs.entries())
    await expect.poll(() => contentsOf(kubeconfig), { interval: 1000 }).toEqual(before[index]);
  expect((await release(kubeconfigs[1], 'green')).stdout).toContain('REVISION: 2');

  // A later recovery brings back nothing that has been removed, and does not fill a control plane that is in use.
  await run(fresh.adminKubeconfig, 'delete rolebindings --all -n initech');
  const ref = { namespace: 'globex', name: 'data' };
  const mark = (value: string) =>
    fresh.admin.patch(CONTROL_PLANES, ref, { metadata: { annotations: { [CLONING_ANNOTATION]: value } } });
  await mark('failed');
  await expect.poll(async () => (await api.get(cp('globex', 'data'))).body.ready).toBe(false);
  expect((await api.post('/recovery', {})).body.plan.effects).toEqual([]);
  const row = async () => (await api.get('/recovery')).body.controlPlanes.find(({ name }) => name === 'data');
  await expect
    .poll(row, { interval: 500 })
    .toMatchObject({ state: 'Failed', note: expect.stringContaining('written after it was lost') });

  // Nor one whose data is older than its snapshot, as when the shared server's etcd has survived.
  const holder = { ...ref, namespaceUid: (await fresh.admin.get(NAMESPACES, { name: 'globex' })).metadata.uid };
  const job = newJournal({ clusterPath: data.clusterPath, holder }, 'platform-admin');
  const now = new Date().toISOString();
  const restore = { kind: 'restore', snapshot: (await row()).snapshot.id, prune: false, chosen: {} };
  await mark(job.id);
  await new Records(fresh.admin, RESTORE_FORMAT).create(job.id, {
    ...job,
    ...noChanges(),
    ...restore,
    recovery: { takenAt: now, savedAt: now },
  });
  await expect.poll(row, { interval: 500 }).toMatchObject({ state: 'Kept' });

  // A job that is past its first look still leaves each object that somebody has written.
  const late = newJournal({ clusterPath: data.clusterPath, holder }, 'platform-admin');
  await mark(late.id);
  await new Records(fresh.admin, RESTORE_FORMAT).create(late.id, {
    ...late,
    ...noChanges(),
    ...restore,
    standing: 'between',
    recovery: { takenAt: now, savedAt: now },
  });
  await expect.poll(row, { interval: 500 }).toMatchObject({ state: 'Partial' });
  const settings = await clientFor(kubeconfigs[1]).get(CONFIG_MAPS, { namespace: 'shop', name: 'settings' });
  expect([settings.data.colour, (await api.get('/tenants/initech/members')).body.items]).toEqual(['green', []]);
});
