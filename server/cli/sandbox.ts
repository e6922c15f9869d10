import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import type { Config } from '../app/config';
import { defaultDataDirectory } from '../sandbox/directories';
import { LOOPBACK } from '../sandbox/ports';
import { startSandbox } from '../sandbox/sandbox';
import { SCENARIOS, type ScenarioName } from '../sandbox/scenarios';
import { openDashboard } from './dashboard';
import {
  activityRetentionFlag,
  exploreTimeoutFlag,
  portFlag,
  selfServiceFlags,
  sharedKubeconfigFlag,
  snapshotFlags,
} from './dashboard-flags';
import { withLifetime } from './lifetime';
import { checkLinks, linkFlags } from './link-flags';
import { flag, newCommand, parseNonEmpty } from './options';
import { printResult, say } from './output';
import { pipelineIssuerFlag } from './pipeline-flags';

interface Options extends Pick<
  Config,
  | 'snapshotStore'
  | 'snapshotKey'
  | 'snapshotLimit'
  | 'activityRetention'
  | 'selfServiceGroup'
  | 'selfServiceQuota'
  | 'helpUrl'
  | 'pipelineIssuer'
  | 'name'
  | 'colour'
  | 'link'
  | 'sharedKubeconfig'
> {
  port: number;
  dataDir?: string;
  scenario?: ScenarioName;
  withoutWebhook?: boolean;
  exploreTimeout: number;
}

export function sandboxCommand(): Command {
  return newCommand('sandbox', 'run the dashboard on a real Kubernetes of its own, with no cluster and no Docker', [
    portFlag(),
    flag('--data-dir <folder>', 'where its state is kept (default: ~/.local/share/planedeck/<scenario>)').argParser(
      parseNonEmpty,
    ),
    flag('--scenario <name>', 'what a new sandbox starts with (default: demo)').choices(Object.keys(SCENARIOS)),
    flag('--without-webhook', 'turn the admission webhook off, to see what kubectl can then do'),
    sharedKubeconfigFlag(),
    exploreTimeoutFlag(),
    ...selfServiceFlags(),
    ...snapshotFlags('a folder beside its state'),
    activityRetentionFlag(),
    pipelineIssuerFlag(),
    ...linkFlags(),
  ]).action(runSandbox);
}

function runSandbox({ port, dataDir, scenario, withoutWebhook, ...settings }: Options): Promise<void> {
  checkLinks({ ...settings, host: LOOPBACK, port, publicUrls: [] });
  return withLifetime(async (lifetime) => {
    const directory = resolve(dataDir ?? defaultDataDirectory(scenario ?? 'demo'));
    const dashboard = await openDashboard(LOOPBACK, port, lifetime);
    dashboard.loadPages();
    const sandbox = await startSandbox({ ...lifetime, directory, scenario, say });
    const webhook = withoutWebhook ? undefined : sandbox.config.webhook;
    const { ports } = await dashboard.start(
      {
        host: LOOPBACK,
        port,
        publicUrls: [],
        trustedProxies: 0,
        readOnly: false,
        ...sandbox.config,
        webhook,
        withoutWebhook,
        controllersUrl: dashboard.url.replace(/^http:/, 'https:'),
        snapshotStore: join(directory, 'snapshots'),
        makesSnapshotKey: true,
        ...settings,
      },
      sandbox.cluster,
    );
    await sandbox.registerWebhook(ports.webhook);
    await sandbox.announce(dashboard.url);

    say(`\nPlanedeck is ready at ${dashboard.url}\n`);
    say(`  State:               ${directory}`);
    say(`  Admin's kubeconfig:  ${sandbox.kubeconfig}`);
    if (sandbox.kubectl) say(`  kubectl:             ${sandbox.kubectl}`);
    say('\nPress Ctrl-C to stop. Everything is kept for next time.');
    printResult({ url: dashboard.url, directory, kubeconfig: sandbox.kubeconfig, kubectl: sandbox.kubectl });
    const crash = await Promise.race([lifetime.interrupted, sandbox.crashed]);
    if (crash) throw crash;
  });
}
