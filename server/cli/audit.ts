import type { Command } from 'commander';
import { AppError } from '@/lib/errors';
import type { FindingsPage } from '@/lib/findings/api';
import { FULL_RIGHTS, queryFindings } from '@/lib/findings/query';
import { formatReport } from '@/lib/findings/report';
import { MIGRATION_CAUSE } from '@/lib/routing/causes';
import { unknownAnswer, unknownImpersonation } from '@/lib/status/shared-server';
import { wireAudit } from '../app/wire';
import { Manager } from '../cluster/manager';
import { withoutWrites, type ClusterOptions } from '../kube/clients';
import { connectTo } from './connect';
import { kplaneFlags, type KplaneOptions } from './kplane-flags';
import { clusterFlags, flag, newCommand } from './options';
import { note, say } from './output';
import { withoutWebhookFlag } from './tenant-flags';
import { whileWatching } from './watching';

type Options = ClusterOptions & KplaneOptions & { json?: boolean; withoutWebhook?: boolean };

export function auditCommand(): Command {
  const description = 'list what could make tenants collide, writing nothing; exits 1 on a critical finding';
  return newCommand('audit', description, [
    ...clusterFlags(),
    ...kplaneFlags(),
    withoutWebhookFlag(),
    flag('--json', 'print the findings as JSON'),
  ]).action(audit);
}

async function audit(options: Options): Promise<void> {
  const clients = await connectTo(options, options.json ? note : say);
  const report = await auditOnce(new Manager(withoutWrites(clients), options));
  for (const limitation of report.limitations) note(limitation);
  say(options.json ? JSON.stringify(report, null, 2) : formatReport(report));
  if (report.counts.critical > 0) process.exitCode = 1;
}

async function auditOnce(manager: Manager): Promise<FindingsPage & { limitations: string[] }> {
  const { watches } = manager;
  const { auditor, monitor } = wireAudit(manager);
  return whileWatching(manager, async () => {
    // A fleet that could not be read has no findings either, and must not pass for a clean one.
    const refusal = watches.guardsRefusal();
    if (refusal) throw refusal;
    if (manager.migrations.isFreezing)
      throw new AppError('MigrationInProgress', `${MIGRATION_CAUSE.message} ${MIGRATION_CAUSE.fix}`);
    if (!manager.scope) throw new AppError('Unavailable', "This cluster lacks kplane's CRDs. Check --context.");
    await auditor.catchUp();
    const { strangers } = await monitor.ask();
    const limitations = [
      ...watches.limitations(),
      ...(strangers.answer === 'unknown' ? [unknownAnswer(strangers.detail)] : []),
      ...unknownImpersonation(auditor.audit.inputs.network.impersonation),
    ];
    return { ...queryFindings(auditor.audit, {}, FULL_RIGHTS, Date.now()), limitations };
  });
}
