import type { Audit } from '@/lib/findings/audit';
import { FULL_RIGHTS, queryFindings } from '@/lib/findings/query';
import type { Cache } from '../cache/cache';
import type { NoticeHub } from '../cluster/notices';
import type { Metrics } from './metrics';

interface Parts {
  cache: Cache;
  audit: Audit;
  notices: NoticeHub;
  isLeader(): boolean;
}

/** The figures of a running Planedeck that are worth an alert. */
export function addGauges(metrics: Metrics, { cache, audit, notices, isLeader }: Parts): void {
  const findings = (): Record<string, number> => queryFindings(audit, { limit: 1 }, FULL_RIGHTS, Date.now()).counts;
  metrics.gauge('control_planes', 'Control planes, by status.', () => cache.countByStatus(), 'status');
  metrics.gauge('findings', 'Findings, by severity.', findings, 'severity');
  metrics.gauge('cache_stale', '1 while a watch on the API server is broken.', () => Number(cache.watches.isStale));
  metrics.gauge('leader', '1 on the replica that runs the background loops.', () => Number(isLeader()));
  metrics.gauge('open_streams', 'Open streams of change notices.', () => notices.subscribers);
  metrics.gauge(
    'unfinished_migrations',
    'Migrations and moves that have not ended.',
    () => cache.migrations.unfinished.length,
  );
}
