import { afterAll, beforeAll, expect, test } from 'vitest';
import { VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import * as kinds from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { statusOf } from '@/server/migration/status';
import { operatorDeployment } from '@/server/sandbox/operator/operator';
import RELEASED from '../released/19bc5f6/short-lived.json';
import { runCli, spawnCli } from '../support/cli';
import { kubernetesRelease } from '../support/conda';
import { expectSuccess, list, migratedState, NEW_IMAGE, startLegacyCluster } from '../support/legacy';
import { startTripwire } from '../support/tripwire';

// One migration that is killed several times, and what admins do in between. It runs on Kubernetes 1.29 wherever that can be had.
let cluster, tripwire, before, run;

beforeAll(async () => {
  cluster = await startLegacyCluster({ programs: await kubernetesRelease('1.29') });
  tripwire = await startTripwire(cluster);
  before = await cluster.state();
  run = ['run', '--mapping', cluster.mapping, '--operator-image', NEW_IMAGE];
});
afterAll(() => (tripwire?.stop(), cluster?.stop()));

/** How many freezes are on, and how many replicas the operator has. */
const freezeAndOperator = async () => [
  (await list(cluster.admin, VALIDATING_WEBHOOKS)).length,
  (await cluster.admin.get(kinds.DEPLOYMENTS, operatorDeployment.metadata)).spec.replicas,
];

test('interrupted while it is still planning, it starts nothing', async () => {
  const cli = spawnCli(['migrate', ...run, '--yes', '--kubeconfig', tripwire.kubeconfigOf('admin')]);
  let sent = false;
  tripwire.armOn(cli.child, (_, url) => void (sent ||= url.includes('/deployments') && cli.child.kill('SIGINT')));
  await cli.exited;
  expect([cli.child.signalCode, await cluster.journal()]).toEqual(['SIGINT', undefined]);
});

test('killed with finalizers half removed, it shows as Interrupted within 30 s, and another admin abandons it and rolls it back', async () => {
  await tripwire.kill(['inside', 'strip-finalizers'], run);
  const { id } = await cluster.journal();
  const phase = async () => (await statusOf(cluster.admin, id, { record: false })).phase;
  expect(await phase()).toBe('Running');
  await expect.poll(phase, { timeout: 30_000, interval: 500 }).toBe('Interrupted');

  expectSuccess(await cluster.migrate(['abandon', '--yes'], 'second'));
  expect([await phase(), await freezeAndOperator()]).toEqual(['Abandoned', [0, 1]]);
  expectSuccess(await cluster.migrate(['rollback', '--yes'], 'second'));
  expect(await cluster.state()).toEqual(before);
});

test('a resume stops the operator and freezes again, and will not swap over what was made in between', async () => {
  const { admin } = cluster;
  await tripwire.kill(['before', 'swap'], run);
  await tripwire.expireLock();
  const intruder = { metadata: { name: 'intruder' }, spec: {} };
  const [{ metadata: freeze }] = await list(admin, VALIDATING_WEBHOOKS);
  // Under any other name, the freeze that a released Planedeck left behind would never be lifted.
  expect(freeze).toMatchObject(RELEASED.find(({ kind }) => kind === VALIDATING_WEBHOOKS.kind).metadata);
  await admin.delete(VALIDATING_WEBHOOKS, freeze);
  await admin.patch(kinds.DEPLOYMENTS, operatorDeployment.metadata, { spec: { replicas: 1 } });
  await expect.poll(() => admin.create(CONTROL_PLANES, intruder)).toBeDefined();

  expect(await cluster.migrate(['run', '--yes'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('intruder was made'),
  });
  expect((await admin.get(kinds.DEPLOYMENTS, operatorDeployment.metadata)).spec.replicas).toBe(0);
  await expect(cluster.clientOf('second').delete(CONTROL_PLANES, intruder.metadata)).rejects.toThrow('frozen');
  await cluster.clientOf('admin').delete(CONTROL_PLANES, intruder.metadata);
});

test('killed inside the swap and the recreation, then across an API server restart, it reaches the same end', async () => {
  await tripwire.kill(['at the CRD in', 'swap'], run, 'second');
  const crd = { name: kinds.qualifiedName(CONTROL_PLANES) };
  await cluster.clientOf('second').delete(kinds.CRDS, crd);
  await expect.poll(() => cluster.admin.get(kinds.CRDS, crd)).toBeUndefined();
  // With no CRD to be seen, a dashboard still starts, and install does not put its own in.
  const dashboard = await cluster.serve([], { kubeconfig: cluster.kubeconfigs.admin });
  expect((await dashboard.as('admin').get('/session')).body).toMatchObject({
    scope: null,
    migration: { kind: 'scope' },
  });
  // Nothing calls a control plane gone, or advises what would undo the migration.
  const read = async (path) => (await dashboard.as('admin').get(path)).body;
  const { items, causes } = await read('/findings');
  expect([items, (await read('/retained-data')).items, causes.map(({ id }) => id)]).toEqual([[], [], ['migration']]);
  const checks = (await read('/status')).items.filter(({ id }) => id === 'crds' || id === 'operator');
  expect(checks.map(({ remedy }) => remedy)).toEqual(
    Array(2).fill(expect.stringContaining('resume it or roll it back')),
  );
  await dashboard.stop();
  const install = await runCli(['install', '--kubeconfig', cluster.kubeconfigs.admin]);
  expect(install).toMatchObject({ code: 1, stderr: expect.stringContaining('is replacing the CRDs') });

  await tripwire.expireLock();
  const abandoned = await cluster.migrate(['abandon', '--yes']);
  expectSuccess(abandoned);
  expect(abandoned.stdout).toMatch(/payments: Only the backup holds it[^]*stays stopped/);
  expect(await freezeAndOperator()).toEqual([0, 0]);

  await tripwire.kill(['inside', 'recreate'], run);
  await tripwire.expireLock();
  // Whether the garbage collector has caught up by now is chance, and the operator must be as the command says.
  const { stdout } = await cluster.migrate(['abandon', '--yes'], 'second');
  const [, started] = /is Abandoned[^]*(?:(was started)|stays stopped, because the garbage collector)/.exec(stdout);
  expect(await freezeAndOperator()).toEqual([0, started ? 1 : 0]);

  const cli = spawnCli(['migrate', 'run', '--yes', '--kubeconfig', cluster.kubeconfigs.second]);
  await cli.printed(/Recreate objects/);
  await cluster.kubernetes.apiServer.process.stop();
  await cluster.kubernetes.restartApiServer();
  expect(await cli.exited, cli.stdout + cli.stderr).toBe(0);
  expect(await cluster.state()).toEqual(migratedState(before, { image: NEW_IMAGE }));
  expect(cluster.watch.finalizing).toEqual([]);
});
