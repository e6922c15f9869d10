import { Command } from 'commander';
import { AppError } from '@/lib/errors';
import type { FindingsPage } from '@/lib/findings/api';
import { FULL_RIGHTS, queryFindings } from '@/lib/findings/query';
import { formatReport } from '@/lib/findings/report';
import { unknownAnswer } from '@/lib/status/shared-server';
import { Auditor } from '../audit/auditor';
import { FleetWatch } from '../cluster/fleet-watch';
import type { ClusterOptions, ManagementCluster } from '../kube/clients';
import { SharedServerMonitor } from '../shared-server/monitor';
import { SharedServer } from '../shared-server/shared-server';
import { connectTo } from './connect';
import { withKplaneFlags, type KplaneOptions } from './kplane-flags';
import { flag, withClusterFlags } from './options';
import { note, say } from './output';
import { whileWatching } from './watching';

type Options = ClusterOptions & KplaneOptions & { json?: boolean };

export function auditCommand(): Command {
  const description = 'list what could make tenants collide, writing nothing; exits 1 on a critical finding';
  return withKplaneFlags(withClusterFlags(new Command('audit').description(description)))
    .addOption(flag('--json', 'print the findings as JSON'))
    .action(audit);
}

async function audit(options: Options): Promise<void> {
  const cluster = await connectTo(options, options.json ? note : say);
  const report = await auditOnce(cluster, options);
  for (const limitation of report.limitations) note(limitation);
  say(options.json ? JSON.stringify(report, null, 2) : formatReport(report));
  if (report.counts.critical > 0) process.exitCode = 1;
}

async function auditOnce(
  cluster: ManagementCluster,
  options: Options,
): Promise<FindingsPage & { limitations: string[] }> {
  const source = new FleetWatch(cluster.service, options);
  const auditor = new Auditor(source, options);
  const { watches, settings } = source;
  const { network } = auditor.audit.inputs;
  const monitor = new SharedServerMonitor(new SharedServer(cluster, settings, network, options), network);
  return whileWatching(source, async () => {
    // A fleet that could not be read has no findings either, and must not pass for a clean one.
    const refusal = watches.guardsRefusal();
    if (refusal) throw refusal;
    if (!source.scope) throw new AppError('Unavailable', "This cluster lacks kplane's CRDs. Check --context.");
    await auditor.catchUp();
    const { strangers } = await monitor.ask();
    const limitations = [
      ...watches.limitations(),
      ...(strangers.answer === 'unknown' ? [unknownAnswer(strangers.detail)] : []),
    ];
    return { ...queryFindings(auditor.audit, {}, FULL_RIGHTS, Date.now()), limitations };
  });
}
