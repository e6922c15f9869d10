import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseAllDocuments } from 'yaml';
import * as kinds from '@/lib/kube/resources';
import { bindRole } from '@/lib/install/roles';
import { STATE_NAMESPACE } from '@/lib/state';
import { createWithNamespace } from '@/server/kube/create';
import { condaProgram } from './conda';

export const CHART = fileURLToPath(new URL('../../deploy/chart', import.meta.url));
export const SERVICE_ACCOUNT = `system:serviceaccount:${STATE_NAMESPACE}:planedeck`;

const ACCOUNT = { namespace: STATE_NAMESPACE, name: 'planedeck' };
const RBAC_KINDS = [kinds.SERVICE_ACCOUNTS, kinds.ROLE_BINDINGS, kinds.CLUSTER_ROLE_BINDINGS];

export const findHelm = () => condaProgram('helm', 'kubernetes-helm');

/** Runs the real helm, with these values. It never sees the developer's own kubeconfig. */
export async function helm(args: string[], values = undefined, kubeconfig = '/nonexistent/kubeconfig') {
  const program = await findHelm();
  const options = { env: { ...process.env, KUBECONFIG: kubeconfig } };
  return new Promise<{ ok: boolean; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(program, [...args, ...(values ? ['--values', '-'] : [])], options, (error, stdout, stderr) =>
      resolve({ ok: !error, stdout, stderr }),
    );
    child.stdin.on('error', () => undefined).end(JSON.stringify(values ?? {}));
  });
}

export async function render(values, args = []) {
  const { ok, stdout, stderr } = await helm(
    ['template', 'planedeck', CHART, '-n', STATE_NAMESPACE, '--kube-version=1.29.0', ...args],
    values,
  );
  if (!ok) throw new Error(stderr);
  return parseAllDocuments(stdout).flatMap((document) => document.toJS() ?? []);
}

/** Makes the chart's service account with the chart's bindings, and resolves to a token of it. */
export async function addServiceAccount(admin, values) {
  const objects = (await findHelm())
    ? await render({ ...values, webhook: { enabled: false } }, ['--show-only', 'templates/service-account.yaml'])
    : withoutHelm();
  for (const object of objects) {
    const resource = RBAC_KINDS.find(({ kind }) => kind === object.kind);
    await createWithNamespace(admin, resource, object);
  }
  return tokenOf(admin, ACCOUNT);
}

export async function tokenOf(admin, account, audiences: string[] = undefined) {
  const path = kinds.resourcePath(kinds.SERVICE_ACCOUNTS, account, 'token');
  const body = {
    apiVersion: 'authentication.k8s.io/v1',
    kind: 'TokenRequest',
    spec: { expirationSeconds: 7200, audiences },
  };
  return (await admin.request({ method: 'POST', path, body })).status.token;
}

/** What an installed chart's pod would run with, but on loopback and with its files under `mounts`. */
export async function podSettings(admin, namespace: string, mounts: string) {
  const pod = (await admin.get(kinds.DEPLOYMENTS, { namespace, name: 'planedeck' })).spec.template.spec;
  const [{ args, env = [], volumeMounts }] = pod.containers;
  for (const { name, mountPath } of volumeMounts) {
    const { secret, configMap } = pod.volumes.find((volume) => volume.name === name);
    const source = { namespace, name: secret?.secretName ?? configMap.name };
    const { data } = await admin.get(secret ? kinds.SECRETS : kinds.CONFIG_MAPS, source);
    mkdirSync(mounts + mountPath, { recursive: true });
    for (const [file, content] of Object.entries(data))
      writeFileSync(join(mounts + mountPath, file), secret ? atob(content) : content);
  }
  const local = ['--host=127.0.0.1', '--metrics-port=0', '--shutdown-delay=0'];
  const given = args.map((arg) => arg.replace('=/etc/', `=${mounts}/etc/`).replace(/^(--webhook-port)=.*/, '$1=0'));
  return {
    args: [...given, ...local],
    env: Object.fromEntries(env.map(({ name, value }) => [name, value])),
    token: await tokenOf(admin, { namespace, name: pod.serviceAccountName }),
  };
}

/** For a machine with neither helm nor conda. */
function withoutHelm() {
  const subject = { kind: 'ServiceAccount', ...ACCOUNT };
  return [
    { kind: 'ServiceAccount', metadata: ACCOUNT },
    bindRole('planedeck-service', subject),
    bindRole('planedeck-state', subject, STATE_NAMESPACE),
  ];
}
