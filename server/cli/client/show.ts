import type { Command } from 'commander';
import { CP } from '@/lib/contract/call';
import { keyOf } from '@/lib/kube/object';
import { controlPlanePage } from '@/lib/paths';
import { describeUser } from '@/lib/rbac/pipelines';
import { describeSchedule } from '@/lib/schemas/lifetime';
import { facts, print } from '../output';
import { connectToPlanedeck, homeOf, type ClientOptions } from './connection';
import { describeExpiry } from './control-planes';
import { asClient, asPlatform, NAME_ARGUMENT, onOne } from './flags';
import { describeLabels } from './labels';

export function showCommands(): Command[] {
  return [
    asPlatform('whoami', 'show who you are signed in as, and on which server').action(whoami),
    asClient('get', 'show a control plane', 'the one that has a control plane of this name')
      .argument(...NAME_ARGUMENT)
      .action(onOne(get)),
  ];
}

async function whoami(options: ClientOptions): Promise<void> {
  const { call, server } = await connectToPlanedeck(options);
  const [{ user, platformAdmin, cluster }, namespaces] = await Promise.all([
    call('GET /session', {}),
    call('GET /namespaces', {}),
  ]);
  const unlisted = namespaces.total - namespaces.items.length;
  const words = facts({
    User: describeUser(user),
    'Signed in with': options.token ? '--token or PLANEDECK_TOKEN' : 'the saved login',
    Server: server,
    Cluster: cluster,
    'Platform admin': platformAdmin ? 'yes' : 'no',
    Namespaces: (namespaces.items.join(', ') || 'none') + (unlisted > 0 ? ` and ${unlisted} more` : ''),
  });
  print(options.output, { user, server, cluster, platformAdmin, namespaces }, words);
}

async function get(name: string, options: ClientOptions): Promise<void> {
  const connection = await connectToPlanedeck(options);
  const { call, server } = connection;
  const params = { namespace: options.namespace ?? (await homeOf(connection, name)), name };
  const found = await call(`GET ${CP}/{name}`, { params });
  const { controllers, addons, snapshotSchedules } = found;
  const words = facts({
    Name: keyOf(found),
    Status: `${found.status} (${found.reason}). ${found.unreported?.meaning ?? ''}`,
    Problems: found.problems.map(({ message }) => message).join(' '),
    Frozen: found.freeze?.reason,
    Class: found.className,
    Labels: describeLabels(found.labels),
    'Cluster path': found.clusterPath,
    Created: found.createdAt + (found.createdBy ? ` by ${describeUser(found.createdBy)}` : ''),
    Expiry: found.expiresAt && describeExpiry(found),
    Protected: found.protected ? 'yes' : 'no',
    'Deletion policy': found.deletionPolicy.policy,
    Controllers: [controllers.state, controllers.reason].filter(Boolean).join('. '),
    'Add-ons': addons.map((addon) => `${addon.name} (${addon.state})`).join(', '),
    Schedules: snapshotSchedules.map((each) => describeSchedule(each)).join('. '),
    'Last snapshot': found.lastSnapshotAt,
    'Last used': found.lastUsedAt,
    Page: server + controlPlanePage(found),
  });
  print(options.output, found, words);
}
