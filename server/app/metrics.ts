import { createServer } from 'node:http';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { drainable } from '../http/drain';
import { listen } from '../http/listen';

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
