import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { expect } from 'vitest';
import { parse, stringify } from 'yaml';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { bindRole } from '@/lib/install/roles';
import { CLUSTER_ROLE_BINDINGS, CONFIG_MAPS, CRDS, resource, SECRETS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { createWithNamespace } from '@/server/kube/create';
import { writeKubeconfig } from '@/server/kube/kubeconfig-file';
import { waitUntil } from '@/server/process/timing';
import { freePort, LOOPBACK } from '@/server/sandbox/ports';
import { Supervisor } from '@/server/sandbox/processes';
import { findHelm, tokenOf } from '../support/chart';
import { GIT_HOST, shown } from './guide';

const APPLICATIONS = resource('argoproj.io/v1alpha1', 'Application', 'applications');
const PROJECTS = resource('argoproj.io/v1alpha1', 'AppProject', 'appprojects');

const namespace = 'argocd';
const ACCOUNT = { namespace, name: 'argocd-application-controller' };
const labels = { 'app.kubernetes.io/part-of': 'argocd' };

/** Makes what Argo CD's own installation would, with the guide's settings. Resolves to the controller's kubeconfig. */
async function install({ admin, adminKubeconfig }) {
  for (const file of ['application-crd.yaml', 'appproject-crd.yaml'])
    await admin.create(CRDS, parse(readFileSync(join(process.env.PLANEDECK_ARGO_CRDS, file), 'utf8')));
  await createWithNamespace(admin, SERVICE_ACCOUNTS, { metadata: ACCOUNT });
  const binding = bindRole('cluster-admin', { kind: 'ServiceAccount', ...ACCOUNT });
  await admin.create(CLUSTER_ROLE_BINDINGS, { ...binding, metadata: { name: ACCOUNT.name } });
  await admin.create(CONFIG_MAPS, shown('ConfigMap', 'argocd-cm'));
  await admin.create(SECRETS, {
    metadata: { namespace, name: 'argocd-secret', labels },
    data: { 'server.secretkey': btoa(crypto.randomUUID()) },
  });
  for (const kind of [APPLICATIONS, PROJECTS])
    await waitUntil(kind.plural, () => admin.list(kind).then(Boolean, () => false));
  const { cluster } = readKubeconfig(adminKubeconfig);
  return writeKubeconfig({ cluster, user: { token: await tokenOf(admin, ACCOUNT) } }, 'management', ACCOUNT.name);
}

/** Runs Redis, the repository server and the application controller against a sandbox. */
export async function startArgo(sandbox, home: string) {
  if (Object.values(networkInterfaces()).some((addresses) => addresses.some(({ internal }) => !internal)))
    throw new Error(
      "Argo CD's controller listens on every address. Use npm run test:argo, which gives it only loopback.",
    );

  const KUBECONFIG = join(home, 'kubeconfig');
  writeFileSync(KUBECONFIG, await install(sandbox), { mode: 0o600 });
  const env = {
    HOME: home,
    TMPDIR: home,
    PATH: dirname(await findHelm()) + delimiter + process.env.PATH,
    KUBECONFIG,
    // Has https://kubernetes.default.svc mean the cluster of that kubeconfig.
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ARGOCD_GPG_ENABLED: 'false',
    ARGOCD_ASK_PASS_SOCK: join(home, 'ask-pass.sock'),
  };
  const supervisor = new Supervisor(join(home, 'logs'));
  const [redis, repositories] = [await freePort(), await freePort()];
  const startAs = async (name: string, args: string[]) =>
    supervisor.start(name, '/usr/bin/env', [
      ...Object.entries({ ...env, ARGOCD_BINARY_NAME: name }).map((pair) => pair.join('=')),
      process.env.PLANEDECK_ARGO_CD,
      `--redis=${LOOPBACK}:${redis}`,
      `--metrics-port=${await freePort()}`,
      ...args,
    ]);
  const logOf = (name: string) => readFileSync(join(home, 'logs', `${name}.log`), 'utf8');
  const logged = (name: string, words: string) => async () => logOf(name).includes(words);

  try {
    await supervisor
      .start('redis', process.env.PLANEDECK_ARGO_REDIS, ['--bind', LOOPBACK, '--port', `${redis}`, '--save', ''])
      .waitFor(logged('redis', 'Ready to accept'));
    const listening = [`--address=${LOOPBACK}`, `--port=${repositories}`, `--metrics-address=${LOOPBACK}`];
    await (await startAs('argocd-repo-server', listening)).waitFor(logged('argocd-repo-server', 'is listening'));
    const controller = await startAs('argocd-application-controller', [
      `--namespace=${namespace}`,
      `--repo-server=${LOOPBACK}:${repositories}`,
      // Otherwise each object's health is only in Redis, for Argo CD's own server to read.
      '--persist-resource-health',
    ]);
    await controller.waitFor(logged('argocd-application-controller', 'Starting configmap/secret informers'));
  } catch (error) {
    await supervisor.close();
    throw error;
  }

  const local = { [GIT_HOST]: `file://${join(home, 'git')}` };
  return {
    stop: () => supervisor.close(),
    controllerLog: () => logOf('argocd-application-controller'),
    addProject: (name: string, values = {}) =>
      sandbox.admin.create(PROJECTS, shown('AppProject', name, { ...local, ...values })),
    application: (name: string, values = {}) =>
      openApplication(sandbox.admin, shown('Application', name, { ...local, ...values })),
  };
}

/** One of the guide's Applications and its repository. The first `push` makes both. */
function openApplication(admin, manifest) {
  const { metadata: ref, spec } = manifest;
  const repository = new URL(spec.source.repoURL).pathname;
  const folder = join(repository, spec.source.path);
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args: string[]) => execFileSync('git', args, { cwd: repository, env, encoding: 'utf8' }).trim();
  const read = () => admin.get(APPLICATIONS, ref);
  const annotate = (key: string, value: string) =>
    admin.patch(APPLICATIONS, ref, { metadata: { annotations: { [`argocd.argoproj.io/${key}`]: value } } });
  mkdirSync(folder, { recursive: true });

  /** Has Argo CD render the repository and compare it again, and waits until it has. */
  async function refresh() {
    await annotate('refresh', 'hard');
    await expect.poll(async () => (await read()).metadata.annotations?.['argocd.argoproj.io/refresh']).toBeUndefined();
  }

  async function state() {
    const { operation, status } = await read();
    const resources = status?.resources ?? [];
    const nameOf = ({ kind, name }) => `${kind}/${name}`;
    return {
      isCurrent: status?.sync?.revision === git('rev-parse', 'HEAD'),
      isSyncing: operation !== undefined,
      sync: status?.sync?.status,
      drifted: resources.filter((each) => each.status !== 'Synced').map(nameOf),
      health: Object.fromEntries(resources.map((each) => [nameOf(each), each.health?.status])),
      message: status?.operationState?.message,
      startedAt: status?.operationState?.startedAt,
      conditions: status?.conditions,
    };
  }

  async function reaches(wanted: object) {
    try {
      await expect.poll(state).toMatchObject(wanted);
    } catch (cause) {
      throw new Error(`Argo CD says of ${ref.name}: ${JSON.stringify(await state(), null, 2)}`, { cause });
    }
  }
  const synced = (health = {}) => reaches({ isCurrent: true, isSyncing: false, sync: 'Synced', health });

  return {
    folder,
    state,
    reaches,
    synced,
    refresh,
    /** Commits these files, where null removes one. */
    async push(files: Record<string, object | null>) {
      for (const [name, object] of Object.entries(files)) {
        const file = join(folder, `${name}.yaml`);
        if (object) writeFileSync(file, stringify(object));
        else rmSync(file);
      }
      git('init', '--quiet');
      git('add', '--all');
      git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--allow-empty', '-m', 'Change');
      await ((await read()) ? refresh() : admin.create(APPLICATIONS, manifest));
    },
    /** Self-healing would hide a difference, so this also shows that no sync ran. */
    async hasNoDrift() {
      const { startedAt } = await state();
      await refresh();
      expect(await state()).toMatchObject({ isSyncing: false, sync: 'Synced', drifted: [], startedAt });
    },
    change: (changes: object) => admin.patch(APPLICATIONS, ref, changes),
    /** What `argocd app delete` writes. */
    async deleteWithObjects() {
      await admin.patch(APPLICATIONS, ref, { metadata: { finalizers: ['resources-finalizer.argocd.argoproj.io'] } });
      await admin.delete(APPLICATIONS, ref);
    },
    /** What `argocd app confirm-deletion` writes. */
    confirm: () => annotate('deletion-approved', new Date().toISOString()),
    /** What `argocd app terminate-op` writes. A running sync can write over it, so it is repeated. */
    async terminate() {
      await expect
        .poll(async () => {
          const { operation, metadata, status } = await read();
          if (operation && status.operationState.phase === 'Running') {
            const { resourceVersion } = metadata;
            const operationState = { phase: 'Terminating' };
            await admin.patch(APPLICATIONS, ref, { metadata: { resourceVersion }, status: { operationState } });
          }
          return operation;
        })
        .toBeUndefined();
    },
  };
}
