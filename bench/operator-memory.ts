import { randomBytes, webcrypto } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { X509CertificateGenerator } from '@peculiar/x509';
import { writeKubeconfig } from '@/lib/control-planes/kubeconfig';
import { servedPath } from '@/lib/endpoints/urls';
import { KPLANE_NAMESPACE, KUBECONFIG_KEYS } from '@/lib/kplane';
import { resourcePath, SECRETS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { MEBIBYTE, operatorMemory } from '@/lib/migration/memory';
import { kplaneCrds } from '@/lib/schemas/crd';
import { ENDPOINTS } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { createCrds } from '@/server/install/install';
import type { KubeClient } from '@/server/kube/client';
import { createWithNamespace } from '@/server/kube/create';
import { weighSecrets } from '@/server/migration/survey';
import type { Kubernetes } from '@/server/sandbox/kubernetes';
import { freePort, LOOPBACK } from '@/server/sandbox/ports';
import { addLegacyControlPlane } from '@/test/support/legacy-fleet';
import { migrate, times, withKubernetes } from './migration/common';

/* Reads the peak resident memory of kplane's own operator, beside a fleet and other Secrets. It needs Linux. */

const USAGE = 'npm run bench -- operator-memory --operator FILE [--size N] [--secrets MIB,MIB] [--successor FILE]';
const ACCOUNT = { namespace: KPLANE_NAMESPACE, name: 'controlplane-admin' };
/** Enough garbage for Go's heap to grow as far as it will. */
const RECONCILES = 100;

const { values } = parseArgs({
  options: {
    operator: { type: 'string' },
    successor: { type: 'string' },
    size: { type: 'string', default: '100' },
    secrets: { type: 'string', default: '0' },
  },
});
const size = Number(values.size);
const otherSecrets = values.secrets.split(',').map(Number);
const mebibytes = (bytes: number): string => `${(bytes / MEBIBYTE).toFixed(1)} MiB`;

async function rsaAuthority(): Promise<string> {
  const algorithm = {
    name: 'RSASSA-PKCS1-v1_5',
    hash: 'SHA-256',
    modulusLength: 2048,
    publicExponent: Uint8Array.of(1, 0, 1),
  };
  const crypto = webcrypto as Crypto;
  const keys = await crypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const certificate = await X509CertificateGenerator.createSelfSigned({ name: 'CN=kplane-ca', keys }, crypto);
  return btoa(certificate.toString('pem'));
}

async function seed({ apiServer: { admin, url } }: Kubernetes): Promise<void> {
  const ca = await rsaAuthority();
  await createCrds(admin, kplaneCrds('Cluster'));
  await createWithNamespace(admin, SERVICE_ACCOUNTS, { metadata: ACCOUNT });
  await admin.create(SECRETS, {
    metadata: { ...ACCOUNT, name: 'kplane-cluster-signing-keys' },
    data: { 'ca.crt': ca },
  });
  await times(size, async (index) => {
    const name = `cp-${index}`;
    // client-go resolves the dots, so the one API server also stands in for every virtual cluster.
    const server = `${url}${servedPath(name)}/../../..`;
    const endpointRef = { name: `${name}-endpoint` };
    await admin.create(ENDPOINTS, { metadata: endpointRef, spec: { endpoint: server } });
    const { status } = await addLegacyControlPlane(admin, { name }, { endpointRef });
    const cluster = { server, 'certificate-authority-data': ca };
    const file = btoa(writeKubeconfig({ cluster, user: { token: await newToken(admin) } }, 'controlplane', 'admin'));
    const data = { [KUBECONFIG_KEYS.internal]: file, [KUBECONFIG_KEYS.external]: file };
    await admin.patch(SECRETS, { name: '', ...status?.kubeconfigSecretRef }, { data });
  });
}

async function newToken(admin: KubeClient): Promise<string> {
  const path = resourcePath(SERVICE_ACCOUNTS, ACCOUNT, 'token');
  return (await admin.request<{ status: { token: string } }>({ method: 'POST', path, body: { spec: {} } })).status
    .token;
}

async function peakOf(kubernetes: Kubernetes, program: string, reconciles: number): Promise<string> {
  const { certFile, keyFile } = kubernetes.pki.admin;
  const kubeconfig = await kubernetes.saveKubeconfig('operator.kubeconfig', 'operator', {
    'client-certificate-data': readFileSync(certFile, 'base64'),
    'client-key-data': readFileSync(keyFile, 'base64'),
  });
  const address = `${LOOPBACK}:${await freePort()}`;
  const flags = [`--metrics-bind-address=${address}`, '--metrics-secure=false', '--health-probe-bind-address=0'];
  const operator = kubernetes.supervisor.start('operator', program, [`--kubeconfig=${kubeconfig}`, ...flags]);
  const reconciled = async (): Promise<number> => {
    const text = await fetch(`http://${address}/metrics`).then((reply) => reply.text(), String);
    return Number(/reconcile_total\{controller="controlplane",result="success"\} (\d+)/.exec(text)?.[1]);
  };
  await operator.waitFor(async () => (await reconciled()) >= reconciles);
  const status = readFileSync(`/proc/${operator.pid}/status`, 'utf8');
  await operator.stop();
  const read = (field: string): string => mebibytes(1024 * Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]));
  return `peak ${read('VmHWM')}, of which the program's file ${read('RssFile')}`;
}

async function measure(kubernetes: Kubernetes, operator: string): Promise<void> {
  const { admin } = kubernetes.apiServer;
  await seed(kubernetes);
  let added = 0;
  for (const total of otherSecrets) {
    await times(2 * (total - added), (index) => {
      const data = { chunk: randomBytes(MEBIBYTE / 2).toString('base64') };
      return admin.create(SECRETS, { metadata: { namespace: 'default', name: `other-${total}-${index}` }, data });
    });
    added = total;
    const peak = await peakOf(kubernetes, operator, Math.min(size, RECONCILES));
    console.log(`${size} control planes, ${mebibytes(await weighSecrets(admin))} in all Secrets: ${peak}`);
  }
  if (!values.successor) return;

  console.log(`estimate after a migration: ${mebibytes(operatorMemory(size, await weighSecrets(admin)))}`);
  await kubernetes.startControllers();
  await migrate(admin, size);
  const stored = await weighSecrets(admin, STATE_NAMESPACE);
  console.log(`backup, request and report: ${Math.round(stored / size)} bytes for each control plane`);
  console.log(`the new operator: ${await peakOf(kubernetes, values.successor, size)}`);
  console.log(`started again: ${await peakOf(kubernetes, values.successor, Math.min(size, RECONCILES))}`);
}

const { operator } = values;
if (!operator || !(size > 0) || otherSecrets.some((total, index) => !(total >= (otherSecrets[index - 1] ?? 0)))) {
  console.error(`Usage: ${USAGE}\nThe sizes in --secrets must rise.`);
  process.exit(1);
}
// The operator inherits it, and runs without it in its pod.
delete process.env.GOGC;
await withKubernetes((kubernetes) => measure(kubernetes, operator));
