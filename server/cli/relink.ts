import type { Command } from 'commander';
import { plural } from '@/lib/numbers';
import { relinkRequest } from '@/lib/relink/api';
import { CAUSES, gainsOf, TREE_CHANGES } from '@/lib/relink/words';
import { validate } from '@/lib/schemas/validate';
import { wireCluster } from '../app/wire';
import { Actor } from '../cluster/actor';
import { Manager } from '../cluster/manager';
import type { ClusterOptions } from '../kube/clients';
import { reviewIdentity } from '../kube/reviews';
import { logOnlyProblems } from '../process/log';
import { previewRelink, relink } from '../tenants/relink';
import { connectTo, whileWatching } from './connect';
import { kplaneFlags, type KplaneOptions } from './kplane-flags';
import { clusterFlags, flag, newCommand } from './options';
import { applyPlan, print, say } from './output';

type Options = ClusterOptions & KplaneOptions & { yes?: boolean; forget?: boolean; output?: 'json' };

export function relinkCommand(): Command {
  const description =
    'after a restore that gave namespaces new UIDs, reconnect them to their tenants, quotas and cluster paths';
  return newCommand('relink', description, [
    ...clusterFlags(),
    ...kplaneFlags(),
    flag('--forget', 'remove the named namespaces from the tenant tree instead, because they were not restored'),
    flag('--yes', 'do not ask for confirmation'),
  ])
    .argument('[namespace...]', 'the namespaces to relink (default: all that the preview lists)')
    .action(run);
}

async function run(names: string[], { yes, forget, ...options }: Options): Promise<void> {
  logOnlyProblems();
  const clients = await connectTo(options, say);
  // Here the admin's own rights write Planedeck's records, so the admin is shown any refusal.
  const manager = new Manager({ ...clients, service: clients.self }, options);
  const { cluster, actors } = wireCluster(manager);
  const identity = await reviewIdentity(clients.self);
  const actor = new Actor(actors, identity, clients.self, 'self', 'planedeck relink');
  const context = { cluster, actor };

  await whileWatching(manager, async () => {
    const { items, fingerprint } = await previewRelink(context);
    const request = validate(relinkRequest, { namespaces: names.length > 0 ? names : undefined, forget, fingerprint });
    const shown = items.filter(({ name }) => request.namespaces?.includes(name) ?? true);
    for (const item of shown) say([`\n${item.name}: ${CAUSES[item.cause]}`, ...gainsOf(item)].join('\n  - '));
    const { items: chosen, plan } = await relink(context, request, { dryRun: true });
    if (chosen.length === 0) return print(options.output, { items: chosen, plan }, 'There is nothing to relink.');

    const subject = plural(chosen.length, 'namespace');
    say(`\n${TREE_CHANGES[forget ? 'forget' : 'relink']}`);
    const relinked = await applyPlan(
      plan,
      { question: `${forget ? 'Forget' : 'Relink'} ${subject}?`, yes },
      (confirm) => relink(context, request, { confirm }).finally(() => actor.recorded),
    );
    print(
      options.output,
      relinked,
      forget
        ? `Forgot ${subject}.`
        : `Relinked ${subject}. If the webhook refused a control plane, restore it again now.`,
    );
  });
}
