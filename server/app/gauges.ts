import { FULL_RIGHTS, queryFindings } from '@/lib/findings/query';
import { addHealth, noHealth } from '@/lib/fleet/tally';
import { Auditor } from '../audit/auditor';
import type { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import type { Metrics } from './metrics';

/** The figures of a running Planedeck that are worth an alert. */
export function addGauges(metrics: Metrics, manager: Manager): void {
  const { fleet, watches, migrations } = manager;
  const [{ audit }, notices] = [manager.use(Auditor), manager.use(NoticeHub)];
  const byStatus = (): Record<string, number> => [...fleet.tally.byClass.values()].reduce(addHealth, noHealth());
  const findings = (): Record<string, number> => queryFindings(audit, { limit: 1 }, FULL_RIGHTS, Date.now()).counts;
  metrics.gauge('control_planes', 'Control planes, by status.', byStatus, 'status');
  metrics.gauge('findings', 'Findings, by severity.', findings, 'severity');
  metrics.gauge('cache_stale', '1 while a watch on the API server is broken.', () => Number(watches.isStale));
  metrics.gauge('leader', '1 on the replica that runs the background loops.', () => Number(manager.isLeader));
  metrics.gauge('open_streams', 'Open streams of change notices.', () => notices.subscribers);
  metrics.gauge(
    'unfinished_migrations',
    'Migrations and moves that have not ended.',
    () => migrations.unfinished.length,
  );
}
