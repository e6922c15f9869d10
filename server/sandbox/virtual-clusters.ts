import { CLUSTER_ROLES } from '@/lib/kube/resources';
import type { KubeClient } from '../kube/client';
import { KeyedLimit } from '../process/keyed-limit';
import { log } from '../process/log';
import { startApiServer, type ApiServer, type Platform } from './kubernetes';
import { freePort } from './ports';

/** Each is a whole kube-apiserver, at about 250 MB. */
const DEFAULT_LIMITS = { running: 8, idleMs: 120_000 };

interface Running {
  server: ApiServer;
  users: number;
  idle?: NodeJS.Timeout;
}

export interface ServerInUse {
  server: ApiServer;
  release(): void;
}

const etcdPrefix = (path: string): string => `/registry/clusters/${path}`;

/**
 * Stands in for kplane's shared API server with a real kube-apiserver for each cluster path, on its own etcd prefix
 * and with its own token issuer. One starts on first use, and stops when idle or past the cap.
 */
export class VirtualClusters {
  /** Least recently used first. */
  private readonly running = new Map<string, Running>();
  private readonly destroyed = new Set<string>();
  /** One step at a time for each path, so that a request cannot start a server again in the middle of a Destroy. */
  private readonly turns = new KeyedLimit(1);

  constructor(
    private readonly platform: Platform,
    private readonly limits = DEFAULT_LIMITS,
  ) {}

  /** A path with no data is started only with `create`, so that a stray request cannot make a cluster. */
  borrow(path: string, { create = false } = {}): Promise<ServerInUse | undefined> {
    return this.turns.run(path, async () => {
      const entry =
        this.running.get(path) ?? (create || (await this.hasData(path)) ? await this.start(path) : undefined);
      if (!entry) return undefined;
      clearTimeout(entry.idle);
      entry.users++;
      this.running.delete(path);
      this.running.set(path, entry);
      this.trim();
      return {
        server: entry.server,
        release: () => {
          if (--entry.users === 0) entry.idle = setTimeout(() => this.stopIfUnused(path), this.limits.idleMs).unref();
          this.trim();
        },
      };
    });
  }

  /** Works inside a cluster as its admin, making the cluster if the path has none. */
  async administer<T>(path: string, work: (admin: KubeClient) => Promise<T>): Promise<T> {
    const loan = await this.borrow(path, { create: true });
    if (!loan) throw new Error(`Nothing is served at ${path}.`);
    return work(loan.server.admin).finally(loan.release);
  }

  destroy(path: string): Promise<void> {
    return this.turns.run(path, async () => {
      await this.stop(path);
      this.destroyed.add(path);
      // With the slash, so that `dev` does not take `dev-2` with it.
      await this.platform.etcd.deleteKeys(`${etcdPrefix(path)}/`);
    });
  }

  runningPaths(): string[] {
    return [...this.running.keys()];
  }

  private async hasData(path: string): Promise<boolean> {
    return (await this.platform.etcd.countKeys(`${etcdPrefix(path)}/`)) > 0;
  }

  private async start(path: string): Promise<Running> {
    const server = await startApiServer(this.platform, {
      name: `cluster-${path}`,
      port: await freePort(),
      issuer: `https://sandbox.planedeck.invalid/clusters/${path}`,
      signingKey: this.platform.pki.tenantSigningKey,
      // The management cluster's server compacts etcd for everyone.
      flags: [
        `--etcd-prefix=${etcdPrefix(path)}`,
        '--etcd-compaction-interval=0',
        '--watch-cache=false',
        '--enable-priority-and-fairness=false',
      ],
    });
    // kplane installs a path's roles once for each process, and Destroy erases them.
    if (this.destroyed.has(path)) await server.admin.delete(CLUSTER_ROLES, { name: 'cluster-admin' });
    const entry = { server, users: 0 };
    void server.process.crashed.then(({ message }) => {
      log.warn('a virtual control plane stopped, and will start again when used', { cause: message });
      if (this.running.get(path) === entry) this.running.delete(path);
    });
    return entry;
  }

  private trim(): void {
    const unused = [...this.running].filter(([, { users }]) => users === 0);
    for (const [path] of unused.slice(0, Math.max(0, this.running.size - this.limits.running))) this.stopIfUnused(path);
  }

  private stopIfUnused(path: string): void {
    void this.turns.run(path, async () => {
      if (this.running.get(path)?.users === 0) await this.stop(path);
    });
  }

  private async stop(path: string): Promise<void> {
    const entry = this.running.get(path);
    this.running.delete(path);
    clearTimeout(entry?.idle);
    await entry?.server.process.stop();
  }
}
