import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { isConfirmed } from '@/lib/controllers/rules';
import type { Service } from '@/lib/controllers/record';
import { messageOf } from '@/lib/errors';
import type { ConfigMap } from '@/lib/kube/core';
import type { KubeObject } from '@/lib/kube/object';
import { CONFIG_MAPS, type Resource } from '@/lib/kube/resources';
import type { ReadonlyStore } from '@/lib/kube/store';
import { isUnderWay } from '@/lib/migration/phase';
import { collectState, savedForm, vanishingTenants } from '@/lib/recovery/collect';
import { countsOf, HEAD_FORMAT, headKey, keptBefore, piecesPrefix, type Head } from '@/lib/recovery/head';
import { originsOf, RECOVERY_FORMAT, type Recovery } from '@/lib/recovery/record';
import {
  filtered,
  homeOfItem,
  joined,
  piecesOf,
  spreadFor,
  type Item,
  type Part,
  type SavedState,
} from '@/lib/recovery/state';
import { pathOf } from '@/lib/schemas/control-plane';
import { ADDONS, BLUEPRINTS, CLASSES, CLUSTER_BLUEPRINTS, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { RECORD_LABEL, STATE_NAMESPACE } from '@/lib/state';
import { ORGANISATIONS } from '@/lib/tenants/organisation';
import type { Addons } from '../addons/addons';
import type { Manager } from '../cluster/manager';
import { RecordStore } from '../cluster/record-store';
import type { Controllers } from '../controllers/controllers';
import { WorkQueue } from '../kube/queue';
import type { Pipelines } from '../pipelines/pipelines';
import { sha256 } from '../process/hash';
import { mapAtOnce, sleep } from '../process/timing';
import type { Snapshots } from '../snapshots/snapshots';
import type { Documents } from '../snapshots/storage/documents';
import type { Tenants } from '../tenants/tenants';
import { DOCUMENTS_AT_ONCE, readOwnHead, readVersion } from './saved-states';

/** Changes are gathered for this long, which also lets the separate watches catch up with one another. */
const GATHER_MS = 2_000;
/** In a fleet that never rests, going through the state takes no more than this share of the leader's time. */
const MOST_BUSY = 0.03;
const KEY_RECHECK_MS = 60_000;

const WATCHED: [Part, Resource][] = [
  ['classes', CLASSES],
  ['clusterBlueprints', CLUSTER_BLUEPRINTS],
  ['blueprints', BLUEPRINTS],
  ['addons', ADDONS],
  ['addonFiles', ADDONS],
  ['endpoints', ENDPOINTS],
  ['registrations', REGISTRATIONS],
  ['organisations', ORGANISATIONS],
];

interface Parts {
  addons: Addons;
  controllers: Controllers;
  pipelines: Pipelines;
  snapshots: Snapshots;
  tenants: Tenants;
}

/** What a leader knows of the store. The next one reads it afresh. */
interface Memory {
  installation?: string;
  key?: string;
  head?: Head;
  /** What was last saved of the things that the caches no longer show truly. */
  kept?: { of: string; state: SavedState };
  /** By add-on, its ConfigMaps as they were at one version of it. */
  files: Map<string, { version: string; files: ConfigMap[] }>;
  busyMs: number;
}

/** Has the leader save the platform's state to the store soon after each change. */
export class StateSaver {
  readonly recoveries: RecordStore<Recovery[]>;
  /** Why this replica's last attempt failed. */
  private failure: string | undefined;

  constructor(
    private readonly manager: Manager,
    private readonly parts: Parts,
  ) {
    this.recoveries = new RecordStore(manager, RECOVERY_FORMAT, { feature: "Saving the platform's state" });
    if (parts.snapshots.isOn) manager.lead((term) => this.follow(term));
  }

  /** Why changes are not being saved just now, as far as this replica knows. */
  async obstacle(): Promise<string | undefined> {
    return this.hold() ?? (await this.parts.snapshots.keyObstacle()) ?? this.lastFailure;
  }

  /** Only the leader knows of one. */
  get lastFailure(): string | undefined {
    return this.manager.isLeader ? this.failure : undefined;
  }

  /** Why the caches may not show the platform as it is meant to be. */
  private hold(): string | undefined {
    const { watches, fleet, migrations, scope } = this.manager;
    const { tenants, controllers, pipelines } = this.parts;
    const stores = [controllers.records, pipelines.records, this.recoveries];
    const home = fleet.namespaces.get({ name: STATE_NAMESPACE })?.metadata;
    if (watches.isStale || !watches.guardsAreCurrent || stores.some(({ isCurrent }) => !isCurrent))
      return 'What Planedeck knows of the cluster is stale.';
    if (!home || home.deletionTimestamp) return `The namespace ${STATE_NAMESPACE} is missing, or is being deleted.`;
    if (scope !== 'Namespaced')
      return "kplane's CRDs are missing, or are cluster-scoped and have to be migrated first.";
    if (migrations.unfinished.some(isUnderWay))
      return 'A migration is unfinished. Resume it, roll it back or abandon it.';
    return tenants.watch.refusal()?.message;
  }

  private follow(term: AbortSignal): void {
    const { fleet, watches, migrations } = this.manager;
    const { tenants, controllers, addons } = this.parts;
    const memory: Memory = { files: new Map(), busyMs: 0 };
    const attempt = async (): Promise<number | void> => {
      await sleep(Math.max(GATHER_MS, memory.busyMs / MOST_BUSY), term);
      if (term.aborted || this.hold()) return;
      if (await this.parts.snapshots.keyObstacle()) return KEY_RECHECK_MS;
      await this.save(memory, term).catch((error: unknown) => {
        // The write may have happened all the same.
        memory.installation = undefined;
        this.failure = messageOf(error);
        throw error;
      });
      this.failure = undefined;
    };
    const queue = new WorkQueue("saving the platform's state", attempt, { signal: term, concurrency: 1 });
    const wake = (): void => queue.add('state');
    const follow = <T extends KubeObject>(store: ReadonlyStore<T>, view: (object: T) => unknown): void =>
      store.subscribe((next, previous) => {
        if (!next || !previous || !isDeepStrictEqual(view(next), view(previous))) wake();
      }, term);

    const { controlPlanes, endpoints, registrations, classes, blueprints, clusterBlueprints, namespaces } = fleet;
    const { organisations, bindings, stored } = tenants.watch.forest;
    const stores: ReadonlyStore<KubeObject>[] = [
      ...[controlPlanes, endpoints, registrations, classes, blueprints, clusterBlueprints, fleet.addons, namespaces],
      ...[organisations, bindings, stored.records, fleet.claimRecords, fleet.destroyedRecords, this.recoveries.cache],
      fleet.freezeRecords,
      this.parts.pipelines.records.cache,
    ];
    for (const store of stores)
      follow(store, (each) => [savedForm(each), each.metadata.deletionTimestamp, each.metadata.uid]);
    follow(controllers.records.cache, ({ content }) => [content?.isConfirmed, content?.service, content?.controlPlane]);
    // The leader notes there which versions of an add-on's ConfigMaps it has read.
    follow(addons.rollouts.cache, ({ content }) => content?.read);
    watches.stateChanges.add(wake, term);
    migrations.phaseChanges.add(wake, term);
    wake();
  }

  private async save(memory: Memory, term: AbortSignal): Promise<void> {
    const { snapshots } = this.parts;
    const [documents, installation] = await Promise.all([snapshots.documents(), snapshots.installation()]);
    const [key = ''] = await snapshots.key.required();
    if (memory.installation !== installation || memory.key !== key)
      Object.assign(memory, { head: await readOwnHead(documents, installation), kept: undefined, installation, key });
    const state = await this.gather(memory, documents, installation);
    if (!state) return;

    const { head } = memory;
    const began = performance.now();
    const spread = spreadFor(state, head?.latest.spread);
    // With the key in the hash, every piece is encrypted again when the key changes.
    const pieces = new Map<string, Partial<SavedState>>();
    for (const piece of piecesOf(state, spread))
      pieces.set(await setImmediate(sha256(key + JSON.stringify(piece))), piece);
    memory.busyMs += performance.now() - began;
    const names = [...pieces.keys()].sort();
    const recoveries = this.recoveries.cached('')?.content;
    const origins = recoveries ? originsOf(recoveries) : (head?.origins ?? []);
    if (isDeepStrictEqual([names, origins], [head?.latest.pieces, head?.origins])) return;

    const prefix = piecesPrefix(installation);
    const stored = new Set<string>();
    for await (const file of documents.list(prefix)) stored.add(file.key.slice(prefix.length));
    const lacking = names.filter((name) => !stored.has(name));
    await mapAtOnce(DOCUMENTS_AT_ONCE, lacking, (name) => documents.write(prefix + name, pieces.get(name)));
    const latest = { savedAt: new Date().toISOString(), spread, pieces: names, counts: countsOf(state) };
    const next: Head = {
      ...HEAD_FORMAT,
      cluster: this.manager.clients.server,
      latest,
      before: keptBefore(head, latest),
      origins,
    };
    if (term.aborted || this.hold()) return;
    await documents.write(headKey(installation), next);
    memory.head = next;
    const needed = new Set([...names, ...(next.before?.pieces ?? [])]);
    const surplus = [...stored].filter((name) => !needed.has(name));
    await mapAtOnce(DOCUMENTS_AT_ONCE, surplus, async (name) => term.aborted || documents.remove(prefix + name));
  }

  /** Undefined if the caches have stopped being trustworthy meanwhile. */
  private async gather(memory: Memory, documents: Documents, installation: string): Promise<SavedState | undefined> {
    const { fleet, watches } = this.manager;
    const { forest } = this.parts.tenants.watch;
    const addonFiles = await this.addonFiles(memory);
    if (this.hold()) return undefined;
    const began = performance.now();
    const state = {
      ...collectState(
        fleet,
        forest,
        (each) => this.confirmedService(each),
        (name) => this.parts.pipelines.of(name),
      ),
      addonFiles,
    };
    memory.busyMs = performance.now() - began;

    const { head } = memory;
    const vanishing = new Set(vanishingTenants(forest));
    // A CRD that has been removed takes its objects with it.
    const unseen = WATCHED.flatMap(([part, kind]) =>
      watches.stateOf(kind) !== 'live' && head?.latest.counts[part] ? part : [],
    );
    const unreadable = new Set(state.tenants.flatMap(({ uid }) => (this.parts.pipelines.isUnreadable(uid) ? uid : [])));
    if (!head || vanishing.size + unseen.length + unreadable.size === 0) {
      memory.kept = undefined;
      return state;
    }
    const of = JSON.stringify([[...vanishing].sort(), unseen, [...unreadable].sort()]);
    if (memory.kept?.of !== of) {
      const last = await readVersion(documents, installation, head.latest);
      // By UID, so that a tenant never gets the pipelines of an earlier one of its name.
      const keepsPipelines = new Set(last.tenants.flatMap(({ name, uid }) => (unreadable.has(uid) ? name : [])));
      const isKept = (part: Part, item: Item): boolean => {
        const home = homeOfItem(part, item) ?? '';
        return unseen.includes(part) || vanishing.has(home) || (part === 'pipelines' && keepsPipelines.has(home));
      };
      memory.kept = { of, state: filtered(last, isKept) };
    }
    // A claim stays as it was saved, unless an admin has given its path to another tenant since.
    const paths = new Set(memory.kept.state.claims.map(({ path }) => path));
    const claims = state.claims.filter(
      ({ path, holder }) => !paths.has(path) || !vanishing.has(holder?.namespace ?? ''),
    );
    return joined([memory.kept.state, { ...state, claims }]);
  }

  private confirmedService(controlPlane: ControlPlane): Service | undefined {
    const { controllers } = this.parts;
    const record = controllers.records.cached(pathOf(controlPlane))?.content;
    return record?.isConfirmed && isConfirmed(controllers.situationOf(controlPlane)) ? record.service : undefined;
  }

  private async addonFiles(memory: Memory): Promise<ConfigMap[]> {
    const { addons } = this.parts;
    const all: Memory['files'] = new Map();
    for (const { metadata, spec } of addons.all()) {
      const { configMaps: names = [] } = spec;
      const version = JSON.stringify([names, addons.rolloutOf(metadata.name)?.read]);
      const known = memory.files.get(metadata.name);
      const read = async (name: string): Promise<ConfigMap[]> => {
        const found = await this.manager.service.get(CONFIG_MAPS, { namespace: STATE_NAMESPACE, name });
        return found && !found.metadata.labels?.[RECORD_LABEL] ? [savedForm(found)] : [];
      };
      const files = known?.version === version ? known.files : (await mapAtOnce(4, names, read)).flat();
      all.set(metadata.name, { version, files });
    }
    memory.files = all;
    return [...all.values()].flatMap(({ files }) => files);
  }
}
