import { Command } from 'commander';
import { formatChecks } from '@/lib/status/checks';
import { WebhookRegistration } from '../admission/registration';
import { FleetWatch } from '../cluster/fleet-watch';
import { watchNetwork } from '../cluster/network';
import type { ClusterOptions } from '../kube/clients';
import { SharedServerMonitor } from '../shared-server/monitor';
import { SharedServer } from '../shared-server/shared-server';
import { checkInstallation } from '../status/installation';
import { connectTo } from './connect';
import { withKplaneFlags, type KplaneOptions } from './kplane-flags';
import { flag, withClusterFlags } from './options';
import { note, say } from './output';
import { whileWatching } from './watching';

type Options = ClusterOptions & KplaneOptions & { json?: boolean };

export function doctorCommand(): Command {
  const description = 'check how Planedeck and kplane are installed, writing nothing; exits 1 if a check fails';
  return withKplaneFlags(withClusterFlags(new Command('doctor').description(description)))
    .addOption(flag('--json', 'print the checks as JSON'))
    .action(doctor);
}

async function doctor(options: Options): Promise<void> {
  const cluster = await connectTo(options, options.json ? note : say);
  const source = new FleetWatch(cluster.service, options);
  const network = watchNetwork(source, options.allowOrigin ?? [], () => undefined);
  const installation = {
    cluster,
    source,
    network,
    monitor: new SharedServerMonitor(new SharedServer(cluster, source.settings, network, options), network),
    webhook: new WebhookRegistration(source.watches),
    isNamingFixed: options.naming !== undefined,
  };
  const items = await whileWatching(source, () => checkInstallation(installation, cluster.self));
  say(options.json ? JSON.stringify({ items }, null, 2) : formatChecks(items));
  if (items.some(({ level }) => level === 'failing')) process.exitCode = 1;
}
