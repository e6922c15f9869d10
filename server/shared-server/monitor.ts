import { isDeepStrictEqual } from 'node:util';
import { isHeldBy } from '@/lib/claims/claim';
import { exactOrigins } from '@/lib/endpoints/origins';
import { isAppError, messageOf } from '@/lib/errors';
import { isLoopback } from '@/lib/kube/dns';
import type { Network } from '@/lib/routing/network';
import { urlOf } from '@/lib/routing/resolution';
import { combine, updatedAnswers, type ServerReport, type Strangers } from '@/lib/routing/server-report';
import { pathOf, readyCondition } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Manager } from '../cluster/manager';
import type { Watches } from '../cluster/watches';
import { log } from '../process/log';
import { sleep } from '../process/timing';
import { Explorer } from './explorer';
import { askAboutImpersonation, askAsStranger, samplesByWay } from './probes';
import { SharedServer, type OperatorKubeconfigs } from './shared-server';

const PATHS_ASKED = 3;
/** How many control planes are considered, and how many are tried. Some may be behind an origin that is not allowed. */
const SEARCHED = 100;
const CANDIDATES = 10;
const ASK_AGAIN_MS = { well: 10 * 60_000, impersonating: 60_000, otherwise: 15_000 };
const TICK_MS = 1_000;

/** Asks the shared API server what no object can tell, and keeps the answers in the network. */
export class SharedServerMonitor {
  private readonly explorer = new Explorer({});
  private underWay: Promise<ServerReport> | undefined;
  private readonly network: Network;
  /** Finding these takes a pass over the fleet, so they are kept until something changes that they follow from. */
  private samples: ReturnType<typeof samplesByWay> | undefined;

  constructor(
    manager: Manager,
    private readonly server: SharedServer,
  ) {
    this.network = manager.network;
    this.followSamples();
    manager.run((signal) => this.run(manager.watches, signal));
  }

  private followSamples(): void {
    const { fleet, resets } = this.network;
    const forget = (): void => (this.samples = undefined);
    resets.add(forget);
    for (const store of [fleet.routes, fleet.endpoints, fleet.classes, fleet.claimRecords, fleet.namespaces])
      store.subscribe(forget);
    const outline = (controlPlane: ControlPlane | undefined): unknown =>
      controlPlane && this.standingOf(controlPlane) === 'ready'
        ? [controlPlane.metadata.uid, controlPlane.spec, controlPlane.status?.kubeconfigSecretRef]
        : undefined;
    fleet.controlPlanes.subscribe((next, previous) => {
      if (this.samples && !isDeepStrictEqual(outline(next), outline(previous))) forget();
    });
  }

  private async run(watches: Watches, signal: AbortSignal): Promise<void> {
    let dueAt = 0;
    this.network.serverDeployments.subscribe(() => (dueAt = 0));
    for (; !signal.aborted; await sleep(TICK_MS, signal)) {
      if (!watches.hasStarted || Date.now() < dueAt) continue;
      const retryAt = (dueAt = Date.now() + ASK_AGAIN_MS.otherwise);
      // Not awaited, so that a server that hangs does not hold up a stop.
      this.ask().then(
        ({ strangers, untrusted }) => {
          const isImpersonating = this.network.impersonation.some(({ answer }) => answer === 'passed');
          if (dueAt === retryAt && strangers.answer === 'refused' && untrusted.length === 0)
            dueAt += ASK_AGAIN_MS[isImpersonating ? 'impersonating' : 'well'];
        },
        (error: unknown) => signal.aborted || log.warn('cannot ask the shared API server', { cause: messageOf(error) }),
      );
    }
  }

  ask(): Promise<ServerReport> {
    return (this.underWay ??= this.survey().finally(() => (this.underWay = undefined)));
  }

  private async survey(): Promise<ServerReport> {
    const candidates = this.candidates();
    const { server, explorer, network } = this;
    const [strangers, untrusted, impersonation] = await Promise.all([
      this.strangers(candidates),
      this.untrusted(candidates[0]),
      (this.samples ??= samplesByWay(this.ready(), network)).then((samples) =>
        askAboutImpersonation({ server, explorer, network }, samples),
      ),
    ]);
    network.impersonation = updatedAnswers(network.impersonation, impersonation);
    const known = this.network.serverReport.strangers;
    // An outage does not fix a server that was open.
    const stands = strangers.answer === 'unknown' && known.answer === 'admitted';
    return (this.network.serverReport = { strangers: stands ? known : strangers, untrusted });
  }

  /** On kplane any request makes the cluster that it names, so only a control plane's own path will do. */
  private standingOf(controlPlane: ControlPlane): 'ready' | 'waiting' | undefined {
    if (controlPlane.metadata.deletionTimestamp) return undefined;
    const { claims } = this.network.fleet;
    const claim = claims.of(pathOf(controlPlane));
    const holds = isHeldBy(claim, claims.holderFor(controlPlane.metadata));
    if (readyCondition(controlPlane)?.status === 'True' && (holds || !claim)) return 'ready';
    return holds ? 'waiting' : undefined;
  }

  private *ready(): Iterable<ControlPlane> {
    for (const controlPlane of this.network.fleet.controlPlanes.values())
      if (this.standingOf(controlPlane) === 'ready') yield controlPlane;
  }

  private candidates(): ControlPlane[] {
    const [ready, waiting]: [ControlPlane[], ControlPlane[]] = [[], []];
    for (const controlPlane of this.network.fleet.controlPlanes.values()) {
      if (ready.length === SEARCHED) break;
      const standing = this.standingOf(controlPlane);
      if (standing === 'ready') ready.push(controlPlane);
      else if (standing && waiting.length < SEARCHED) waiting.push(controlPlane);
    }
    // Those of different tenants first.
    const all = ready.length > 0 ? ready : waiting;
    const oneEach = new Map(all.map((each) => [each.metadata.namespace, each]));
    return [...new Set([...oneEach.values(), ...all])].slice(0, CANDIDATES);
  }

  private async strangers(candidates: ControlPlane[]): Promise<Strangers> {
    const answers: Awaited<ReturnType<typeof askAsStranger>>[] = [];
    let obstacle: Strangers | undefined;
    for (const controlPlane of candidates) {
      if (answers.length === PATHS_ASKED || answers.some(({ custom }) => custom?.answer === 'refused')) break;
      try {
        const issued = (await this.server.issuedFor(controlPlane)) ?? this.withoutCredentials(controlPlane);
        answers.push(await askAsStranger(this.explorer, await this.server.access(controlPlane, issued)));
      } catch (error) {
        if (!isAppError(error, 'OriginNotAllowed')) throw error;
        obstacle ??= { answer: 'unknown', detail: error.message };
      }
    }
    const builtin = combine([...answers.map((each) => each.builtin), ...(obstacle ? [obstacle] : [])]);
    const custom = answers.flatMap((each) => each.custom ?? []);
    if (builtin.answer !== 'refused') return builtin;
    return custom.length > 0
      ? combine(custom)
      : { ...builtin, detail: `${builtin.detail} Custom resources were not tried, because no CRD was found.` };
  }

  private async untrusted(sample: ControlPlane | undefined): Promise<ServerReport['untrusted']> {
    const remote = exactOrigins(this.server.origins)
      .map((text) => new URL(text))
      .filter(({ hostname }) => !isLoopback(hostname));
    const issued = sample && remote.length > 0 ? await this.server.issuedFor(sample) : undefined;
    const found = await Promise.all(
      [...new Set(remote.map(({ origin }) => origin))].map(async (origin) => {
        const certificate = await this.server.certificateOf({ ...issued?.external.cluster, server: origin });
        return certificate && 'fault' in certificate ? [{ origin, ...certificate }] : [];
      }),
    );
    return found.flat();
  }

  private withoutCredentials(controlPlane: ControlPlane): OperatorKubeconfigs {
    const at = (kind: keyof OperatorKubeconfigs): OperatorKubeconfigs['internal'] => ({
      cluster: { server: urlOf(controlPlane, kind, this.network)?.url ?? '' },
      user: {},
    });
    return { internal: at('internal'), external: at('external') };
  }
}
