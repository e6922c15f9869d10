import type { Command } from 'commander';
import { formatChecks } from '@/lib/status/checks';
import { wireStatus } from '../app/wire';
import { Manager } from '../cluster/manager';
import { withoutWrites, type ClusterOptions } from '../kube/clients';
import { connectTo } from './connect';
import { kplaneFlags, type KplaneOptions } from './kplane-flags';
import { clusterFlags, flag, newCommand } from './options';
import { note, say } from './output';
import { whileWatching } from './watching';

type Options = ClusterOptions & KplaneOptions & { json?: boolean };

export function doctorCommand(): Command {
  const description = 'check how Planedeck and kplane are installed, writing nothing; exits 1 if a check fails';
  return newCommand('doctor', description, [
    ...clusterFlags(),
    ...kplaneFlags(),
    flag('--json', 'print the checks as JSON'),
  ]).action(doctor);
}

async function doctor(options: Options): Promise<void> {
  const clients = await connectTo(options, options.json ? note : say);
  const manager = new Manager(withoutWrites(clients), options);
  const { installation } = wireStatus(manager);
  const items = await whileWatching(manager, () => installation.check(manager.clients.self));
  say(options.json ? JSON.stringify({ items }, null, 2) : formatChecks(items));
  if (items.some(({ level }) => level === 'failing')) process.exitCode = 1;
}
