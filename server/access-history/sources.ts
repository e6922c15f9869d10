import {
  heldThroughBinding,
  heldThroughCredential,
  heldThroughDownload,
  heldThroughToken,
  sourceName,
  type Held,
  type SourceType,
} from '@/lib/access-history/held';
import { ledgerIdOf } from '@/lib/access-history/ledger';
import { mayLackCredentials, TRACES_CAP } from '@/lib/access/usage';
import { readClaim } from '@/lib/claims/claim';
import { groupBy } from '@/lib/group-by';
import type { PolicyRule, RoleBinding } from '@/lib/kube/core';
import { keyOf, refOf, type KubeObject } from '@/lib/kube/object';
import type { ReadonlyStore } from '@/lib/kube/store';
import { Listeners } from '@/lib/listeners';
import { memoize } from '@/lib/memoize';
import type { Grants } from '../access/grants';
import type { UsageLog } from '../access/usage-log';
import type { Manager } from '../cluster/manager';
import type { RbacWatch } from '../cluster/rbac-watch';

/** What one source shows. With `isPartial` it may have dropped grants that still hold. */
export interface Shown {
  grants: Held[];
  isPartial?: boolean;
}

/** What every source shows. */
export interface Holdings {
  bySource: Map<string, Held[]>;
  byLedger: Map<string, Held[]>;
  unreadable: Set<string>;
  partial: Set<string>;
}

const NOTHING: Shown = { grants: [] };
const shownByToken = memoize((grant: Parameters<typeof heldThroughToken>[0]) => ({
  grants: [heldThroughToken(grant)],
}));

/** Reads from the caches which grants hold. A source is a binding, a token, or a path's downloads or credentials. */
export class GrantSources {
  /** Told of a source that may show something else now. */
  readonly changes = new Listeners<[source: string]>();
  private readonly explained = new WeakMap<RoleBinding, Shown & { rules: PolicyRule[] | undefined }>();
  private latest: Holdings | undefined;

  constructor(
    private readonly manager: Manager,
    private readonly rbac: RbacWatch,
    private readonly tokens: Grants,
    private readonly usage: UsageLog,
  ) {
    const follow = <T extends KubeObject>(store: ReadonlyStore<T>, sourcesOf: (object: T) => string[]): void =>
      store.subscribe((next, previous) => {
        if (this.changes.size === 0 && !this.latest) return;
        const sources = [previous, next].flatMap((object) => (object ? sourcesOf(object) : []));
        if (sources.length > 0) this.latest = undefined;
        for (const source of new Set(sources)) this.changes.emit(source);
      });
    const { fleet } = manager;
    for (const store of [rbac.bindings, rbac.clusterBindings]) follow(store, (binding) => [ofBinding(binding)]);
    for (const store of [rbac.roles, rbac.clusterRoles])
      follow(store, ({ metadata }) => rbac.bindingsTo(metadata).map(ofBinding));
    follow(tokens.records.cache, (record) => [sourceName('token', tokens.records.idOf(record))]);
    follow(fleet.controlPlanes, ({ metadata }) =>
      tokens.ofControlPlane(metadata.uid ?? '').map(({ id }) => sourceName('token', id)),
    );
    follow(usage.records.cache, (record) => ofPath(usage.records.idOf(record)));
    follow(fleet.claimRecords, (record) => ofPath(readClaim(record).path));
    fleet.destroyedRecords.subscribe(() => (this.latest = undefined));
  }

  /** Otherwise a grant that the caches lack may hold all the same. */
  get areCurrent(): boolean {
    return this.rbac.isLive && this.tokens.areCurrent && this.usage.records.isCurrent;
  }

  /** Undefined if the source cannot be read. */
  read(source: string): Shown | undefined {
    const colon = source.indexOf(':');
    const [type, id] = [source.slice(0, colon) as SourceType, source.slice(colon + 1)];
    if (type === 'binding') return this.readBinding(id);
    return type === 'token' ? this.readToken(id) : this.readPath(type, id);
  }

  /** The same as `readAll`, for callers that only read it. They share one answer until a source changes. */
  current(): Holdings {
    return (this.latest ??= this.readAll());
  }

  readAll(): Holdings {
    const { rbac, tokens, usage } = this;
    const sources = [
      ...[...rbac.bindings.values(), ...rbac.clusterBindings.values()].map(ofBinding),
      ...[...tokens.records.cache.values()].map((record) => sourceName('token', tokens.records.idOf(record))),
      ...[...usage.records.cache.values()].flatMap((record) => ofPath(usage.records.idOf(record))),
    ];
    const [bySource, unreadable, partial] = [new Map<string, Held[]>(), new Set<string>(), new Set<string>()];
    for (const source of sources) {
      const shown = this.read(source);
      if (!shown) unreadable.add(source);
      if (shown?.isPartial) partial.add(source);
      if (shown?.grants.length) bySource.set(source, shown.grants);
    }
    return { bySource, byLedger: groupBy([...bySource.values()].flat(), ledgerIdOf), unreadable, partial };
  }

  private readBinding(key: string): Shown {
    const ref = refOf(key);
    const binding = (ref.namespace ? this.rbac.bindings : this.rbac.clusterBindings).get(ref);
    if (!binding) return NOTHING;
    const rules = this.rbac.rulesBoundBy(binding);
    const known = this.explained.get(binding);
    if (known && known.rules === rules) return known;
    const shown = { rules, grants: heldThroughBinding(binding, rules ?? []) };
    this.explained.set(binding, shown);
    return shown;
  }

  /** As at the proxy, a token is no good once its record is unreadable or its control plane is being deleted. */
  private readToken(id: string): Shown {
    const grant = this.tokens.get(id);
    const controlPlane = grant && this.tokens.controlPlaneOf(grant);
    return grant && controlPlane && !controlPlane.metadata.deletionTimestamp ? shownByToken(grant) : NOTHING;
  }

  /** These go with the data, so they outlast a control plane whose data is retained. */
  private readPath(type: 'downloads' | 'credentials', path: string): Shown | undefined {
    const record = this.usage.records.cached(path);
    if (!record || record.content?.[type].length === 0) return NOTHING;
    const claim = this.manager.fleet.claims.of(path);
    if (!claim || claim.destroyed) return NOTHING;
    const [{ content }, { holder }] = [record, claim];
    if (!content || !holder) return undefined;
    const { downloads, credentials } = content;
    return type === 'downloads'
      ? {
          grants: downloads.map((each) => heldThroughDownload(path, holder, each)),
          isPartial: downloads.length >= TRACES_CAP,
        }
      : {
          grants: credentials.map((each) => heldThroughCredential(path, holder, each)),
          isPartial: mayLackCredentials(content),
        };
  }
}

const ofBinding = ({ metadata }: RoleBinding): string => sourceName('binding', keyOf(metadata));
const ofPath = (path: string): string[] => [sourceName('downloads', path), sourceName('credentials', path)];
