import type { Audited } from '@/lib/access/audit';
import type { AddonStanding } from '@/lib/addons/api';
import { INSTALLED_FORMAT, ROLLOUT_FORMAT, type Installed, type Rollout } from '@/lib/addons/records';
import {
  holdOf,
  reachedBy,
  reaches,
  siteOf,
  standingsOf,
  type IsStopped,
  type RolloutOf,
  type Site,
} from '@/lib/addons/standing';
import { waveStateOf, type WaveState } from '@/lib/addons/waves';
import { holdsPath, readClaim } from '@/lib/claims/claim';
import { messageOf } from '@/lib/errors';
import type { FleetView } from '@/lib/fleet/view';
import { UPDATE_ROLES } from '@/lib/install/roles';
import type { Ref } from '@/lib/kube/object';
import type { Addon } from '@/lib/schemas/addon';
import { pathOf } from '@/lib/schemas/control-plane';
import { ADDONS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { UsageLog } from '../access/usage-log';
import type { Manager } from '../cluster/manager';
import type { NoticeHub } from '../cluster/notices';
import { RecordStore } from '../cluster/record-store';
import { log } from '../process/log';
import { sleep } from '../process/timing';
import { Revisions } from './revisions';
import { Sources } from './source';

/** The writes that one replica passes on to one control plane within this time are reported together. */
const GATHER_MS = 1_000;
const CHANGING_VERBS = ['update', 'patch', 'delete', 'deletecollection'];

/** What every replica knows of add-ons: how far each has got, and which new control planes still wait for theirs. */
export class Addons {
  readonly installed: RecordStore<Installed>;
  readonly rollouts: RecordStore<Rollout>;
  readonly sources: Sources;
  readonly revisions: Revisions;
  readonly rolloutOf: RolloutOf = (name) => this.rollouts.cached(name)?.content;
  readonly isStopped: IsStopped = (addon, rollout) => this.waveStateOf(addon, rollout).isStopped;
  private readonly touched = new Set<string>();
  /** Until the records have been read, every control plane would pass for a new one. */
  private hasLoaded = false;

  constructor(
    private readonly manager: Manager,
    private readonly notices: NoticeHub,
    usage: UsageLog,
  ) {
    const feature = 'Applying add-ons';
    this.installed = new RecordStore(manager, INSTALLED_FORMAT, { feature });
    this.rollouts = new RecordStore(manager, ROLLOUT_FORMAT, { feature });
    this.sources = new Sources(manager.service);
    this.revisions = new Revisions(manager.service);
    this.followHolds();
    usage.audits.add((controlPlane, audited) => {
      this.noteWrite(controlPlane, audited).catch((error: unknown) =>
        log.warn("cannot report a write to an add-on's object", { cause: messageOf(error) }),
      );
    });
  }

  /** Why add-ons are off, if they are. */
  get unavailable(): string | null {
    const state = this.manager.watches.stateOf(ADDONS);
    if (state === 'absent')
      return 'The Addon CRD is not installed. A cluster admin can run "planedeck install --crds-only".';
    return state === 'forbidden' ? `Planedeck's own identity may not watch add-ons. ${UPDATE_ROLES}` : null;
  }

  /** The leader may act on the cache. An add-on that merely cannot be seen must not be taken for deleted. */
  get isCurrent(): boolean {
    const { watches, scope } = this.manager;
    const hasRecords = this.installed.isCurrent && this.rollouts.isCurrent;
    return hasRecords && watches.stateOf(ADDONS) === 'live' && watches.guardsAreCurrent && scope === 'Namespaced';
  }

  all(): Addon[] {
    return [...this.manager.fleet.addons.values()];
  }

  siteOf(controlPlane: ControlPlane): Site {
    return siteOf(controlPlane, this.manager.fleet, this.installed.cached(pathOf(controlPlane)));
  }

  /** Those that an add-on reaches, in the whole fleet or in one reader's part of it. */
  sitesOf(addon: Addon, fleet: FleetView = this.manager.fleet): Site[] {
    return reachedBy(addon, fleet).map((controlPlane) => this.siteOf(controlPlane));
  }

  /** The control plane that holds a cluster path. */
  siteAt(path: string): Site | undefined {
    const { fleet } = this.manager;
    const holder = fleet.usersOfPath(path).find(({ metadata }) => holdsPath(fleet.claims, metadata, path));
    return holder && this.siteOf(holder);
  }

  standingsOf(controlPlane: ControlPlane): AddonStanding[] {
    const site = this.siteOf(controlPlane);
    const reason = this.unavailable;
    const standings = standingsOf(site, this.all(), this.rolloutOf);
    return reason ? standings.map(({ name }) => ({ name, state: 'Pending', reason })) : standings;
  }

  waveStateOf(addon: Addon, rollout: Rollout): WaveState {
    const members = rollout.wave.paths.flatMap((path) => this.siteAt(path) ?? []);
    return waveStateOf(
      rollout,
      members.filter((site) => reaches(addon, site)),
    );
  }

  /** The caller has reviewed the user. A retry has the manifests read and stored again, too. */
  async resume(name: string, skipFailed: boolean): Promise<void> {
    await this.rollouts.change(name, (rollout) => {
      if (!rollout) return undefined;
      if (skipFailed) return { ...rollout, skips: rollout.skips + 1 };
      return {
        ...rollout,
        read: undefined,
        retries: rollout.retries + 1,
        wave: { ...rollout.wave, startedAt: Date.now() },
      };
    });
  }

  /** Keeps the fleet's `addonHolds` current within each change, so that no reply sees a control plane Ready too soon. */
  private followHolds(): void {
    const { fleet, watches } = this.manager;
    const review = ({ namespace, name }: Ref, addons = this.all()): void => {
      const metadata = { namespace, name };
      const controlPlane = this.hasLoaded && addons.length > 0 ? fleet.controlPlanes.get(metadata) : undefined;
      const reason = controlPlane && holdOf(this.siteOf(controlPlane), addons, this.rolloutOf, this.isStopped);
      if (reason === fleet.addonHolds.get(metadata)?.reason) return;
      if (reason) fleet.addonHolds.set({ metadata, reason });
      else fleet.addonHolds.delete(metadata);
      this.notices.publish({ topic: 'control-plane', ...metadata });
    };
    const reviewAll = (among: Iterable<{ metadata: Ref }>): void => {
      const addons = this.all();
      if (this.hasLoaded && addons.length + fleet.addonHolds.size > 0)
        for (const { metadata } of [...among]) review(metadata, addons);
    };

    fleet.controlPlanes.subscribe((next, previous) => reviewAll([next ?? previous ?? []].flat()));
    fleet.claimRecords.subscribe((next) => next && reviewAll(fleet.usersOfPath(readClaim(next).path)));
    fleet.classes.subscribe((next, previous) => reviewAll(fleet.usersOfClass((next ?? previous)?.metadata.name ?? '')));
    fleet.addons.subscribe((next, previous) => {
      if (next?.metadata.generation !== previous?.metadata.generation) reviewAll(fleet.controlPlanes.values());
      else if (next?.status?.phase !== previous?.status?.phase) reviewAll(fleet.addonHolds.values());
      this.notices.publish({ topic: 'fleet' });
    });
    this.rollouts.cache.subscribe(() => {
      reviewAll(fleet.addonHolds.values());
      this.notices.publish({ topic: 'fleet' });
    });
    this.installed.cache.subscribe((next, previous) => {
      const record = next ?? previous;
      const users = record ? fleet.usersOfPath(this.installed.idOf(record)) : [];
      reviewAll(users);
      for (const { metadata } of users)
        this.notices.publish({ topic: 'control-plane', namespace: metadata.namespace, name: metadata.name });
    });
    watches.stateChanges.add(() => {
      if (this.hasLoaded || !this.installed.isCurrent) return;
      this.hasLoaded = true;
      reviewAll(fleet.controlPlanes.values());
    });
  }

  /** Tells the leader, through the control plane's record, of a write that may have changed an add-on's object. */
  private async noteWrite(controlPlane: ControlPlane, { verb, target, status = 0, isDryRun }: Audited): Promise<void> {
    const { service, signal } = this.manager;
    const path = pathOf(controlPlane);
    if (!target || isDryRun || status >= 400 || !CHANGING_VERBS.includes(verb) || !service.canWrite) return;
    for (const { name, revision, types } of this.installed.cached(path)?.content?.addons ?? []) {
      const kind = types.find(({ plural }) => plural === target.resource)?.kind;
      const isNamespace = target.resource === 'namespaces';
      if (!kind && !isNamespace) continue;
      const isHit = (await this.revisions.objectsOf(this.rolloutOf(name), revision)).some(
        (object) =>
          (object.kind === kind && object.name === (target.name ?? object.name)) ||
          (isNamespace && object.namespace === target.name),
      );
      if (!isHit) continue;
      if (this.touched.has(path)) return;
      this.touched.add(path);
      await sleep(GATHER_MS, signal);
      this.touched.delete(path);
      await this.installed.change(path, (stored) => stored && { ...stored, touchedAt: new Date().toISOString() });
      return;
    }
  }
}
