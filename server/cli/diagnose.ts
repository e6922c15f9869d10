import type { Command } from 'commander';
import { AppError } from '@/lib/errors';
import type { FindingsPage } from '@/lib/findings/api';
import { FULL_RIGHTS, queryFindings } from '@/lib/findings/query';
import { formatReport } from '@/lib/findings/report';
import { MIGRATION_CAUSE } from '@/lib/routing/causes';
import { formatChecks } from '@/lib/status/checks';
import { unknownAnswer, unknownImpersonation } from '@/lib/status/shared-server';
import { wireAudit, wireStatus } from '../app/wire';
import { Manager } from '../cluster/manager';
import { withoutWrites, type ClusterOptions } from '../kube/clients';
import { connectTo, whileWatching } from './connect';
import { snapshotFlags, withoutWebhookFlag } from './dashboard-flags';
import { kplaneFlags, type KplaneOptions } from './kplane-flags';
import { clusterFlags, jsonFlag, newCommand } from './options';
import { note, print, say } from './output';
import { pipelineIssuerFlag } from './pipeline-flags';

type Options = ClusterOptions & KplaneOptions & { output?: 'json'; withoutWebhook?: boolean };

async function readOnlyManager(options: Options): Promise<Manager> {
  return new Manager(withoutWrites(await connectTo(options, say)), options);
}

export function auditCommand(): Command {
  const description = 'list what could make tenants collide, without changing anything; exits 1 on a critical finding';
  return newCommand('audit', description, [
    ...clusterFlags(),
    ...kplaneFlags(),
    withoutWebhookFlag(),
    jsonFlag(),
  ]).action(audit);
}

async function audit(options: Options): Promise<void> {
  const report = await auditOnce(await readOnlyManager(options));
  for (const limitation of report.limitations) note(limitation);
  print(options.output, report, formatReport(report));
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

export function doctorCommand(): Command {
  const description =
    'check how Planedeck and kplane are installed, without changing the cluster; exits 1 if a check fails';
  return newCommand('doctor', description, [
    ...clusterFlags(),
    ...kplaneFlags(),
    ...snapshotFlags('the store is not checked').filter((option) => option.name() !== 'snapshot-limit'),
    pipelineIssuerFlag(),
    jsonFlag(),
  ]).action(doctor);
}

async function doctor(options: Options): Promise<void> {
  const manager = await readOnlyManager(options);
  const { runChecks } = wireStatus(manager, true);
  const items = await whileWatching(manager, () => runChecks(manager.clients.self));
  print(options.output, { items }, formatChecks(items));
  if (!manager.config.snapshotStore && !options.output)
    say('\nTo check the snapshot store too, name it with --snapshot-store.');
  if (items.some(({ level }) => level === 'failing')) process.exitCode = 1;
}
