import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '@/server/sandbox/ports';
import { startSandbox } from '@/server/sandbox/sandbox';
import { ADMIN_USER, SERVICE_USER } from '@/server/sandbox/seed';
import { apiAs } from './api';
import { removeDirectory, scratchDirectory, startDashboard } from './cli';
import { clientFor } from './kube';

/** The sandbox's Kubernetes and operator in this process, so that a Planedeck can be started and killed beside them. */
export async function startPlatform() {
  const directory = scratchDirectory();
  const life = new AbortController();
  const cleanUps = [];
  const sandbox = await startSandbox({
    directory,
    scenario: 'empty',
    say() {},
    defer: (each) => cleanUps.unshift(each),
    signal: life.signal,
  });
  const { tokens } = JSON.parse(readFileSync(join(directory, 'state.json'), 'utf8'));
  const adminKubeconfig = readFileSync(sandbox.kubeconfig, 'utf8');
  const kubeconfig = join(directory, 'service.kubeconfig');
  writeFileSync(kubeconfig, adminKubeconfig.replace(tokens[ADMIN_USER], tokens[SERVICE_USER]));
  const { sharedApiUrl, webhook } = sandbox.config;
  const [port, webhookPort] = [await freePort(), await freePort()];

  const platform = {
    directory,
    kubernetes: sandbox.kubernetes,
    adminKubeconfig,
    sharedApiUrl,
    adminToken: tokens[ADMIN_USER],
    kube: clientFor(adminKubeconfig),
    url: `http://127.0.0.1:${port}`,
    planedeck: undefined,
    /** Starts `planedeck serve` with the webhook, in place of the last one and at the same URL. */
    async serve(args = [], env = {}, { downloadsKey = true } = {}) {
      await platform.planedeck?.stop();
      const flags = {
        kubeconfig,
        port,
        'shared-api-url': sharedApiUrl,
        'external-api-url': sharedApiUrl,
        'webhook-port': webhookPort,
        'webhook-cert': webhook.certFile,
        'webhook-key': webhook.keyFile,
      };
      platform.planedeck = await startDashboard(
        ['serve', ...Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]), ...args],
        env,
      );
      await sandbox.registerWebhook(webhookPort);
      if (downloadsKey && args.includes('--snapshot-store') && !args.includes('--snapshot-key'))
        await apiAs(platform.url, platform.adminToken).post('/snapshot-key/downloads');
    },
    async stop() {
      await platform.planedeck?.stop();
      life.abort();
      for (const cleanUp of cleanUps) await cleanUp();
      removeDirectory(directory);
    },
  };
  return platform;
}
