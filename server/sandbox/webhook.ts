import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { webhookConfigurations } from '@/lib/admission/configuration';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { probeWebhook } from '../admission/probe';
import { newWebhookSecret } from '../installation/install';
import { waitUntil } from '../process/timing';
import type { ApiServer } from './servers';
import type { Pki } from './pki';
import { LOOPBACK } from './ports';

/** Has the API server show its certificate to webhooks, so that no other user of the machine can pose as it. */
export async function writeAdmissionConfiguration(directory: string, { admin }: Pki): Promise<string> {
  const kubeConfigFile = join(directory, 'admission.kubeconfig');
  const user = { 'client-certificate': admin.certFile, 'client-key': admin.keyFile };
  await writeFile(kubeConfigFile, JSON.stringify({ apiVersion: 'v1', kind: 'Config', users: [{ name: '*', user }] }));

  const apiVersion = 'apiserver.config.k8s.io/v1';
  const configuration = { apiVersion, kind: 'WebhookAdmissionConfiguration', kubeConfigFile };
  const plugins = ['Mutating', 'Validating'].map((phase) => ({ name: `${phase}AdmissionWebhook`, configuration }));
  const file = join(directory, 'admission.json');
  await writeFile(file, JSON.stringify({ apiVersion, kind: 'AdmissionConfiguration', plugins }));
  return file;
}

/** Resolves once the API server is seen to ask the webhook at this port, or without one to ask none. */
export async function registerWebhook(
  { apiServer: { admin }, pki }: { apiServer: ApiServer; pki: Pki },
  port: number | undefined,
): Promise<void> {
  const caBundle = await readFile(pki.caFile, 'base64');
  const configurations = webhookConfigurations(
    (path) => ({ url: `https://${LOOPBACK}:${port}${path}`, caBundle }),
    newWebhookSecret(),
  );
  for (const [kind, configuration] of configurations)
    await (port ? admin.apply(kind, configuration) : admin.delete(kind, configuration.metadata));

  if ((await admin.scopeOf(CONTROL_PLANES)) !== 'Namespaced') return;
  // An interrupted migration's freeze, or an unfinished relist, refuses the probe for reasons of its own.
  const isCurrent = async (): Promise<boolean> => {
    const { outcome, detail = '' } = await probeWebhook(admin);
    return outcome === (port ? 'refused' : 'admitted') || outcome === 'untried' || detail.includes('migration');
  };
  await waitUntil('the admission webhook', isCurrent);
}
