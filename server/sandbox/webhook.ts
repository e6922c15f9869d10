import { readFile } from 'node:fs/promises';
import { webhookConfigurations } from '@/lib/admission/configuration';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { probeWebhook } from '../admission/probe';
import { newWebhookSecret } from '../installation/install';
import { waitUntil } from '../process/timing';
import type { Kubernetes } from './kubernetes';
import { LOOPBACK } from './ports';

/** Resolves once the API server is seen to ask the webhook at this port, or without one to ask none. */
export async function registerWebhook(
  { apiServer: { admin }, pki }: Pick<Kubernetes, 'apiServer' | 'pki'>,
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
