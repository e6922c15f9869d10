import { setMaxListeners } from 'node:events';
import { messageOf } from '@/lib/errors';
import type { Network } from '@/lib/routing/network';
import { recordMeta } from '@/lib/state';
import type { KubeClient } from '../kube/client';
import type { Clients } from '../kube/clients';
import { runAsLeader } from '../kube/lease';
import { log } from '../process/log';
import { sleep } from '../process/timing';
import type { ClusterConfig } from './config';
import { FleetWatch } from './fleet-watch';
import { watchNetwork } from './network';

export const LEADER_LEASE = recordMeta({ record: 'leader', version: '1' }, 'planedeck-leader');
const SWEEP_EVERY_MS = 60_000;

type Loop = (signal: AbortSignal) => unknown;

/**
 * Runs one management cluster's watches and loops. It holds the service identity and filters nothing, so it is for
 * services and loops alone, which register theirs with it when they are constructed. Commands get a `Cluster`.
 */
export class Manager extends FleetWatch {
  readonly service: KubeClient;
  readonly network: Network;
  private readonly life = new AbortController();
  private readonly loops: Loop[] = [(signal) => this.watches.run(signal)];
  private readonly leaderLoops: Loop[] = [];
  private running?: unknown[];
  private term?: AbortSignal;

  constructor(
    readonly clients: Clients,
    readonly config: ClusterConfig,
  ) {
    super(clients.service, config);
    this.service = clients.service;
    this.network = watchNetwork(this, config.allowOrigin);
    // Every watch and every open stream listens to it.
    setMaxListeners(0, this.signal);
  }

  /** Aborts when the manager begins to stop. */
  get signal(): AbortSignal {
    return this.life.signal;
  }

  get isLeader(): boolean {
    return this.term?.aborted === false;
  }

  /** A loop for every replica. It must write nothing that another replica's could write too. */
  run(loop: Loop): void {
    this.loops.push(loop);
  }

  /** A loop for the one replica that holds the leader's Lease. It starts with each term, and must end with it. */
  lead(loop: Loop): void {
    this.leaderLoops.push(loop);
  }

  /** Has the leader remove expired records once a minute. */
  sweep(once: () => Promise<unknown>): void {
    this.lead(async (term) => {
      for (; !term.aborted; await sleep(SWEEP_EVERY_MS, term))
        await once().catch((error: unknown) => log.warn('cannot remove expired records', { cause: messageOf(error) }));
    });
  }

  start(): void {
    if (this.service.canWrite) this.run((signal) => this.campaign(signal));
    this.running = this.loops.map((loop) => loop(this.signal));
  }

  async stop(): Promise<void> {
    this.life.abort();
    await Promise.all(this.running ?? []);
  }

  private async campaign(signal: AbortSignal): Promise<void> {
    // Until then every loop would only put each object off, twice a second.
    await this.watches.untilStarted(signal);
    await runAsLeader(this.service, LEADER_LEASE, signal, (term) => {
      this.term = term;
      for (const loop of this.leaderLoops) loop(term);
    });
  }
}
