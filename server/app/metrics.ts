import { createServer } from 'node:http';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { FindingsPage } from '@/lib/findings/api';
import { FULL_RIGHTS, queryFindings } from '@/lib/findings/query';
import { addHealth, noHealth } from '@/lib/fleet/tally';
import { FINDING_CODES } from '@/lib/problems/catalogue';
import { drainable, listen } from '../http/listen';
import type { WiredCluster } from './wire';

/** Prometheus metrics. Whoever can reach their port reads them, so no label names a tenant or a user. */
export class Metrics {
  private readonly registry = new Registry();

  readonly requests = new Histogram({
    name: 'planedeck_http_request_duration_seconds',
    help: 'How long requests took, by route template.',
    labelNames: ['method', 'route', 'status'],
    buckets: [0.005, 0.025, 0.1, 0.25, 1, 5, 20],
    registers: [this.registry],
  });

  readonly admissions = new Counter({
    name: 'planedeck_admission_reviews_total',
    help: 'Admission reviews, by phase and by Allowed or the code of the refusal.',
    labelNames: ['phase', 'result'],
    registers: [this.registry],
  });

  /** A figure that is read at each scrape: one number, or one for each value of a label. */
  gauge(name: string, help: string, read: () => number | Record<string, number>, label?: string): void {
    new Gauge({
      name: `planedeck_${name}`,
      help,
      labelNames: label ? [label] : [],
      registers: [this.registry],
      collect() {
        const reading = read();
        this.reset();
        if (typeof reading === 'number') this.set(reading);
        else for (const [key, value] of Object.entries(reading)) this.labels(key).set(value);
      },
    });
  }

  async serve(host: string, wantedPort: number): Promise<{ port: number; close(): Promise<void> }> {
    const { registry } = this;
    collectDefaultMetrics({ register: registry });
    const server = createServer(({ url }, response) => {
      if (url?.split('?')[0] !== '/metrics') return void response.writeHead(404).end();
      registry.metrics().then(
        (text) => response.writeHead(200, { 'Content-Type': registry.contentType }).end(text),
        () => response.writeHead(500).end(),
      );
    });
    return { close: drainable(server), port: await listen(server, host, wantedPort, '--metrics-port') };
  }
}

/** The figures of a running Planedeck that are worth an alert. */
export function addGauges(metrics: Metrics, { manager, services, proxy }: WiredCluster): void {
  const { fleet, watches, migrations } = manager;
  const [{ audit }, notices] = [services.auditor, services.notices];
  const byStatus = (): Record<string, number> => [...fleet.tally.byClass.values()].reduce(addHealth, noHealth());
  const findings = (): FindingsPage => queryFindings(audit, { limit: 1 }, FULL_RIGHTS, Date.now());
  // With zeros, so that an alert ends, and a series does not simply vanish.
  const none = Object.fromEntries(FINDING_CODES.map((code) => [code, 0]));
  const behind = (): Record<string, number> => {
    const { SnapshotOverdue: overdue = 0, SnapshotsFailing: failing = 0 } = findings().codes;
    return { overdue, failing };
  };
  const { organisations } = services.tenants.watch.forest;
  const stalled = (): number =>
    [...organisations.values()].filter(({ status }) => status?.conditions.some(({ type }) => type === 'Stalled'))
      .length;
  metrics.gauge('control_planes', 'Control planes, by status.', byStatus, 'status');
  metrics.gauge('findings', 'Findings, by severity.', () => findings().counts, 'severity');
  metrics.gauge('findings_by_code', 'Findings, by code.', () => ({ ...none, ...findings().codes }), 'code');
  metrics.gauge('snapshots_behind', 'Control planes whose schedule of snapshots is not met.', behind, 'reason');
  metrics.gauge('stalled_organisations', 'Organisation objects that cannot be applied.', stalled);
  metrics.gauge('cache_stale', '1 while a watch on the API server is broken.', () => Number(watches.isStale));
  metrics.gauge('leader', '1 on the replica that runs the background loops.', () => Number(manager.isLeader));
  metrics.gauge('open_streams', 'Open streams of change notices.', () => notices.streams.size);
  metrics.gauge(
    'proxy_open_requests',
    'Requests and watches that are open through the proxy.',
    () => proxy.openRequests,
  );
  metrics.gauge(
    'unfinished_migrations',
    'Migrations and moves that have not ended.',
    () => migrations.unfinished.length,
  );
}
