import { newRollout, NO_WAVE, type Rollout } from '@/lib/addons/records';
import { hasRead, installationOf, versionOf } from '@/lib/addons/standing';
import { afterWave, isWaveOver, progressOf, WAVE_PATIENCE_MS } from '@/lib/addons/waves';
import { AppError, isAppError } from '@/lib/errors';
import { sortedJson } from '@/lib/json';
import type { ConfigMap } from '@/lib/kube/core';
import { labelFault } from '@/lib/kube/dns';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import type { Addon } from '@/lib/schemas/addon';
import { ADDONS } from '@/lib/schemas/kinds';
import { RECORD_LABEL, STATE_NAMESPACE } from '@/lib/state';
import type { Actor } from '../cluster/actor';
import type { Manager } from '../cluster/manager';
import { ignoring } from '../kube/errors';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { Reflector } from '../kube/reflector';
import { sleep } from '../process/timing';
import type { Addons } from './addons';
import { PART_LABEL } from './source';

/** The write that made a part has long since named it in its Addon, or failed. */
const PART_KEPT_MS = 5 * 60_000;
/** A pass over the fleet is followed by a pause this many times as long, so that a busy fleet's changes share one. */
const REST_FACTOR = 10;

/** For one term of the leader, turns each add-on's manifests into a revision, and opens one wave after another. */
export class Rollouts {
  /** The metadata of the ConfigMaps that may hold manifests. Nothing watches them until an add-on exists. */
  private readonly configMaps = new Store<ConfigMap>();
  private configMapWatch?: Reflector<ConfigMap>;

  constructor(
    private readonly manager: Manager,
    private readonly actor: Actor,
    private readonly addons: Addons,
    private readonly term: AbortSignal,
  ) {
    const { fleet, watches } = manager;
    const queue = new WorkQueue('rolling out an add-on', (name) => this.reconcile(name), {
      signal: term,
      concurrency: 8,
    });
    const addAll = (): void => {
      for (const { metadata } of fleet.addons.values()) queue.add(metadata.name);
      for (const { content } of addons.rollouts.readable()) queue.add(content.name);
    };
    observe(fleet.addons, term, ({ metadata }) => queue.add(metadata.name));
    observe(addons.rollouts.cache, term, (record) => queue.add(addons.rollouts.idOf(record)));
    for (const store of [
      fleet.controlPlanes,
      fleet.classes,
      fleet.claimRecords,
      fleet.freezeRecords,
      addons.installed.cache,
      this.configMaps,
    ])
      store.subscribe(addAll, term);
    watches.stateChanges.add(addAll, term);
    void this.sweepParts();
  }

  private async reconcile(name: string): Promise<number | void> {
    const { addons, manager } = this;
    if (!addons.isCurrent) return;
    const addon = manager.fleet.addons.get({ name });
    const record = addons.rollouts.cached(name);
    const rollout = record?.content;
    if (record && !rollout) return;
    if (!addon) {
      for (const revision of rollout?.revisions ?? []) await addons.revisions.remove(revision);
      return record && addons.rollouts.remove(record);
    }

    const configMaps = this.versionsOf(addon.spec.configMaps ?? []);
    if (configMaps === undefined) return 200;
    if (!record || !hasRead(rollout, addon) || rollout.read?.configMaps !== configMaps)
      return this.read(addon, configMaps);

    const wave = addons.waveStateOf(addon, rollout);
    const isOver = isWaveOver(rollout, wave, Date.now());
    const patience = Math.max(0, rollout.wave.startedAt + WAVE_PATIENCE_MS - Date.now());
    if (
      !isOver &&
      addon.status?.observedGeneration === addon.metadata.generation &&
      addon.status?.phase === (wave.isStopped ? 'Stopped' : 'Rolling')
    )
      return wave.isStopped ? undefined : patience;

    const began = performance.now();
    const sites = addons.sitesOf(addon);
    const next = isOver && rollout.target && !rollout.problem ? afterWave(addon, rollout, sites, Date.now()) : rollout;
    const inUse = new Set([next.target, next.stable, ...sites.map((site) => installationOf(site, name)?.revision)]);
    const { phase, message } = progressOf(addon, next, sites);
    const restMs = (performance.now() - began) * REST_FACTOR;

    const revisions = rollout.revisions.filter(({ id }) => inUse.has(id));
    for (const revision of rollout.revisions) if (!inUse.has(revision.id)) await addons.revisions.remove(revision);
    if (sortedJson({ ...next, revisions }) !== sortedJson(rollout))
      await addons.rollouts.replace(record, { ...next, revisions });
    const status = { phase, message, observedGeneration: addon.metadata.generation };
    if (sortedJson(status) !== sortedJson(addon.status ?? {})) {
      await manager.service.patch(ADDONS, { name }, { status }, { subresource: 'status' }).catch(ignoring(404));
      if (phase === 'Stopped' && addon.status?.phase !== phase)
        this.actor.record({
          action: `stopped the rollout of the add-on ${name}, because wave ${next.wave.number} failed`,
        });
    }
    await sleep(restMs, this.term);
    return isOver || wave.isStopped ? undefined : patience;
  }

  /** Undefined until the watch has answered. */
  private versionsOf(names: string[]): string | undefined {
    if (!this.configMapWatch) {
      const selection = { namespace: STATE_NAMESPACE, labelSelector: `!${RECORD_LABEL}`, metadataOnly: true };
      this.configMapWatch = new Reflector(this.manager.service, CONFIG_MAPS, this.configMaps, selection);
      void this.configMapWatch.run(this.term);
    }
    if (names.length > 0 && !this.configMapWatch.isCurrent) return undefined;
    return names
      .map((name) => this.configMaps.get({ namespace: STATE_NAMESPACE, name })?.metadata.resourceVersion)
      .join();
  }

  /** Manifests that cannot be read leave the last revision in place. */
  private async read(addon: Addon, configMaps: string): Promise<void> {
    const { name } = addon.metadata;
    const { sources, revisions, rollouts } = this.addons;
    const change = (how: (rollout: Rollout) => Rollout): Promise<unknown> => {
      this.term.throwIfAborted();
      return rollouts.change(name, (stored = newRollout(name)) => how(stored));
    };
    const read = { addon: versionOf(addon), configMaps };
    try {
      const fault = labelFault(name);
      if (fault) throw new AppError('Invalid', `The name of an add-on ${fault}. Create it again under another name.`);
      const objects = await sources.parse(await sources.fetch(addon), this.term);
      const target = await revisions.store(objects, (revision) =>
        change((stored) => ({
          ...stored,
          revisions: [...stored.revisions.filter(({ id }) => id !== revision.id), revision],
        })),
      );
      const isChanged = this.addons.rolloutOf(name)?.target !== target;
      await change((stored) => ({
        ...stored,
        read,
        problem: undefined,
        target,
        wave: stored.target === target ? stored.wave : NO_WAVE,
      }));
      if (isChanged) this.actor.record({ action: `began to roll out the revision ${target} of the add-on ${name}` });
    } catch (error) {
      if (!isAppError(error, 'Invalid', 'TooLarge')) throw error;
      await change((stored) => ({ ...stored, read, problem: error.message }));
    }
  }

  private async sweepParts(): Promise<void> {
    for (; !this.term.aborted; await sleep(60_000, this.term)) {
      if (!this.addons.isCurrent) continue;
      const named = new Set(this.addons.all().flatMap(({ spec }) => spec.configMaps ?? []));
      for (const { metadata } of [...this.configMaps.values()]) {
        const isOld = Date.now() - Date.parse(metadata.creationTimestamp ?? '') > PART_KEPT_MS;
        if (metadata.labels?.[PART_LABEL] && isOld && !named.has(metadata.name))
          // One that cannot be deleted now is still there at the next round.
          await this.manager.service.delete(CONFIG_MAPS, metadata).catch(() => undefined);
      }
    }
  }
}
