import { resolve } from 'node:path';
import { Command } from 'commander';
import { defaultDataDirectory } from '../sandbox/directories';
import { LOOPBACK } from '../sandbox/ports';
import { startSandbox } from '../sandbox/sandbox';
import { SCENARIOS, type ScenarioName } from '../sandbox/scenarios';
import { openDashboard } from './dashboard';
import { withLifetime } from './lifetime';
import { flag, portFlag } from './options';
import { say } from './output';

interface Options {
  port: number;
  dataDir?: string;
  scenario?: ScenarioName;
}

export function sandboxCommand(): Command {
  return new Command('sandbox')
    .description('run the dashboard on a real Kubernetes of its own, with no cluster and no Docker')
    .addOption(portFlag())
    .addOption(flag('--data-dir <folder>', 'where its state is kept (default: ~/.local/share/planedeck/<scenario>)'))
    .addOption(
      flag('--scenario <name>', 'what a new sandbox starts with (default: demo)').choices(Object.keys(SCENARIOS)),
    )
    .action(runSandbox);
}

function runSandbox({ port, dataDir, scenario }: Options): Promise<void> {
  return withLifetime(async (lifetime) => {
    const directory = resolve(dataDir ?? defaultDataDirectory(scenario ?? 'demo'));
    const dashboard = await openDashboard(LOOPBACK, port, lifetime);
    const sandbox = await startSandbox({ ...lifetime, directory, scenario, say });
    await dashboard.start(
      { host: LOOPBACK, port, publicUrls: [], readOnly: false, ...sandbox.config },
      sandbox.cluster,
    );
    await sandbox.announce(dashboard.url);

    say(`\nPlanedeck is ready at ${dashboard.url}\n`);
    say(`  State:               ${directory}`);
    say(`  Admin's kubeconfig:  ${sandbox.kubeconfig}\n`);
    say('Press Ctrl-C to stop. Everything is kept for next time.');
    const crash = await Promise.race([lifetime.interrupted, sandbox.crashed]);
    if (crash) throw crash;
  });
}
